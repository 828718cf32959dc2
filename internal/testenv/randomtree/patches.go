package randomtree

import (
	"slices"
	"strconv"
	"strings"
)

func (g *generator) patches(l *layer) {
	if g.chance(10) {
		if documents := g.mergePatches(l); len(documents) > 0 && g.chance(40) {
			l.add("patchesStrategicMerge", inline(documents...))
		} else if len(documents) > 0 {
			l.add("patchesStrategicMerge", g.writeYAML(l, "patch", documents...))
		}
	}
	if g.withSchema && g.chance(70) {
		l.add("patches", mapping("target: {kind: Widget}",
			"patch: "+inline("{kind: Widget, metadata: {name: any}, spec: {parts: [{name: b, size: 3}]}}")))
	}
	if g.chance(40) {
		for range g.between(1, 3) {
			if fields := g.patch(l); fields != "" {
				l.add("patches", mapping(fields))
			}
		}
	}
}

// patch returns the fields of an entry in patches, or nothing if there is no suitable object.
func (g *generator) patch(l *layer) string {
	switch g.below(10) {
	case 0, 1, 2:
		return g.patchSource(l, g.mergePatches(l)...)
	case 3, 4:
		return join("target: "+g.selector(l),
			g.patchSource(l, mapping("apiVersion: v1, kind: Any", "metadata: "+mapping("name: any", g.metadataChange()))))
	case 5:
		if len(l.objects) == 0 {
			return ""
		}
		o := pick(g, l.objects)
		return join("target: "+mapping("kind: "+o.kind, g.maybe(70, "name: "+o.name)),
			g.patchSource(l, mapping(o.typeFields(), "metadata: {name: any}", g.bodyChange(l, o))))
	case 6:
		return g.identityPatch(l)
	}
	target, operations := g.jsonPatch(l)
	return join("target: "+target, g.jsonPatchSource(l, "patch", operations))
}

func (g *generator) patchSource(l *layer, documents ...string) string {
	switch {
	case len(documents) == 0:
		return ""
	case g.chance(40):
		return "path: " + g.writeYAML(l, "patch", documents...)
	}
	return "patch: " + inline(documents...)
}

// mergePatches returns strategic merge patches that each name their object.
func (g *generator) mergePatches(l *layer) (documents []string) {
	candidates := l.objects
	for range pick(g, []int{1, 1, 2, 3}) {
		o, as, found := g.pickUnique(l, candidates)
		if !found {
			continue
		}
		candidates = slices.Delete(slices.Clone(candidates), candidates.index(o), candidates.index(o)+1)
		if g.chance(1) {
			as.name = "missing"
		}
		metadata, body := g.maybe(40, g.metadataChange()), g.bodyChange(l, o)
		if g.chance(10) && len(l.objects) > 1 {
			metadata, body = "", "$patch: delete"
			l.objects = slices.Delete(slices.Clone(l.objects), l.objects.index(o), l.objects.index(o)+1)
		}
		documents = append(documents, mapping(o.typeFields(), "metadata: "+mapping(as.fields(), metadata), body))
	}
	return documents
}

func (g *generator) metadataChange() string {
	pairs := g.pairs()
	return field(g.oneOf("labels", "annotations"), g.oneOf(pairs, pairs, pairs, "{"+g.key()+": null}", "null"))
}

func (g *generator) bodyChange(l *layer, o object) string {
	switch {
	case o.is("ConfigMap"):
		return "data: " + g.oneOf("{patched: "+g.value()+"}", "{one: null}", "{$patch: replace, one: replaced}")
	case o.podSpec() == "":
		return g.body(l, o)
	case o.isScalable() && g.chance(25):
		return "spec: {replicas: 3}"
	}
	config := g.reference(l, o, "ConfigMap").name
	return nested(o.podSpec(), mapping(g.oneOf(
		"containers: [{name: main, image: "+g.image()+"}]",
		"containers: [{name: main, env: [{name: A, value: patched}, {name: C, value: $(VAR1)}]}]",
		"containers: [{name: added, image: "+g.image()+", envFrom: [{configMapRef: {name: "+config+"}}]}]",
		"containers: [{name: side, $patch: delete}]",
		"containers: [{name: main, image: web}, {$patch: replace}]",
		"volumes: [{name: config, configMap: {name: "+config+"}}]",
		"volumes: null, serviceAccountName: "+g.reference(l, o, "ServiceAccount").name,
	)))
}

