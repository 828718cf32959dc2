package validate

import (
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
)

func networkRules(c *ruleSet) {
	required[corev1.Service](c, "spec")
	on[corev1.ServiceSpec](c, checkService)
	enum[corev1.ServiceType](c, "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
	enum[corev1.ServiceAffinity](c, "None", "ClientIP")
	enum[corev1.ServiceExternalTrafficPolicy](c, "Cluster", "Local")
	enum[corev1.ServiceInternalTrafficPolicy](c, "Cluster", "Local")
	enum[corev1.IPFamilyPolicy](c, "SingleStack", "PreferDualStack", "RequireDualStack")
	enum[corev1.IPFamily](c, "IPv4", "IPv6")
	on[corev1.ServicePort](c, func(n node) {
		n.require("port")
		n.at("port").isPort()
		n.at("name").is(content.IsDNS1123Label)
		n.at("appProtocol").is(content.IsLabelKey)
		n.at("nodePort").between(0, math.MaxUint16)
		if target := n.at("targetPort"); target.value != int64(0) {
			target.isPort()
		}
	})
	ingressRules(c)

	enum[networkingv1.PolicyType](c, "Ingress", "Egress")
	on[networkingv1.NetworkPolicyPort](c, func(n node) { n.at("port").isPort() })
	on[networkingv1.NetworkPolicyPeer](c, func(n node) {
		if n.has("podSelector") {
			n.atMostOne("podSelector", "ipBlock")
		} else {
			n.exactlyOne("podSelector", "namespaceSelector", "ipBlock")
		}
	})
	on[networkingv1.IPBlock](c, func(n node) {
		n.require("cidr")
		for _, cidr := range append(n.each("except"), n.at("cidr")) {
			if cidr.text() != "" {
				cidr.adopt(validation.IsValidCIDRForLegacyField(nil, cidr.text(), false, nil))
			}
		}
	})
}

func checkService(n node) {
	kind, address, ports := n.at("type").text(), n.at("clusterIP"), n.each("ports")
	headless := address.text() == "None"
	switch {
	case kind == "ExternalName":
		n.require("externalName")
	case !headless:
		n.require("ports")
	case kind == "NodePort" || kind == "LoadBalancer":
		address.against(n.at("type")).invalid("may not be None in a Service of type %s", kind)
	}
	if address.text() != "" && !headless {
		address.adopt(validation.IsValidIPForLegacyField(nil, address.text(), false, nil))
	}
	checkLabels(n.at("selector"))
	unique(ports, "name")
	seen := map[string]bool{}
	for _, port := range ports {
		if len(ports) > 1 && !port.has("name") {
			port.at("name").against(n.at("ports")).fault(MissingField, "required where there are several ports; name each")
		}
		if (kind == "" || kind == "ClusterIP") && port.at("nodePort").number() != 0 {
			port.against(n.at("type")).forbid("in a Service of type ClusterIP", "nodePort")
		}
		key := fmt.Sprint(port.at("port").value, strings.TrimPrefix(port.at("protocol").text(), "TCP"))
		if seen[key] && port.has("port") {
			port.at("port").invalid("%srepeats an earlier port with the same protocol", port.at("port").quoted())
		}
		seen[key] = true
	}
}

func ingressRules(c *ruleSet) {
	host := func(name string) []string { return content.IsDNS1123Subdomain(strings.TrimPrefix(name, "*.")) }
	required[networkingv1.Ingress](c, "spec")
	on[networkingv1.IngressSpec](c, func(n node) {
		if !n.has("defaultBackend") {
			n.require("rules")
		}
		n.at("ingressClassName").is(content.IsDNS1123Subdomain)
	})
	on[networkingv1.IngressRule](c, func(n node) { n.at("host").is(host) })
	on[networkingv1.IngressTLS](c, func(n node) {
		n.at("secretName").is(content.IsDNS1123Subdomain)
		for _, name := range n.each("hosts") {
			name.is(host)
		}
	})
	required[networkingv1.HTTPIngressRuleValue](c, "paths")
	enum[networkingv1.PathType](c, "Exact", "Prefix", "ImplementationSpecific")
	on[networkingv1.HTTPIngressPath](c, func(n node) {
		n.require("pathType", "backend")
		if kind := n.at("pathType").text(); kind == "Exact" || kind == "Prefix" {
			n.require("path")
		}
		n.at("path").is(absolutePath)
	})
	on[networkingv1.IngressBackend](c, func(n node) { n.exactlyOne("service", "resource") })
	on[networkingv1.IngressServiceBackend](c, func(n node) {
		n.require("name", "port")
		n.at("name").is(content.IsDNS1123Label)
	})
	on[networkingv1.ServiceBackendPort](c, func(n node) {
		if !n.at("number").isZero() {
			n.exactlyOne("name", "number")
			n.at("number").isPort()
		}
		n.at("name").isPort()
	})
}

func absolutePath(path string) []string {
	if !strings.HasPrefix(path, "/") {
		return []string{"must start with /"}
	}
	return nil
}
