package randomtree

func (g *generator) replacements(l *layer) {
	if !g.chance(20) {
		return
	}
	for range g.between(1, 3) {
		l.add("replacements", g.replacementEntry(l))
	}
}

// replacementEntry returns a replacement or the path of some.
func (g *generator) replacementEntry(l *layer) string {
	replacement := g.replacement(l)
	switch g.below(8) {
	case 6:
		return mapping("path: " + g.writeYAML(l, "replacement", replacement))
	case 7:
		return mapping("path: " + g.writeYAML(l, "replacement", list(replacement, g.replacement(l))))
	}
	return replacement
}

func (g *generator) replacement(l *layer) string {
	source := "sourceValue: " + g.oneOf("one", "a", "a-b", "'7'")
	o, found := g.pickAlone(l, l.objects)
	if !found {
		return mapping(source, "targets: "+list(g.replacementTarget(l)))
	}
	from := func(fields ...string) string {
		return "source: " + mapping("kind: "+o.kind, "name: "+o.name, g.maybe(30, field("namespace", o.namespace)),
			join(fields...))
	}
	switch g.below(10) {
	case 0, 1, 2:
		source = from(g.maybe(50, "fieldPath: metadata.name"))
	case 3:
		source = from("options: {delimiter: '-', index: 0}")
	case 4:
		if o.isScalable() {
			source = from("fieldPath: spec.replicas")
		}
	case 5, 6:
		// A whole mapping. The metadata holds kustomize's own annotations too.
		path := "metadata"
		if o.podSpec() != "" {
			path = o.podSpec()
		}
		return mapping(from("fieldPath: "+path),
			"targets: "+list(mapping(g.selection(l), "fieldPaths: [whole]", "options: {create: true}")))
	case 7, 8:
		return mapping("sourceValue: "+g.rename(l, o),
			"targets: "+list(mapping("select: "+exactly(o), g.maybe(70, "fieldPaths: [metadata.name]"))))
	}
	return mapping(source, "targets: "+list(g.some(3, func() string { return g.replacementTarget(l) })...))
}

func (g *generator) selection(l *layer) string {
	return join("select: "+g.selector(l), g.maybe(25, "reject: "+list(g.selector(l))))
}

func (g *generator) replacementTarget(l *layer) string {
	workloads := l.objects.where(func(o object) bool { return o.podSpec() != "" })
	if len(workloads) > 0 && g.chance(40) {
		o := pick(g, workloads)
		path := g.oneOf("containers.[name=main].image", "containers.0.image", "serviceAccountName",
			"containers.[name=main].env.[name=A].value", "volumes.[name=config].configMap.name")
		return mapping("select: "+mapping("kind: "+o.kind, g.maybe(70, "name: "+pick(g, o.ids()).name)),
			"fieldPaths: ['"+o.podSpec()+"."+path+"']",
			"options: "+mapping(g.maybe(95, "create: true"), g.maybe(30, "delimiter: ':', index: 1")))
	}
	paths := g.some(2, func() string {
		return g.oneOf("metadata.labels.app", "metadata.annotations.note", "'metadata.annotations.[example.com/team]'",
			"replaced.value")
	})
	return mapping(g.selection(l), "fieldPaths: "+list(paths...),
		"options: "+mapping(g.maybe(99, "create: true"), g.maybe(20, "delimiter: '-', index: "+g.oneOf("0", "-1", "5"))))
}
