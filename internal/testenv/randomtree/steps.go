package randomtree

import (
	"fmt"
	"strings"
)

// names sets the namespace, the prefix and the suffix, and keeps those that are set already.
func (g *generator) names(l *layer, percent int) {
	if l.values["namespace"] == "" && g.chance(percent) && g.mayMove(l, "n1", false) {
		l.values["namespace"] = g.namespace()
	}
	if namespace := l.values["namespace"]; namespace != "" {
		l.objects = l.objects.inNamespace(namespace, false)
	}
	if l.values["namePrefix"] == "" && g.chance(percent) {
		l.values["namePrefix"] = g.prefix()
	}
	if prefix := l.values["namePrefix"]; prefix != "" {
		l.objects = l.objects.renamed(prefix, "")
	}
	if l.values["nameSuffix"] == "" && g.chance(percent/2) {
		l.values["nameSuffix"] = g.suffix()
	}
	if suffix := l.values["nameSuffix"]; suffix != "" {
		l.objects = l.objects.renamed("", suffix)
	}
}

// mayMove reports whether to move the objects to one namespace. It rarely allows a clash.
func (g *generator) mayMove(l *layer, namespace string, unsetOnly bool) bool {
	// The two uses of a base may differ only in their namespaces.
	isPartOfSide := g.usedTwice && (strings.HasPrefix(l.dir, "left") || strings.HasPrefix(l.dir, "right"))
	return !isPartOfSide && !l.objects.inNamespace(namespace, unsetOnly).clash() || g.chance(5)
}

func (g *generator) labels(l *layer) {
	if g.chance(30) {
		l.add("labels", g.some(2, func() string {
			return mapping("pairs: "+g.pairs(), g.maybe(35, "includeSelectors: true"), g.maybe(30, "includeTemplates: true"),
				g.maybe(20, "includeVolumeClaimTemplates: true"),
				g.maybe(15, "fields: [{path: spec/podLabels, create: true"+g.maybe(70, ", kind: Widget")+"}]"))
		})...)
	}
	if g.chance(20) {
		l.values["commonLabels"] = g.pairs()
	}
	if g.chance(15) {
		l.values["commonAnnotations"] = g.pairs()
	}
}

func (g *generator) replicas(l *layer) {
	if g.chance(20) {
		l.add("replicas", g.replica(l, l.configured))
	}
}

func (g *generator) replica(l *layer, withWidgets bool) string {
	candidates := l.objects.where(func(o object) bool { return o.isScalable() || withWidgets && o.is("Widget") })
	if len(candidates) == 0 {
		return g.maybe(2, "{name: missing, count: 1}")
	}
	return fmt.Sprintf("{name: %s, count: %d}", pick(g, pick(g, candidates).ids()).name, g.below(4))
}

func (g *generator) imageName() string {
	return g.oneOf("web", "web", "web", "db", "db", "web.v2", "web-v2", "registry.test:5000/web")
}

func (g *generator) image() string {
	return `"` + g.imageName() + g.oneOf("", ":1.0", ":1.0", ":latest", "@sha256:abc", ":1.0@sha256:abc") + `"`
}

// imageEntry takes old and new names from one pool, so that entries form chains.
func (g *generator) imageEntry() string {
	name := g.imageName()
	if g.chance(15) {
		name = g.oneOf("web.*", "web|db", ".*/web", "(web|db)", "we", "web:1.0")
	}
	newName, newTag := `newName: "`+g.imageName()+`"`, "newTag: "+g.oneOf("v2", "'2'", "'1.10'")
	return mapping(`name: "`+name+`"`, g.oneOf(newTag, newName, newName, join(newName, newTag),
		"digest: 'sha256:def'", join(newTag, "digest: 'sha256:def'"), "tagSuffix: -debug"))
}

func (g *generator) images(l *layer) {
	if len(l.objects.where(func(o object) bool { return o.podSpec() != "" })) == 0 && !g.chance(20) {
		return
	}
	if g.chance(35) {
		l.add("images", g.some(4, g.imageEntry)...)
	}
	if g.chance(5) {
		l.add("imageTags", g.imageEntry())
	}
}

// variables defines VAR1 and VAR2, which objects use, and then others, which none does.
func (g *generator) variables(l *layer) {
	if !g.chance(15) || g.usedTwice && !g.chance(5) {
		return
	}
	for range g.between(1, 3) {
		o, found := g.pickAlone(l, l.objects)
		if !found {
			return
		}
		g.vars++
		path := g.oneOf("", "metadata.name", "kind")
		if o.isScalable() && g.chance(70) {
			path = "spec.replicas"
		}
		l.add("vars", mapping(fmt.Sprint("name: VAR", g.vars),
			g.maybe(85, "fieldref: "+mapping(field("fieldPath", path))),
			"objref: "+mapping(o.typeFields(), "name: "+o.name, g.maybe(50, field("namespace", o.namespace)))))
	}
}

// outputOptions sets what counts only at the root of a build.
func (g *generator) outputOptions(l *layer, percent int) {
	if g.chance(percent) {
		l.add("buildMetadata", g.oneOf("originAnnotations", "originAnnotations", "transformerAnnotations", "managedByLabel",
			"originAnnotations, transformerAnnotations"))
	}
	if g.chance(percent) {
		l.values["sortOptions"] = g.oneOf("{order: fifo}", "{order: fifo}", "{order: legacy}",
			"{order: legacy, legacySortOptions: {orderFirst: [Service, Widget], orderLast: [Namespace, ConfigMap]}}",
			"{order: legacy, legacySortOptions: {orderFirst: [], orderLast: []}}")
	}
}
