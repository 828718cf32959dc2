package randomtree

import (
	"fmt"
	"maps"
	"slices"
)

// A layer is a kustomization or a component that is being written.
type layer struct {
	dir     string
	objects objects // after the steps so far
	values  map[string]string
	lists   map[string][]string

	configured bool // whether kustomize has been told how to scale a Widget
}

func newLayer(dir string) *layer {
	return &layer{dir: dir, values: map[string]string{}, lists: map[string][]string{}}
}

func (l *layer) add(key string, items ...string) {
	for _, item := range items {
		if item != "" {
			l.lists[key] = append(l.lists[key], item)
		}
	}
}

func generate(below func(int) int) Tree {
	g := &generator{below: below, tree: Tree{Files: map[string]string{}}}
	g.withSchema, g.mayLeave, g.usedTwice = g.chance(2), g.chance(8), g.chance(40)
	roots := pick(g, []int{1, 1, 2, 2, 3})
	g.spare = 6 - roots
	if g.usedTwice {
		g.spare -= 2
	}
	schemaInBase := g.withSchema && g.chance(50)
	parts := g.bases(schemaInBase)
	for i := range roots {
		l := newLayer(fmt.Sprint("root", i))
		chosen := parts
		if i > 0 && g.chance(30) {
			chosen = []*layer{pick(g, parts)}
		}
		if g.withSchema && !schemaInBase && (i == 0 || g.chance(50)) {
			g.schema(l)
		}
		g.include(l, chosen...)
		g.fill(l, pick(g, []int{0, 0, 1, 2, 3}))
		g.outputOptions(l, 15)
		g.finish(l)
		g.tree.Roots = append(g.tree.Roots, l.dir)
	}
	if roots < 3 && g.chance(10) {
		g.tree.Roots = append(g.tree.Roots, parts[0].dir)
	}
	return g.tree
}

// another reports whether to write one more kustomization.
func (g *generator) another(percent int) bool {
	if g.spare == 0 || !g.chance(percent) {
		return false
	}
	g.spare--
	return true
}

// bases writes what the roots include.
func (g *generator) bases(withSchema bool) []*layer {
	base := newLayer("base")
	if withSchema {
		g.schema(base)
	}
	g.fill(base, g.between(3, 7))
	g.outputOptions(base, 3)
	g.finish(base)
	if g.another(25) {
		middle := newLayer("middle")
		g.include(middle, base)
		g.fill(middle, g.below(3))
		g.finish(middle)
		base = middle
	}
	parts := []*layer{base}
	if g.usedTwice {
		parts = g.twice(base)
		g.usedTwice = false
	}
	if g.another(30) {
		other := newLayer("other")
		g.fill(other, g.between(1, 4))
		all := slices.Clone(other.objects)
		for _, part := range parts {
			all = append(all, part.objects...)
		}
		if all.clash() && !g.chance(10) {
			other.values["nameSuffix"] = "-o"
			other.objects = other.objects.renamed("", "-o")
		}
		g.finish(other)
		parts = slices.Insert(parts, g.below(len(parts)+1), other)
	}
	return parts
}

// twice writes two overlays that give one base different prefixes, suffixes or namespaces.
func (g *generator) twice(base *layer) (sides []*layer) {
	how := g.oneOf("prefix", "prefix", "suffix", "namespace", "namespace", "both", "mixed")
	moved := how == "namespace" || how == "both" || len(base.objects.ofKind("Namespace")) > 0
	if how == "namespace" && len(base.objects.where(object.isClusterScoped)) > 0 {
		how = "both"
	}
	if moved && base.objects.inNamespace("n1", false).clash() {
		how, moved = "prefix", false
	}
	for i, dir := range []string{"left", "right"} {
		l := newLayer(dir)
		g.include(l, base)
		if moved {
			l.values["namespace"] = []string{"n1", g.oneOf("n2", "n2", "default")}[i]
		}
		if how == "suffix" || how == "mixed" && i == 1 {
			l.values["nameSuffix"] = []string{"-s", "-t"}[i]
		} else if how != "namespace" {
			l.values["namePrefix"] = []string{"p-", "q-"}[i]
		}
		if g.chance(50) {
			g.fill(l, g.below(2))
		} else {
			g.names(l, 0)
		}
		g.finish(l)
		sides = append(sides, l)
	}
	return sides
}

func (g *generator) include(l *layer, bases ...*layer) {
	key := "resources"
	if g.chance(6) {
		key = "bases"
	}
	for _, base := range bases {
		l.add(key, "../"+base.dir)
		l.objects = append(l.objects, base.objects...)
		l.configured = l.configured || base.configured
	}
}

// fill gives a kustomization some objects and steps, in the order in which kustomize runs them.
func (g *generator) fill(l *layer, count int) {
	added := g.planObjects(l, count)
	g.generators(l)
	g.resources(l, added)
	g.configurations(l)
	for g.another(15) {
		g.component(l)
	}
	g.patches(l)
	g.names(l, 30)
	g.labels(l)
	g.json6902Patches(l)
	g.replicas(l)
	g.images(l)
	g.replacements(l)
	g.transformers(l)
	g.variables(l)
}

// component writes a component that works on what its parent has so far.
func (g *generator) component(parent *layer) {
	l := newLayer(g.numbered(parent.dir + "-component"))
	l.values["apiVersion"], l.values["kind"] = "kustomize.config.k8s.io/v1alpha1", "Component"
	l.objects, l.configured = parent.objects, parent.configured
	g.fill(l, g.below(3))
	g.finish(l)
	parent.add("components", "../"+l.dir)
	parent.objects, parent.configured = l.objects, l.configured
}

// finish writes the kustomization's own file.
func (g *generator) finish(l *layer) {
	values := maps.Clone(l.values)
	for key, items := range l.lists {
		values[key] = list(items...)
	}
	if values["kind"] == "" && g.chance(30) {
		values["apiVersion"], values["kind"] = "kustomize.config.k8s.io/v1beta1", "Kustomization"
	}
	if values["resources"] == "" {
		values["resources"] = "[]"
	}
	var fields []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fields = append(fields, field(key, values[key]))
	}
	name := "kustomization.yaml"
	if g.chance(5) {
		name = g.oneOf("kustomization.yml", "Kustomization")
	}
	g.tree.Files[l.dir+"/"+name] = block(mapping(fields...))
}
