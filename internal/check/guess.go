package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// guesses are the values, outside the known references, that seem to name something.
type guesses struct {
	*renames
	mentions []mention
	// namespaces are the values that seem to name a namespace which their object has left.
	namespaces []mention
	// hashesInUse are the hashed names that any value holds.
	hashesInUse map[string]bool
	// kinds are those of the build, and a few that references often name.
	kinds   []schema.GroupKind
	isKnown map[field]bool
}

// guess reads every text of the build, but for Secrets, whose values no message may tell.
func (r *renames) guess() *guesses {
	g := &guesses{renames: r, hashesInUse: map[string]bool{}, isKnown: map[field]bool{}}
	all := map[schema.GroupKind]bool{kinds.Secret: true, kinds.ConfigMap: true, kinds.Service: true,
		kinds.ServiceAccount: true}
	for _, l := range r.objects {
		all[l.id.GroupKind()] = true
	}
	g.kinds = slices.Collect(maps.Keys(all))
	for _, m := range r.known {
		g.hashesInUse[m.name] = true
		if r.byName[m.name] != nil {
			g.isKnown[field{m.by, m.path.String()}] = true
		}
	}
	for _, l := range r.objects {
		start, copies := len(g.mentions), copiesInto(l)
		manifest.Walk(l.Fields(), nil, func(at manifest.Path, value any) bool {
			if text, isText := value.(string); isText {
				g.read(l, at, text, copies)
			}
			return isWorthReading(l, at)
		})
		if len(g.mentions) > start && mask.EmbedsSecret(l.Object.Object) {
			g.mentions = slices.DeleteFunc(g.mentions, func(m mention) bool { return m.by == l && m.value() != m.name })
		}
	}
	return g
}

func isWorthReading(l *lineage, at manifest.Path) bool {
	switch {
	case len(at) == 0:
		return !mask.IsSecret(l.Object.Object)
	case at[len(at)-1].Key == "stringData":
		return false
	case len(at) == 1:
		return at[0].Key != "status" && (at[0].Key != "spec" || !l.Is(kinds.CRD))
	}
	return true
}

func (g *guesses) read(by *lineage, at manifest.Path, text string, copies []manifest.ID) {
	if len(at) == 2 && at[0].Key == "metadata" || len(at) == 0 {
		return
	}
	add := func(m mention) {
		m.by, m.path = by, at
		if !g.isKnown[field{by, at.String()}] {
			g.mentions = append(g.mentions, m)
		}
	}
	for _, source := range copies {
		if strings.Contains(text, source.Name) && g.isCopy(by, at, text, source) {
			add(mention{name: source.Name, fits: only(source.GroupKind()), evidence: copied})
		}
	}
	for _, a := range addressesIn(text, func(name string) bool { return g.byName[name][kinds.Service] != nil }) {
		if a.isHost(siteOf(by, at, text), g.byName[a.name][kinds.Service][0]) {
			add(mention{name: a.name, namespace: a.namespace, fits: only(kinds.Service), evidence: suggested})
		}
	}
	for _, m := range g.spelledOutIn(text, at) {
		add(m)
	}
	_, value := cutFlag(text)
	namespace, name, isQualified := strings.Cut(value, "/")
	if !isQualified {
		namespace, name = "", value
	}
	if !isQualified && by.wasIn(name) && name != by.id.Namespace && siteOf(by, at, text).isNamespace(name) {
		g.namespaces = append(g.namespaces, mention{by: by, path: at, name: name})
	}
	if g.byName[name] == nil {
		return
	}
	g.hashesInUse[name] = true
	s := siteOf(by, at, text)
	isOnlyData := g.isOnlyData(name)
	m := mention{name: name, namespace: namespace, fits: s.kindsNamed(g.kinds, isOnlyData), evidence: suggested}
	if !isQualified {
		m.namespace, m.namespaceAt = s.namespaceBeside()
	}
	if m.fits != nil {
		add(m)
	}
	if isOnlyData && s.mayBeName() && !slices.ContainsFunc(g.kinds, s.spells) {
		m.fits, m.evidence = only(kinds.ConfigMap, kinds.Secret), bareValue
		add(m)
	}
}

var (
	accountIdentity = memo.Regexp(`(?:system:serviceaccount:|/ns/)([a-z0-9-]+)(?::|/sa/)([a-z0-9.-]+)`)
	kindAndName     = memo.Regexp(`(?:^|\s)([a-z]+)/([a-z0-9.-]+)(?:$|\s)`)
)

// shortNames are kubectl's, for the kinds that scripts act on.
var shortNames = map[string]string{"deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "svc": "service"}

// spelledOutIn finds the names that come with their kind: a ServiceAccount as a user or a SPIFFE identity, and
// deployment/shop in a command.
func (g *guesses) spelledOutIn(text string, at manifest.Path) (found []mention) {
	if strings.Contains(text, "serviceaccount:") || strings.Contains(text, "/sa/") {
		for _, m := range accountIdentity().FindAllStringSubmatch(text, -1) {
			found = append(found, mention{name: m[2], namespace: m[1], fits: only(kinds.ServiceAccount), evidence: suggested})
		}
	}
	if key := at[max(len(at)-2, 0)].Key; key == "command" || key == "args" {
		for _, m := range kindAndName().FindAllStringSubmatch(text, -1) {
			found = append(found, mention{name: m[2], fits: isCalled(cmp.Or(shortNames[m[1]], m[1])), evidence: suggested})
		}
	}
	return found
}

// isCalled returns a test for the kinds that some words stand for, in the singular or the plural.
func isCalled(words ...string) func(schema.GroupKind) bool {
	return func(kind schema.GroupKind) bool {
		plural, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
		return slices.Contains(words, plural.Resource) || slices.Contains(words, singular.Resource)
	}
}

// isOnlyData reports whether only ConfigMaps and Secrets have had a name, so that the whole app does not go by it.
func (g *guesses) isOnlyData(name string) bool {
	for kind := range g.byName[name] {
		if kind != kinds.ConfigMap && kind != kinds.Secret {
			return false
		}
	}
	return true
}

// copiesInto returns the objects, as they were then, whose names replacements read for l.
func copiesInto(l *lineage) (sources []manifest.ID) {
	if !l.HasStep(history.Replacement) {
		return nil
	}
	for _, source := range l.SourcesBefore(len(l.Layers())) {
		if id := source.Object.ID(); slices.Equal(source.Path, namePath) && !slices.Contains(sources, id) {
			sources = append(sources, id)
		}
	}
	return sources
}

// isCopy reports whether a text has its name from a source that was renamed later, and may need the new one.
func (g *guesses) isCopy(by *lineage, at manifest.Path, text string, source manifest.ID) bool {
	namesakes := g.byName[source.Name][source.GroupKind()]
	if namesakes == nil || g.built[source] || text != source.Name && !namesakes[0].isHashed {
		return false
	}
	if s := siteOf(by, at, text); !s.isValue() || s.isAnnotation() && !s.spells(source.GroupKind()) {
		return false
	}
	changes := by.History(at)
	if len(changes) == 0 {
		return false
	}
	last := changes[len(changes)-1]
	return last.Step.Kind == history.Replacement && len(last.Sources) > 0 && last.Sources[0].Object.ID() == source &&
		slices.Equal(last.Sources[0].Path, namePath)
}
