package randomtree

// configurations tells kustomize about some fields of a Widget.
func (g *generator) configurations(l *layer) {
	if len(l.objects.ofKind("Widget")) == 0 && !g.chance(10) || !g.chance(40) {
		return
	}
	for range g.between(1, 2) {
		replicas := g.maybe(50, "replicas: "+list(widgetField("spec/replicas, create: true")))
		l.configured = l.configured || replicas != ""
		l.add("configurations", g.writeYAML(l, "configuration", mapping(replicas,
			g.maybe(75, "nameReference: "+list(
				mapping("kind: ConfigMap", g.maybe(70, "version: v1"), "fieldSpecs: "+list(widgetField("spec/config"),
					g.maybe(40, widgetField("spec/template/spec/volumes/configMap/name")))),
				g.maybe(60, mapping("kind: Gadget",
					"fieldSpecs: "+list(widgetField("spec/gadgetRef"+g.maybe(40, "/name"))))))),
			g.maybe(40, "varReference: "+list(widgetField("spec/note"), g.maybe(50, "{kind: ConfigMap, path: data}"))),
			g.maybe(40, "images: "+list(widgetField("spec/runtime/image"))),
			g.maybe(30, "namespace: "+list(widgetField("spec/gadgetRef/namespace, create: true"))),
			g.maybe(30, "commonLabels: "+list(widgetField("spec/selector/matchLabels, create: true"))),
			g.maybe(25, "namePrefix: "+list(widgetField("spec/"+g.oneOf("config", "note")))))))
	}
	if g.chance(15) {
		g.oddReference(l)
	}
}

func widgetField(path string) string { return "{kind: Widget, path: " + path + "}" }

// oddReference adds a name reference that renames its referrer, or that reaches one YAML node twice.
func (g *generator) oddReference(l *layer) {
	path := "metadata/name"
	if g.chance(50) {
		// One label transformer puts the same node in every part.
		path = "spec/parts/labels/config"
		l.add("labels", mapping("pairs: {config: "+g.reference(l, object{}, "ConfigMap").name+"}",
			"fields: "+list(widgetField("spec/parts/labels, create: true"))))
	}
	l.add("configurations", g.writeYAML(l, "configuration",
		mapping("nameReference: "+list(mapping("kind: ConfigMap", "fieldSpecs: "+list(widgetField(path)))))))
}

// schema sets the openapi field. The schema gives a Widget's parts a merge key, or makes a Widget cluster-scoped.
func (g *generator) schema(l *layer) {
	const (
		kind  = "{group: example.com, version: v1, kind: Widget}"
		parts = "{type: array, x-kubernetes-patch-merge-key: name, x-kubernetes-patch-strategy: merge, items: {type: object}}"
	)
	definition := mapping("type: object", "x-kubernetes-group-version-kind: "+list(kind),
		nested("properties.spec.properties.parts", g.oneOf(parts, parts, parts, "{type: array}")))
	paths := mapping(g.maybe(50, "/apis/example.com/v1/widgets: {get: {x-kubernetes-group-version-kind: "+kind+"}}"))
	document := mapping("swagger: '2.0'", "info: {title: widgets, version: v1}", "paths: "+paths,
		"definitions: {com.example.v1.Widget: "+definition+"}")
	l.values["openapi"] = mapping("path: " + g.write(l, "schema", ".json", asJSON(document)))
}
