package validate

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"kmt/internal/manifest"
)

// definitionRules are few, because the package with the server's own brings in gRPC and etcd, and slows every start.
func definitionRules(c *ruleSet) {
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
		checkSchema(n.at("schema", "openAPIV3Schema"))
	})
	on[apiextensionsv1.CustomResourceColumnDefinition](c, func(n node) {
		n.require("name", "type", "jsonPath")
		n.at("type").oneOf("integer", "number", "string", "boolean", "date")
		if path := n.at("jsonPath"); path.text() != "" && path.text()[0] != '.' {
			path.invalid("%smust start with a dot", path.quoted())
		}
	})
	on[apiService](c, func(n node) { n.at("spec").require("version", "groupPriorityMinimum", "versionPriority") })
}

// checkSchema requires a version's schema to be structural, as the server does.
func checkSchema(n node) {
	checkKeywords(n)
	var props apiextensionsv1.JSONSchemaProps
	if n.fields() == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(n.fields(), &props) != nil {
		return // a fault of its own
	}
	if _, structure, err := structureOf(&props); err != nil {
		n.invalid("%v", err)
	} else {
		n.adopt(structural.ValidateStructural(nil, structure))
	}
}

// checkKeywords does its own descent, because the types of items and additionalProperties read their own JSON.
func checkKeywords(n node) {
	if n.fields() == nil {
		return
	}
	n.at("type").oneOf("object", "array", "string", "integer", "number", "boolean")
	n.at("x-kubernetes-list-type").oneOf("atomic", "set", "map")
	n.at("x-kubernetes-map-type").oneOf("atomic", "granular")
	checkKeywords(n.at("items"))
	checkKeywords(n.at("additionalProperties"))
	for name := range manifest.Get[manifest.Fields](n.value, "properties") {
		checkKeywords(n.at("properties", name))
	}
}
