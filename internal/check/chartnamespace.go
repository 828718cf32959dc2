package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// A miss is one way in which one namespace field falls short of a chart's objects.
type miss struct {
	by *kustfile.File
	// stays is the namespace that the objects have instead, and isAsked says that the chart's entry names it.
	stays   string
	isAsked bool
	// inner is the kustomization whose namespace helm was given instead, if one was.
	inner *kustfile.File
}

// missedNamespaces finds objects of Helm charts that a kustomization's namespace did not reach. Since 5.8.0
// kustomize only hands the nearest namespace to helm, and leaves the rest to the chart's templates.
func missedNamespaces(in *checkedInput) {
	var misses []miss
	above := sync.OnceValue(func() map[string][]*kustfile.File { return withNamespace(in.Kustomizations) })
	missed, others := map[miss][]manifest.ID{}, []manifest.ID{}
	for _, o := range in.objects {
		step := o.Layers()[0].Step
		if step.Kind != history.Chart || step.In == nil {
			continue
		}
		m, isMissed := missOf(lineageOf(o), above()[filepath.Dir(step.In.Path)], askedNamespace(in, step))
		if isClusterScoped, isKnown := o.scope(); !isMissed || isClusterScoped || !isKnown && m.stays == "" {
			others = append(others, o.ID())
			continue
		}
		if missed[m] == nil {
			misses = append(misses, m)
		}
		missed[m] = append(missed[m], o.ID())
	}
	// What one line misses in several ways is one finding, of the gravest.
	slices.SortStableFunc(misses, func(a, b miss) int { return a.rank() - b.rank() })
	for _, m := range misses {
		in.add(m.finding(missed[m], others))
	}
}

func (m miss) rank() int {
	switch {
	case m.inner != nil:
		return 0
	case m.isAsked:
		return 2
	}
	return 1
}

// withNamespace returns, for each directory, the kustomizations at or above it that set a namespace, outermost first.
// It leaves out a directory that is included under two different ones.
func withNamespace(all []*kustfile.File) map[string][]*kustfile.File {
	byDir, above, isAmbiguous := map[string]*kustfile.File{}, map[string][]*kustfile.File{}, map[string]bool{}
	for _, k := range all {
		byDir[k.Dir()] = k
	}
	var visit func(k *kustfile.File, chain []*kustfile.File)
	visit = func(k *kustfile.File, chain []*kustfile.File) {
		if k.Namespace != "" {
			chain = append(slices.Clip(chain), k)
		}
		earlier, isSeen := above[k.Dir()]
		if isSeen && (isAmbiguous[k.Dir()] || slices.Equal(earlier, chain)) {
			return
		}
		above[k.Dir()], isAmbiguous[k.Dir()] = chain, isSeen
		for _, e := range k.Refs() {
			if below := byDir[k.Resolve(e.Target)]; below != nil && e.Role <= kustfile.Component {
				visit(below, chain)
			}
		}
	}
	for _, k := range all { // an app with several sources has several roots
		if _, isSeen := above[k.Dir()]; !isSeen {
			visit(k, nil)
		}
	}
	for dir := range above {
		if isAmbiguous[dir] {
			delete(above, dir)
		}
	}
	return above
}

// askedNamespace returns the namespace in the entry of helmCharts that a step ran.
func askedNamespace(in *checkedInput, step *history.Step) string {
	for _, k := range in.Kustomizations {
		if k.Path == step.In.Path && len(step.Field) > 1 && step.Field[0].Key == "helmCharts" {
			return k.HelmCharts[step.Field[1].Index].Namespace
		}
	}
	return ""
}

func missOf(l *lineage, above []*kustfile.File, asked string) (m miss, isMissed bool) {
	if len(above) == 0 {
		return m, false
	}
	m = miss{by: above[0], stays: l.id.Namespace, isAsked: asked != "" && l.id.Namespace == asked}
	if inner := above[len(above)-1]; asked == "" && m.stays == inner.Namespace {
		m.inner = inner
	}
	// Argo CD gives its destination to an object that has none. Any other is the choice of a template or a patch.
	isOfDestination := l.namespaces[0] == "" && l.HasStep(history.Namespace)
	isOfRelease := (m.isAsked || m.inner != nil) && len(l.namespaces) == 1
	if isOfDestination {
		m.isAsked, m.inner = false, nil
	}
	return m, m.stays != m.by.Namespace && !l.in.isUnknown(m.stays+m.by.Namespace) &&
		(m.stays == "" || isOfRelease || isOfDestination)
}

// finding takes the objects that were missed, and the other objects of charts, which a patch must leave alone.
func (m miss) finding(objects, others []manifest.ID) Finding {
	var shown, kinds, names []string
	for _, id := range slices.SortedFunc(slices.Values(objects), manifest.ID.Compare) {
		shown, kinds, names = append(shown, id.String()), append(kinds, id.Kind), append(names, id.Name)
	}
	target := "kind: " + anyOf(kinds)
	if slices.ContainsFunc(others, func(id manifest.ID) bool {
		return id.Namespace != m.by.Namespace && slices.Contains(kinds, id.Kind)
	}) {
		target += ", name: " + anyOf(names)
	}
	severity, cure := diag.Error, fmt.Sprintf(
		"add to patches: {target: {%s}, patch: '- {op: add, path: /metadata/namespace, value: %s}'}", target, m.by.Namespace)
	at := manifest.Keys("namespace")
	if m.isAsked {
		severity, cure = diag.Warning, "if that is not meant, remove namespace from the entry of helmCharts"
	} else if m.inner != nil {
		cure = fmt.Sprintf("remove the namespace at %s, so that helm is given this one", m.inner.Pos(at))
	}
	f := finding(m.by.Pos(at), m.by.Written(at),
		"since kustomize 5.8.0 this does not apply to a chart's objects, which leaves %s in %s; %s",
		diag.Some(shown, 3), inWords(m.stays), cure)
	f.Severity = severity
	return f
}

// anyOf returns the pattern for some words in a patch's target.
func anyOf(words []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), "|")
}
