package validate

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// nameFormat returns the check on the names of a built-in kind.
func nameFormat(kind schema.GroupKind, minor int) format {
	switch kind.Kind {
	case "Service":
		return serviceName(minor)
	case "Namespace", "StatefulSet":
		return content.IsDNS1123Label
	case "CronJob":
		return shorterThan(52, content.IsDNS1123Subdomain) // the server's limit leaves room for a Job's suffix
	case "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "PodDisruptionBudget", "APIService", "Event",
		"CertificateSigningRequest", "ClusterTrustBundle", "CSIDriver", "IPAddress", "LeaseCandidate":
		return content.IsPathSegmentName
	}
	return content.IsDNS1123Subdomain
}

// serviceName follows the feature gate RelaxedServiceNameValidation, by which a name may start with a digit.
func serviceName(minor int) format {
	if minor < 36 {
		return validation.IsDNS1035Label
	}
	return content.IsDNS1123Label
}

func shorterThan(longest int, check format) format {
	return func(value string) []string {
		if len(value) > longest {
			return []string{validation.MaxLenError(longest)}
		}
		return check(value)
	}
}

func checkMetadata(object node, name format) {
	n := object.at("metadata")
	n.at("name").is(name)
	n.at("namespace").is(content.IsDNS1123Label)
	checkLabelsAndAnnotations(n)
	for _, finalizer := range n.each("finalizers") {
		finalizer.is(content.IsLabelKey)
	}
	for _, owner := range n.each("ownerReferences") {
		owner.require("apiVersion", "kind", "name", "uid")
	}
}

func checkLabelsAndAnnotations(metadata node) {
	checkLabels(metadata.at("labels"))
	annotations := metadata.at("annotations")
	annotations.keysAre(func(key string) []string { return content.IsLabelKey(strings.ToLower(key)) })
	if err := apivalidation.ValidateAnnotationsSize(annotations.strings()); err != nil {
		annotations.invalid("%v", err)
	}
}

func checkLabels(n node) {
	n.keysAre(content.IsLabelKey)
	for key := range n.fields() {
		n.at(key).is(content.IsLabelValue)
	}
}

// strings returns a mapping of strings, with "" for a value of any other type.
func (n node) strings() map[string]string {
	texts := map[string]string{}
	for key, value := range n.fields() {
		texts[key], _ = value.(string)
	}
	return texts
}

func metaRules(c *ruleSet) {
	on[metav1.LabelSelector](c, func(n node) { checkLabels(n.at("matchLabels")) })
	enum[metav1.LabelSelectorOperator](c, "In", "NotIn", "Exists", "DoesNotExist")
	on[metav1.LabelSelectorRequirement](c, func(n node) {
		checkRequirement(n)
		for _, value := range n.each("values") {
			value.is(content.IsLabelValue)
		}
	})
}

func checkRequirement(n node) {
	n.require("key", "operator")
	n.at("key").is(content.IsLabelKey)
	switch operator := n.at("operator").text(); operator {
	case "In", "NotIn", "Gt", "Lt":
		n.require("values")
	case "Exists", "DoesNotExist":
		n.forbid("with the operator "+operator, "values")
	}
}
