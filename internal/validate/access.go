package validate

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
)

func accessRules(c *ruleSet) {
	on[rbacv1.PolicyRule](c, func(n node) {
		n.require("verbs")
		if n.has("nonResourceURLs") {
			n.forbid("together with nonResourceURLs", "apiGroups", "resources", "resourceNames")
		} else {
			n.require("apiGroups", "resources")
		}
	})
	on[rbacv1.Role](c, func(n node) {
		for _, rule := range n.each("rules") {
			rule.forbid("in a Role; use a ClusterRole", "nonResourceURLs")
		}
	})
	required[rbacv1.AggregationRule](c, "clusterRoleSelectors")
	on[rbacv1.RoleBinding](c, func(n node) {
		n.require("roleRef")
		n.at("roleRef", "kind").oneOf("Role", "ClusterRole")
	})
	on[rbacv1.ClusterRoleBinding](c, func(n node) {
		n.require("roleRef")
		n.at("roleRef", "kind").oneOf("ClusterRole")
		for _, subject := range n.each("subjects") {
			if subject.at("kind").text() == rbacv1.ServiceAccountKind {
				subject.require("namespace")
			}
		}
	})
	on[rbacv1.RoleRef](c, func(n node) {
		n.require("kind", "name")
		n.at("apiGroup").oneOf(rbacv1.GroupName)
		n.at("name").is(content.IsPathSegmentName)
	})
	on[rbacv1.Subject](c, func(n node) {
		n.require("kind", "name")
		n.at("kind").oneOf(rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		if n.at("kind").text() == rbacv1.ServiceAccountKind {
			n.at("name").is(content.IsDNS1123Subdomain)
			n.forbid("for a ServiceAccount", "apiGroup")
		} else {
			n.at("apiGroup").oneOf(rbacv1.GroupName)
		}
	})
	webhookRules(c)
}

func webhookRules(c *ruleSet) {
	configuration := func(n node) { unique(n.each("webhooks"), "name") }
	on[admissionv1.MutatingWebhookConfiguration](c, configuration)
	on[admissionv1.ValidatingWebhookConfiguration](c, configuration)
	webhook := func(n node) {
		n.require("name", "clientConfig", "sideEffects", "admissionReviewVersions")
		if name := n.at("name"); name.text() != "" {
			name.adopt(validation.IsFullyQualifiedName(nil, name.text()))
		}
		n.at("sideEffects").oneOf("None", "NoneOnDryRun")
		n.at("timeoutSeconds").between(1, 30)
		for _, version := range n.each("admissionReviewVersions") {
			version.is(validation.IsDNS1035Label)
		}
	}
	on[admissionv1.MutatingWebhook](c, webhook)
	on[admissionv1.ValidatingWebhook](c, webhook)
	on[admissionv1.WebhookClientConfig](c, func(n node) {
		n.exactlyOne("service", "url")
		if url := n.at("url"); url.text() != "" && !strings.HasPrefix(strings.ToLower(url.text()), "https://") {
			url.invalid("must start with https://")
		}
	})
	on[admissionv1.ServiceReference](c, func(n node) {
		n.require("name", "namespace")
		n.at("port").isPort()
		n.at("path").is(absolutePath)
	})
	required[admissionv1.RuleWithOperations](c, "operations", "apiGroups", "apiVersions", "resources")
	enum[admissionv1.OperationType](c, "*", "CREATE", "UPDATE", "DELETE", "CONNECT")
	enum[admissionv1.FailurePolicyType](c, "Fail", "Ignore")
	enum[admissionv1.MatchPolicyType](c, "Exact", "Equivalent")
	enum[admissionv1.ReinvocationPolicyType](c, "Never", "IfNeeded")
	enum[admissionv1.ScopeType](c, "*", "Cluster", "Namespaced")
}
