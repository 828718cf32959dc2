package randomtree

import (
	"slices"
	"strings"
)

// relatedKinds returns kinds of which the first refers to the others, so that most references have a target.
func (g *generator) relatedKinds() []string {
	return strings.Fields(g.oneOf(
		"Deployment ConfigMap", "Deployment ServiceAccount Secret", "Deployment Service", "Deployment",
		"StatefulSet Service PersistentVolumeClaim", "CronJob Secret", "Pod ConfigMap", "Widget ConfigMap", "Widget Gadget",
		"RoleBinding ServiceAccount Role", "RoleBinding ServiceAccount ServiceAccount", "RoleBinding ClusterRole",
		"ClusterRoleBinding ServiceAccount ClusterRole", "ClusterRoleBinding ServiceAccount ServiceAccount",
		"Role ConfigMap Secret", "ClusterRole ConfigMap", "ValidatingWebhookConfiguration Service",
		"MutatingWebhookConfiguration Service Service", "HorizontalPodAutoscaler Deployment", "Ingress Service Secret",
		"PersistentVolumeClaim PersistentVolume", "Namespace", "ConfigMap", "CustomResourceDefinition", "APIService Service",
	))
}

// planObjects adds objects to the model. They are written later, when all that they can refer to is known.
func (g *generator) planObjects(l *layer, count int) (added objects) {
	var kinds []string
	if g.withSchema && len(l.objects) == 0 {
		kinds = append(kinds, "Widget")
	}
	for len(kinds) < count {
		kinds = append(kinds, g.relatedKinds()...)
	}
	home := g.maybe(35, g.namespace())
	for _, kind := range kinds[:count] {
		o := object{kind: kind, id: id{g.name(), home}}
		if g.chance(20) {
			o.namespace = g.maybe(80, g.namespace())
		}
		if o.isClusterScoped() {
			o.namespace = ""
		}
		if o.is("Namespace") {
			o.name = g.namespace()
		}
		// These keep their names under a prefix, so they would clash with themselves.
		if g.usedTwice && o.is("CustomResourceDefinition", "APIService") || l.objects.index(o) >= 0 && !g.chance(2) {
			continue
		}
		l.objects, added = append(slices.Clone(l.objects), o), append(added, o)
	}
	return added
}

func (g *generator) resources(l *layer, added objects) {
	for len(added) > 0 {
		count := len(added) - g.below(len(added))
		var documents []string
		for _, o := range added[:count] {
			documents = append(documents, mapping(o.typeFields(), "metadata: "+g.metadata(o), g.body(l, o)))
		}
		added = added[count:]
		at := len(l.lists["resources"])
		if g.chance(25) {
			at = 0
		}
		l.lists["resources"] = slices.Insert(l.lists["resources"], at, g.writeObjects(l, documents))
	}
}

func (g *generator) metadata(o object) string {
	labels, annotations := g.maybe(50, g.pairs()), g.maybe(25, g.pairs())
	switch g.below(40) {
	case 34:
		annotations = g.oneOf("{}", "null", "{count: 1, enabled: true}")
	case 35:
		annotations = "{note: $(VAR1)}"
	case 36:
		labels, annotations = "&shared "+g.pairs(), "*shared"
	case 37:
		labels, annotations = "&shared "+g.pairs(), "{<<: *shared, note: merged}"
	case 38, 39:
		annotations = "{config.kubernetes.io/local-config: " + g.oneOf("'true'", "'true'", "'false'") + "}"
	}
	return mapping(o.fields(), field("labels", labels), field("annotations", annotations))
}

// body returns the fields that follow an object's metadata.
func (g *generator) body(l *layer, o object) string {
	name := func(kind string) string { return g.reference(l, o, kind).name }
	switch o.kind {
	case "ConfigMap":
		return "data: " + mapping("one: "+g.value(), g.maybe(40, "two: "+g.text()))
	case "Secret":
		return g.oneOf("data: {one: b25l}", "stringData: {one: one}")
	case "ServiceAccount":
		return g.maybe(30, "imagePullSecrets: [{name: "+name("Secret")+"}]")
	case "Service":
		return "spec: " + mapping(g.maybe(80, "selector: "+g.pairs()), "ports: [{port: 80, name: http}]")
	case "PersistentVolumeClaim":
		return "spec: {volumeName: " + name("PersistentVolume") + "}"
	case "Role", "ClusterRole":
		return "rules: " + list(g.some(2, func() string { return g.rule(l, o) })...)
	case "RoleBinding", "ClusterRoleBinding":
		return g.binding(l, o)
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		return "webhooks: " + list(g.some(2, func() string {
			return mapping("name: "+g.numbered("hook"), nested("clientConfig.service", g.service(l, o)))
		})...)
	case "APIService":
		return nested("spec.service", g.service(l, o))
	case "CustomResourceDefinition":
		return "spec: " + mapping("group: example.com", "example: {containers: [{name: main, image: web}]}",
			nested("conversion.webhook.clientConfig.service", g.service(l, o)))
	case "HorizontalPodAutoscaler":
		kind := g.oneOf("Deployment", "Deployment", "StatefulSet")
		return nested("spec.scaleTargetRef", mapping("apiVersion: apps/v1", "kind: "+kind, "name: "+name(kind)))
	case "Ingress":
		return "spec: " + mapping(g.maybe(50, "tls: [{secretName: "+name("Secret")+"}]"),
			"rules: [{host: a.example.com, http: {paths: [{backend: {service: {name: "+name("Service")+"}}}]}}]")
	case "Gadget":
		return "spec: {size: 1, ratio: 1.0, empty: null}"
	case "Namespace", "PersistentVolume":
		return ""
	}
	return g.workload(l, o)
}

// text returns a value that takes some care to print.
func (g *generator) text() string {
	return g.oneOf("plain", `"two\nlines\n"`, `"no final\nnewline"`, "'a: b'", "'12:30'", "' padded '", `"tab\there"`,
		"'2001-01-01'", "é", "$(VAR1)", strings.Repeat("a long line ", 9)+"ends")
}
