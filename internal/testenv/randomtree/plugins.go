package randomtree

import (
	"slices"
	"strconv"
)

func (g *generator) builtin(kind string, fields ...string) string {
	return mapping("apiVersion: builtin", "kind: "+kind, "metadata: {name: "+g.numbered("plugin")+"}", join(fields...))
}

// plugins lists configurations under generators or transformers: inline, in a file or in a directory.
func (g *generator) plugins(l *layer, key string, configs ...string) {
	configs = slices.DeleteFunc(configs, func(config string) bool { return config == "" })
	switch {
	case len(configs) == 0:
	case g.another(30):
		dir := newLayer(g.numbered(key))
		dir.add("resources", g.writeYAML(dir, "plugins", configs...))
		if key == "transformers" && g.chance(30) {
			dir.values["namePrefix"] = g.prefix()
		}
		g.finish(dir)
		l.add(key, "../"+dir.dir)
	case g.chance(40):
		l.add(key, inline(configs...))
	default:
		l.add(key, g.writeYAML(l, "plugins", configs...))
	}
}

func (g *generator) transformers(l *layer) {
	if !g.chance(20) {
		return
	}
	g.plugins(l, "transformers", g.some(3, func() string { return g.transformer(l) })...)
	if g.chance(25) {
		// An inline entry runs before a path, so the model follows only if this one changes no id.
		g.plugins(l, "transformers", g.fieldTransformer(l))
	}
}

// transformer returns the configuration of a builtin transformer, or nothing.
func (g *generator) transformer(l *layer) string {
	const names = "fieldSpecs: [{path: metadata/name}]"
	prefix, suffix := g.prefix(), g.suffix()
	switch g.below(16) {
	case 6:
		l.objects = l.objects.renamed(prefix, "")
		return g.builtin("PrefixTransformer", "prefix: "+prefix, names)
	case 7:
		l.objects = l.objects.renamed("", suffix)
		return g.builtin("SuffixTransformer", "suffix: "+suffix, names)
	case 8:
		l.objects = l.objects.renamed(prefix, suffix)
		return g.builtin("PrefixSuffixTransformer", "prefix: "+prefix, "suffix: "+suffix, names)
	case 9, 10:
		return g.namespaceTransformer(l)
	case 11:
		if fields := g.patch(l); fields != "" {
			return g.builtin("PatchTransformer", fields)
		}
	case 12:
		target, operations := g.namedJSONPatch(l)
		return g.builtin("PatchJson6902Transformer", "target: "+target, g.jsonPatchSource(l, "jsonOp", operations))
	case 13:
		if documents := g.mergePatches(l); len(documents) > 0 && g.chance(50) {
			return g.builtin("PatchStrategicMergeTransformer", "paths: "+list(g.writeYAML(l, "patch", documents...)))
		} else if len(documents) > 0 {
			return g.builtin("PatchStrategicMergeTransformer", "patches: "+inline(documents...))
		}
	case 14:
		return g.builtin("ReplacementTransformer", "replacements: "+list(g.replacementEntry(l)))
	case 15:
		return g.builtin("HashTransformer")
	}
	return g.fieldTransformer(l)
}

func (g *generator) namespaceTransformer(l *layer) string {
	namespace, unsetOnly := g.namespace(), g.chance(50)
	if !g.mayMove(l, namespace, unsetOnly) {
		return ""
	}
	l.objects = l.objects.inNamespace(namespace, unsetOnly)
	return mapping("apiVersion: builtin, kind: NamespaceTransformer",
		"metadata: "+mapping(id{g.numbered("plugin"), namespace}.fields()), "unsetOnly: "+strconv.FormatBool(unsetOnly),
		field("setRoleBindingSubjects", g.oneOf("", "defaultOnly", "allServiceAccounts", "allServiceAccounts", "none")),
		"fieldSpecs: "+list("{path: metadata/name, kind: Namespace, create: true}",
			g.maybe(50, "{path: metadata/namespace, create: true}")))
}

// fieldTransformer returns a builtin transformer that changes no id.
func (g *generator) fieldTransformer(l *layer) string {
	switch g.below(5) {
	case 1:
		return g.builtin("AnnotationsTransformer", "annotations: "+g.pairs(),
			"fieldSpecs: [{path: metadata/annotations, create: true}]")
	case 2:
		return g.builtin("ImageTagTransformer", "imageTag: "+g.imageEntry(),
			g.maybe(50, "fieldSpecs: [{path: spec/runtime/image}]"))
	case 3:
		if replica := g.replica(l, true); replica != "" {
			return g.builtin("ReplicaCountTransformer", "replica: "+replica, "fieldSpecs: "+list(
				"{path: spec/replicas, kind: Deployment, create: true}", "{path: spec/replicas, kind: StatefulSet}",
				"{path: spec/replicas, kind: Widget}"))
		}
	case 4:
		return g.builtin("ValueAddTransformer", g.maybe(60, "value: added"), "targets: "+list(mapping(
			g.maybe(70, "selector: "+g.selector(l)), "fieldPath: "+g.oneOf("added/value", "metadata/annotations/dir"),
			g.maybe(30, "filePathPosition: 1"))))
	}
	return g.builtin("LabelTransformer", "labels: "+g.pairs(), "fieldSpecs: "+list("{path: metadata/labels, create: true}",
		g.maybe(50, "{path: spec/template/metadata/labels, kind: Deployment, create: true}")))
}
