package validate

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// definitionRules are few, because the package with the server's own brings in gRPC and etcd, and slows every start.
func definitionRules(c *catalogue) {
	on[apiextensionsv1.CustomResourceDefinition](c, func(n node) {
		n.require("spec")
		plural, group, name := n.at("spec", "names", "plural").text(), n.at("spec", "group").text(), n.at("metadata", "name")
		if plural != "" && group != "" && name.text() != plural+"."+group {
			name.invalid("%smust be %s.%s, the plural and the group", name.quoted(), plural, group)
		}
	})
	on[apiextensionsv1.CustomResourceDefinitionSpec](c, func(n node) {
		n.require("group", "names", "scope", "versions")
		unique(n.each("versions"), "name")
		stored := 0
		for _, version := range n.each("versions") {
			if version.at("storage").isTrue() {
				stored++
			}
		}
		if stored != 1 && n.has("versions") {
			n.at("versions").invalid("exactly one version must have storage: true")
		}
	})
	enum[apiextensionsv1.ResourceScope](c, "Namespaced", "Cluster")
	enum[apiextensionsv1.ConversionStrategyType](c, "None", "Webhook")
	on[apiextensionsv1.CustomResourceDefinitionNames](c, func(n node) {
		n.require("plural", "kind")
		for _, name := range append(n.each("shortNames", "categories"), n.at("plural"), n.at("singular")) {
			name.is(validation.IsDNS1035Label)
		}
		for _, name := range []node{n.at("kind"), n.at("listKind")} {
			name.is(func(kind string) []string { return validation.IsDNS1035Label(strings.ToLower(kind)) })
		}
	})
	on[apiextensionsv1.CustomResourceDefinitionVersion](c, func(n node) {
		n.require("name")
		n.at("name").is(validation.IsDNS1035Label)
		n.at("schema").require("openAPIV3Schema")
		n.at("schema", "openAPIV3Schema", "type").oneOf("object")
	})
	on[apiextensionsv1.CustomResourceColumnDefinition](c, func(n node) {
		n.require("name", "type", "jsonPath")
		n.at("type").oneOf("integer", "number", "string", "boolean", "date")
	})
	on[apiextensionsv1.JSONSchemaProps](c, func(n node) {
		if kind := n.fields()["type"]; kind != "object" && kind != "string" {
			n.at("type").oneOf("object", "array", "string", "integer", "number", "boolean")
		}
	})
	on[apiService](c, func(n node) { n.at("spec").require("version", "groupPriorityMinimum", "versionPriority") })
}