// identityPatch returns an entry that changes an object's name or kind.
func (g *generator) identityPatch(l *layer) string {
	o, found := g.pickAlone(l, l.objects)
	if !found {
		return ""
	}
	target, options := exactly(o), "allowNameChange: true"
	at := l.objects.index(o)
	o.name = g.rename(l, o)
	other := map[string]string{
		"Deployment": "StatefulSet", "StatefulSet": "Deployment", "ConfigMap": "Secret", "Gadget": "Widget",
	}[o.kind]
	if other != "" && len(l.objects.everNamed(other, o.name)) == 0 && g.chance(70) {
		o.kind, options = other, join(options, "allowKindChange: true")
		l.objects[at].kind, l.objects[at].past = other, nil
	}
	return join("target: "+target, "options: "+mapping(options),
		g.patchSource(l, mapping(o.typeFields(), "metadata: {name: "+o.name+"}")))
}

func (g *generator) json6902Patches(l *layer) {
	if g.chance(10) {
		target, operations := g.namedJSONPatch(l)
		l.add("patchesJson6902", mapping("target: "+target, g.jsonPatchSource(l, "patch", operations)))
	}
}

func (g *generator) jsonPatchSource(l *layer, inlineKey, operations string) string {
	switch g.below(5) {
	case 2:
		return inlineKey + ": " + strconv.Quote(asJSON(operations))
	case 3:
		return "path: " + g.writeYAML(l, "operations", operations)
	case 4:
		return "path: " + g.write(l, "operations", ".json", asJSON(operations))
	}
	return inlineKey + ": " + inline(operations)
}

func operation(op, path, rest string) string { return mapping("op: "+op, "path: "+path, rest) }

func (g *generator) jsonPatch(l *layer) (target, operations string) {
	if g.chance(55) {
		return g.namedJSONPatch(l)
	}
	return g.selector(l), list(g.some(2, g.anyOperations)...)
}

// namedJSONPatch has a name in its target, which patchesJson6902 requires.
func (g *generator) namedJSONPatch(l *layer) (target, operations string) {
	o, found := g.pickAlone(l, l.objects)
	if !found {
		return mapping("name: " + g.name()), list(g.anyOperations())
	}
	target, operations = mapping(o.groupAndVersion(), "kind: "+o.kind, o.fields()), g.anyOperations()
	switch choice := g.below(10); {
	case choice >= 6:
		operations = join(g.maybe(25, operations), operation("replace", "/metadata/name", "value: "+g.rename(l, o)))
	case choice == 5 && !o.isClusterScoped():
		namespace := g.namespace()
		l.objects[l.objects.index(o)].moveTo(id{o.name, namespace})
		operations = operation("add", "/metadata/namespace", "value: "+namespace)
	case choice >= 2 && o.podSpec() != "":
		operations = operation("add", "/"+strings.ReplaceAll(o.podSpec(), ".", "/")+"/containers/-",
			"value: {name: "+g.numbered("extra")+", image: "+g.image()+"}")
	}
	return target, list(operations)
}

// anyOperations returns JSON patch operations that suit any object.
func (g *generator) anyOperations() string {
	add := operation("add", "/extra", "value: "+g.oneOf("text", "1", "1.5", "'1'", "null", "{b: [1, true], a: {}}"))
	// kustomize keeps an object's past names in annotations, so these two make it forget them.
	overwrite := operation("add", "/metadata/annotations", "value: "+g.pairs())
	wipe := join(overwrite, operation("remove", "/metadata/annotations", ""))
	return g.oneOf(add, operation("add", "/metadata/labels", "value: "+g.pairs()),
		operation("copy", "/copied", "from: /metadata/name"), join(add, operation("move", "/moved", "from: /extra")),
		join(add, operation("remove", "/extra", "")), overwrite, wipe)
}
