package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A Plan is the schema and configuration for one build. Knowing the objects, it can be more exact than a Component.
type Plan struct {
	// Swagger is to be added to kustomize's builtin schema. Most builds with one Set have the same.
	Swagger []byte
	// Config is for every level of the tree. It leaves out qualified references; see Qualified.
	Config   []byte
	Warnings []diag.Diagnostic

	base    *Base
	kinds   []Kind
	present []GVK
	// unmerged says why each of some lists is replaced, although the schema gives it a key.
	unmerged map[GVK]map[string]string
}

// Plan returns the plan for the tree as seen so far. Its Config covers the kinds that are present, or all.
func (t *Tree) Plan(allKinds bool) (*Plan, error) {
	p := &Plan{base: t.given.base, present: t.present(), unmerged: map[GVK]map[string]string{}}
	var set *Set
	set, p.Warnings = t.set(p.present)
	p.kinds = set.kinds()
	doc := p.base.swagger(p.base.updated)
	var config Config
	for _, k := range p.kinds {
		all := p.base.effectiveLists(k)
		if !isBuiltin(k.GVK.Group) && (allKinds || slices.Contains(p.present, k.GVK)) {
			p.unmerged[k.GVK] = t.disableUnsafeMerges(k.GVK, all)
			k.OptionalTemplate = k.OptionalTemplate && t.mayLackTemplate(k)
			config = append(config, k.config(func(bool) bool { return false })...)
		}
		p.base.add(doc, k, all)
	}
	var err error
	p.Swagger, err = json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	config = config.then(set.config.withoutOverridden(p.kinds, p.present))
	if len(config) > 0 {
		p.Config, err = config.YAML()
	}
	return p, err
}

// Same reports whether a build under p is also a build under other.
func (p *Plan) Same(other *Plan) bool {
	return bytes.Equal(p.Swagger, other.Swagger) && bytes.Equal(p.Config, other.Config)
}

// disableUnsafeMerges takes the merge out of each list in which some item has no key, because kustomize would
// drop items or ignore the patch. It returns the reason for each such list.
func (t *Tree) disableUnsafeMerges(gvk GVK, all lists) map[string]string {
	definition, reasons := define(gvk, all), map[string]string{}
	inspect := func(o *manifest.Object) {
		eachMergedList(definition, o.Object, "", func(at string, keys []string, items []any) {
			if _, listed := all[at]; listed && reasons[at] == "" && hasKeyless(items, keys) {
				reasons[at] = fmt.Sprintf("an item at %s has no %s", o.Pos, append(slices.Clip(keys), "merge key")[0])
			}
		})
	}
	for _, patch := range t.patches {
		if patch.mayReach(gvk) {
			inspect(patch.Object)
		}
	}
	for _, o := range t.objects {
		if o.GroupVersionKind() == gvk {
			inspect(o)
		}
	}
	for at, list := range all {
		if reasons[at] == "" && list.Optional && t.HasOpaqueInputs {
			reasons[at] = "an item from Helm, a plugin or a URL may have no " + append(slices.Clip(list.Keys), "merge key")[0]
		}
		if reasons[at] != "" {
			all[at] = kinds.List{Replace: true}
		}
	}
	return reasons
}

// WhyReplaced returns why p, which may be nil, does not merge a list that has a key in its schema, or "".
func (p *Plan) WhyReplaced(gvk GVK, keys []string) string {
	if p == nil {
		return ""
	}
	for _, at := range slices.Sorted(maps.Keys(p.unmerged[gvk])) {
		if slices.EqualFunc(strings.Split(at, "/"), keys, func(want, key string) bool {
			return want == key || want == anyKey
		}) {
			return p.unmerged[gvk][at]
		}
	}
	return ""
}

func dotted(path string) string { return strings.ReplaceAll(path, "/", ".") }

// mayLackTemplate reports whether some object of kind k has no pod template at some level of the build.
func (t *Tree) mayLackTemplate(k Kind) bool {
	return t.HasOpaqueInputs || slices.ContainsFunc(t.objects, func(o *manifest.Object) bool {
		return o.GroupVersionKind() == k.GVK && manifest.Get[any](o.Object, "spec", "template") == nil
	}) || slices.ContainsFunc(t.patches, func(p Patch) bool {
		template, set := manifest.Get[manifest.Fields](p.Object.Object, "spec")["template"]
		return set && p.mayReach(k.GVK) && (template == nil || manifest.Get[string](template, "$patch") == "delete")
	})
}

func (p *Plan) kind(gvk GVK) Kind {
	i, found := slices.BinarySearchFunc(p.kinds, gvk, func(k Kind, gvk GVK) int { return compareGVKs(k.GVK, gvk) })
	if found {
		return p.kinds[i]
	}
	return Kind{}
}

// Knows reports whether p has a rule for the list that keys lead to.
func (p *Plan) Knows(gvk GVK, keys []string) bool {
	k := p.kind(gvk)
	_, known := p.base.listsOf(k.Kind)[strings.Join(keys, "/")]
	return known
}

// WithoutOverriddenRules returns a user's transformer configuration without the rules that p's own stand in for,
// or nil if there are none.
func (p *Plan) WithoutOverriddenRules(data []byte) ([]byte, error) {
	config, _ := parseConfig(data) // kustomize gets the same error
	if rest := config.withoutOverridden(p.kinds, p.present); len(rest) < len(config) {
		return rest.YAML()
	}
	return nil, nil
}

// Qualified returns the references in o that kustomize cannot be trusted with, because it uses only the name.
func (p *Plan) Qualified(o *manifest.Object) []kinds.Reference {
	var refs []kinds.Reference
	for _, group := range p.kind(o.GroupVersionKind()).References {
		if group.Qualified {
			refs = append(refs, group.In(o)...)
		}
	}
	return refs
}

// SpuriousFields returns the fields of a built object that only kustomize's transformers can have put there.
func (p *Plan) SpuriousFields(o *manifest.Object) []manifest.Path {
	k := p.kind(o.GroupVersionKind())
	var strays []manifest.Path
	for _, pattern := range k.Strip {
		for at := range manifest.Find[any](o.Object, nil, pattern) {
			strays = append(strays, at)
		}
	}
	// The [] that keeps a field from being created turns a null into an empty list.
	for _, pattern := range slices.Concat(k.PodTemplates, k.Selectors) {
		for at, items := range manifest.Find[[]any](o.Object, nil, pattern) {
			if len(items) == 0 {
				strays = append(strays, at)
			}
		}
	}
	return strays
}

// NameReferenceConfig returns a configuration under which the names at path, in objects of one kind, follow
// their target.
func NameReferenceConfig(gvk GVK, path string, target k8s.GroupKind) Config {
	g := &generator{Kind: Kind{GVK: gvk}}
	g.reference(path, target)
	return g.config
}
