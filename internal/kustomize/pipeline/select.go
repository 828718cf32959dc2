package pipeline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// indexes are those of one set. Each is filled when it is first needed.
type indexes struct {
	names, namespaces, kinds, pairs index
	images                          index
	imageFields                     []types.FieldSpec // that images was made with
	// ids are the current ones, as of idsAt changes.
	ids   []resid.ResId
	idsAt int
}

// A query has patterns for what the wanted objects are, or once were. An empty one matches any.
type query struct {
	name, namespace, kind string
	pairs                 []string // each a label or an annotation, as KEY=VALUE
}

// near returns, in order, the objects that a query matches and perhaps others.
func (s *set) near(q query) []*object {
	const few = 8
	best := finding{[][]*object{s.objects}, len(s.objects)}
	try := func(pattern string, ix *index, keysOf func(*object) []string) {
		if pattern == "" || best.size <= few {
			return
		}
		_ = ix.update(s, func(o *object) ([]string, error) { return keysOf(o), nil })
		if found := ix.find(pattern); found.size < best.size {
			best = found
		}
	}
	try(q.name, &s.indexes.names, ofIDs(func(id resid.ResId) string { return id.Name }))
	try(q.namespace, &s.indexes.namespaces, namespacesOf)
	for _, pair := range q.pairs {
		try(pair, &s.indexes.pairs, pairsOf)
	}
	try(q.kind, &s.indexes.kinds, ofIDs(func(id resid.ResId) string { return id.Kind }))
	return best.objects()
}

func ofIDs(part func(resid.ResId) string) func(*object) []string {
	return func(o *object) (keys []string) {
		for _, id := range o.ids {
			keys = append(keys, part(id))
		}
		return keys
	}
}

// namespacesOf gives each way in which one of kustomize's selectors reads a namespace.
func namespacesOf(o *object) (keys []string) {
	for _, id := range o.ids {
		keys = append(keys, id.Namespace, id.EffectiveNamespace(), cmp.Or(id.Namespace, resid.DefaultNamespace))
	}
	return keys
}

func pairsOf(o *object) (keys []string) {
	for _, pairs := range []map[string]string{o.GetLabels(), o.GetAnnotations()} {
		for key, value := range pairs {
			if len(value) <= content.LabelValueMaxLength { // no selector can ask for a longer one
				keys = append(keys, key+"="+value)
			}
		}
	}
	return keys
}

func queryOf(selector *types.Selector) query {
	q := query{name: selector.Name, namespace: selector.Namespace, kind: selector.Kind}
	for _, text := range []string{selector.LabelSelector, selector.AnnotationSelector} {
		terms, _ := labels.ParseToRequirements(text) // without terms, the query only finds more
		for _, term := range terms {
			isEquality := slices.Contains([]selection.Operator{selection.Equals, selection.DoubleEquals, selection.In},
				term.Operator())
			if values := term.ValuesUnsorted(); isEquality && len(values) == 1 {
				q.pairs = append(q.pairs, regexp.QuoteMeta(term.Key()+"="+values[0]))
			}
		}
	}
	return q
}

func exactly(name, namespace string) query {
	return query{name: regexp.QuoteMeta(name), namespace: regexp.QuoteMeta(namespace)}
}

// withID returns the objects with an id, past or present, that matches. q must find them all.
func (s *set) withID(q query, matches func(resid.ResId) bool) []*object {
	return slices.DeleteFunc(s.near(q), func(o *object) bool { return !slices.ContainsFunc(o.ids, matches) })
}

// everNamed returns the objects that have or had an id.
func (s *set) everNamed(id resid.ResId) []*object {
	return s.withID(exactly(id.Name, id.EffectiveNamespace()), id.Equals)
}

// targetsOf returns the objects that a patch's target selects.
func (s *set) targetsOf(selector *types.Selector) ([]*object, error) {
	patterns, err := types.NewSelectorRegex(selector)
	if err := cmp.Or(err, checkLabelSelectors(selector)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.near(queryOf(selector)), func(o *object) bool {
		either := func(matches func(resid.ResId) bool) bool { return matches(o.id()) || matches(o.originalID()) }
		return !patterns.MatchGvk(o.id().Gvk) ||
			!either(func(id resid.ResId) bool { return patterns.MatchName(id.Name) }) ||
			!either(func(id resid.ResId) bool { return patterns.MatchNamespace(id.EffectiveNamespace()) }) ||
			!hasLabels(o, selector)
	}), nil
}

// checkLabelSelectors finds the errors that kustomize might meet on an object which the pipeline passes over.
func checkLabelSelectors(selector *types.Selector) error {
	if strings.ContainsAny(selector.LabelSelector+selector.AnnotationSelector, "<>") {
		return unsupportedf("a selector that compares numbers") // it logs each label that is none
	}
	var none yaml.RNode
	_, labelErr := none.MatchesLabelSelector(selector.LabelSelector)
	_, annotationErr := none.MatchesAnnotationSelector(selector.AnnotationSelector)
	return cmp.Or(labelErr, annotationErr)
}

// hasLabels takes a selector that checkLabelSelectors has passed.
func hasLabels(o *object, selector *types.Selector) bool {
	if selector.LabelSelector == "" && selector.AnnotationSelector == "" {
		return true
	}
	byLabel, _ := o.MatchesLabelSelector(selector.LabelSelector)
	byAnnotation, _ := o.MatchesAnnotationSelector(selector.AnnotationSelector)
	return byLabel && byAnnotation
}

// currentIDs returns a list that callers share.
func (s *set) currentIDs() []resid.ResId {
	if ix := &s.indexes; ix.idsAt != len(s.changes) {
		ix.ids, ix.idsAt = nil, len(s.changes)
		for _, o := range s.all() {
			ix.ids = append(ix.ids, o.id())
		}
	}
	return s.indexes.ids
}
