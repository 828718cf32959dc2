package pipeline

import (
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/filters/nameref"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// A rule says that a field may hold the name of an object of some kind.
type rule struct {
	field    types.FieldSpec
	referent resid.Gvk
	// keys start the field's path, for as long as it has plain ones.
	keys []string
}

func newRule(path string, referent resid.Gvk) rule {
	r := rule{field: types.FieldSpec{Path: path}, referent: referent}
	for key := range strings.SplitSeq(path, "/") {
		if key == "" || strings.ContainsFunc(key, func(char rune) bool { return !unicode.IsLetter(char) }) {
			break
		}
		r.keys = append(r.keys, key)
	}
	return r
}

// lacks reports whether a walk along keys can only end at a missing one. Most rules find nothing, and this is the
// cheap way to know. A null does not count as missing, since the walk may turn it into a list.
func lacks(node *yaml.Node, keys []string) bool {
	switch {
	case len(keys) == 0 || node.Tag == yaml.NodeTagNull:
		return false
	case node.Kind == yaml.SequenceNode:
		return !slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return !lacks(item, keys) })
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] {
			return lacks(node.Content[i+1], keys[1:])
		}
	}
	return node.Kind == yaml.MappingNode
}

// A reference is a name that a rule has found, and any namespace beside it.
type reference struct {
	name, namespace string
	hasNamespace    bool
}

// followReferences gives each reference the new name of the object that it means. kustomize's filter makes that
// choice, among the few candidates that could sway it.
func (d *directory) followReferences(all *accumulation) error {
	objects := all.all()
	renamed, rulesOf := newRenames(objects), map[resid.Gvk][]rule{}
	for _, o := range objects {
		kind := o.originalID().Gvk
		if _, known := rulesOf[kind]; !known {
			rulesOf[kind] = rulesFor(kind, all.config)
		}
		if len(rulesOf[kind]) == 0 {
			continue
		}
		r, err := renamed.newReferrer(o)
		if err != nil {
			return err
		}
		step := d.step(history.Reference, history.Entry{In: d.file})
		for _, rule := range rulesOf[kind] {
			if err := r.follow(rule, step); err != nil {
				return err
			}
		}
		o.record(step)
	}
	return nil
}

func rulesFor(kind resid.Gvk, fields *config) (rules []rule) {
	for _, referent := range fields.NameReference {
		for _, field := range referent.Fields {
			if kind.IsSelected(&field.Gvk) {
				rules = append(rules, newRule(field.Path, referent.Gvk))
			}
		}
	}
	return rules
}

// referredBy is where the filter lists an object's referrers, which is quadratic for a popular one.
const referredBy = konfig.ConfigAnnoDomain + "/refBy"

// follow applies one rule. It looks for the names only now, as an earlier rule may have changed them.
func (r *referrer) follow(rule rule, step *history.Step) error {
	if lacks(r.YNode(), rule.keys) {
		return nil
	}
	references, isRepeated, err := r.referencesAt(rule.field)
	if err != nil || len(references) == 0 {
		return err
	}
	shown := candidates{began: map[string]bool{}}
	for _, ref := range references {
		shown.objects = append(shown.objects, r.candidatesFor(ref, rule.referent, r.roleKind(rule))...)
		if ref.hasNamespace && r.seesOneThatBeganIn(ref.namespace) {
			shown.began[ref.namespace] = true
		}
	}
	shown.objects = inOrder(shown.objects)
	if len(shown.objects) == 0 {
		return nil
	}
	err = r.ApplyFilter(nameref.Filter{
		Referrer: r.Resource, NameFieldToUpdate: rule.field, ReferralTarget: rule.referent, ReferralCandidates: shown,
	})
	if err != nil {
		return err
	}
	if isRepeated || r.CurId() != r.id() { // krusty takes the referrers in random order
		return unsupportedf("a name reference that renames its own object, or is found twice")
	}
	for _, o := range shown.objects {
		mark, err := o.Pipe(yaml.ClearAnnotation(referredBy))
		if err != nil {
			return err
		}
		if mark != nil && step != nil {
			step.Sources = append(step.Sources,
				history.Source{Versions: slices.Clip(o.versions), Field: manifest.Keys("metadata", "name")})
		}
	}
	return nil
}

// referencesAt goes where the filter would, so it meets the same errors, and turns the same nulls into empty lists.
func (r *referrer) referencesAt(field types.FieldSpec) (references []reference, isRepeated bool, _ error) {
	var seen map[*yaml.Node]bool
	add := func(node *yaml.Node) error {
		var ref reference
		switch value := yaml.NewRNode(node); {
		case node.Tag == yaml.NodeTagNull:
			return nil
		case node.Kind == yaml.MappingNode && value.Field("name") != nil:
			if namespace := value.Field("namespace"); namespace != nil {
				ref.namespace, ref.hasNamespace = namespace.Value.YNode().Value, true
			}
			node = value.Field("name").Value.YNode()
		case node.Kind != yaml.ScalarNode:
			return errRefused
		}
		if seen == nil {
			seen = map[*yaml.Node]bool{}
		}
		ref.name, isRepeated, seen[node] = node.Value, isRepeated || seen[node], true
		references = append(references, ref)
		return nil
	}
	err := r.PipeE(fieldspec.Filter{FieldSpec: field, SetValue: func(value *yaml.RNode) error {
		if value.YNode().Kind != yaml.SequenceNode || value.IsTaggedNull() {
			return add(value.YNode())
		}
		return value.VisitElements(func(item *yaml.RNode) error { return add(item.YNode()) })
	}})
	return references, isRepeated, err
}

// roleKind returns the kind that a binding's roleRef names, if that is what the rule is about.
func (r *referrer) roleKind(rule rule) resid.Gvk {
	if !strings.HasSuffix(rule.field.Path, "roleRef/name") {
		return resid.Gvk{}
	}
	group, _ := r.Pipe(yaml.Lookup("roleRef", "apiGroup"))
	kind, _ := r.Pipe(yaml.Lookup("roleRef", "kind"))
	if group.IsNil() || kind.IsNil() {
		return resid.Gvk{}
	}
	return resid.Gvk{Group: group.YNode().Value, Kind: kind.YNode().Value}
}
