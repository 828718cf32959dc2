package validate

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
)

func containerRules(c *ruleSet) {
	on[corev1.Container](c, checkContainer)
	enum[corev1.PullPolicy](c, "Always", "IfNotPresent", "Never")
	enum[corev1.TerminationMessagePolicy](c, "File", "FallbackToLogsOnError")
	enum[corev1.ContainerRestartPolicy](c, "Always", "OnFailure", "Never")
	enum[corev1.Protocol](c, "TCP", "UDP", "SCTP")
	on[corev1.ContainerPort](c, func(n node) {
		n.require("containerPort")
		n.at("containerPort").isPort()
		n.at("hostPort").between(0, math.MaxUint16)
		n.at("name").is(validation.IsValidPortName)
	})
	on[corev1.VolumeMount](c, func(n node) {
		n.require("name", "mountPath")
		n.atMostOne("subPath", "subPathExpr")
		n.at("subPath").is(localPath)
		n.at("subPathExpr").is(localPath)
	})
	enum[corev1.MountPropagationMode](c, "None", "HostToContainer", "Bidirectional")
	required[corev1.VolumeDevice](c, "name", "devicePath")
	environmentRules(c)
	probeRules(c)
	securityRules(c)
}

func checkContainer(n node) {
	n.require("name", "image")
	n.at("name").is(content.IsDNS1123Label)
	unique(n.each("ports"), "name")
	unique(n.each("volumeMounts"), "mountPath")
	for _, probe := range []string{"livenessProbe", "startupProbe"} {
		if threshold := n.at(probe, "successThreshold"); threshold.number() > 1 {
			threshold.invalid("%smust be 1", threshold.quoted())
		}
	}
	checkResources(n.at("resources"))
}

// isPort checks a port's number or, where the field allows one, its name.
func (n node) isPort() {
	n.between(1, math.MaxUint16)
	n.is(validation.IsValidPortName)
}

func localPath(path string) []string {
	if strings.HasPrefix(path, "/") || slices.Contains(strings.Split(path, "/"), "..") {
		return []string{"must be a relative path with no '..'"}
	}
	return nil
}

func environmentRules(c *ruleSet) {
	on[corev1.EnvVar](c, func(n node) {
		n.require("name")
		n.at("name").is(validation.IsRelaxedEnvVarName)
		n.atMostOne("value", "valueFrom")
	})
	on[corev1.EnvVarSource](c, func(n node) {
		n.exactlyOne("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef")
		if path := n.at("fieldRef", "fieldPath"); !strings.HasSuffix(path.text(), "']") && path.text() != "spec.host" {
			path.oneOf("metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
				"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
		}
	})
	on[corev1.ObjectFieldSelector](c, func(n node) {
		n.require("fieldPath")
		n.at("apiVersion").oneOf("v1")
	})
	on[corev1.ResourceFieldSelector](c, func(n node) {
		n.require("resource")
		if resource := n.at("resource"); !strings.Contains(resource.text(), ".hugepages-") {
			resource.oneOf("limits.cpu", "limits.memory", "limits.ephemeral-storage", "requests.cpu", "requests.memory",
				"requests.ephemeral-storage")
		}
	})
	keySelector := func(n node) {
		n.require("name", "key")
		n.at("name").is(content.IsDNS1123Subdomain)
		n.at("key").is(validation.IsConfigMapKey)
	}
	on[corev1.ConfigMapKeySelector](c, keySelector)
	on[corev1.SecretKeySelector](c, keySelector)
	on[corev1.EnvFromSource](c, func(n node) {
		n.exactlyOne("configMapRef", "secretRef")
		n.at("prefix").is(validation.IsRelaxedEnvVarName)
	})
	source := func(n node) {
		n.require("name")
		n.at("name").is(func(name string) []string { return content.IsDNS1123Subdomain(strings.TrimRight(name, "-")) })
	}
	on[corev1.ConfigMapEnvSource](c, source)
	on[corev1.SecretEnvSource](c, source)
}

func probeRules(c *ruleSet) {
	on[corev1.Probe](c, func(n node) {
		n.exactlyOne("exec", "httpGet", "tcpSocket", "grpc")
		n.atLeast(0, "initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")
		n.atLeast(1, "terminationGracePeriodSeconds")
	})
	on[corev1.LifecycleHandler](c, func(n node) { n.exactlyOne("exec", "httpGet", "tcpSocket", "sleep") })
	required[corev1.ExecAction](c, "command")
	port := func(n node) {
		n.require("port")
		n.at("port").isPort()
	}
	on[corev1.HTTPGetAction](c, port)
	on[corev1.TCPSocketAction](c, port)
	on[corev1.GRPCAction](c, port)
	enum[corev1.URIScheme](c, "HTTP", "HTTPS")
	on[corev1.HTTPHeader](c, func(n node) {
		n.require("name")
		n.at("name").is(validation.IsHTTPHeaderName)
	})
}

func securityRules(c *ruleSet) {
	identities := func(n node) {
		for _, id := range append(n.each("supplementalGroups"), n.at("runAsUser"), n.at("runAsGroup"), n.at("fsGroup")) {
			id.between(0, math.MaxInt32)
		}
	}
	on[corev1.PodSecurityContext](c, identities)
	on[corev1.SecurityContext](c, func(n node) {
		identities(n)
		if escalation := n.at("allowPrivilegeEscalation"); escalation.value == false && n.at("privileged").isTrue() {
			escalation.against(n.at("privileged")).invalid("may not be false in a privileged container")
		}
	})
	profile := func(n node) {
		n.require("type")
		n.at("type").oneOf("RuntimeDefault", "Localhost", "Unconfined")
		if n.at("type").text() == "Localhost" && n.at("localhostProfile").value == nil {
			n.require("localhostProfile")
		}
	}
	on[corev1.SeccompProfile](c, profile)
	on[corev1.AppArmorProfile](c, profile)
	enum[corev1.PodFSGroupChangePolicy](c, "Always", "OnRootMismatch")
	enum[corev1.ProcMountType](c, "Default", "Unmasked")
}
