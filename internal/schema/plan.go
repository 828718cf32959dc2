package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A Plan is what one build is to be taught. Knowing the objects, it can be more exact than a Component.
type Plan struct {
	// Swagger is to be added to kustomize's builtin schema. Most builds with one Set have the same.
	Swagger []byte
	// Config is for every level of the tree. It leaves out qualified references; see Qualified.
	Config   []byte
	Warnings []string

	base    *Base
	kinds   []Kind
	present []GVK
}

// Plan returns the plan for the tree as seen so far. Its Config covers the kinds that are present, or all.
func (t *Tree) Plan(allKinds bool) (*Plan, error) {
	p := &Plan{base: t.given.base, present: t.present()}
	var set *Set
	set, p.Warnings = t.set(p.present)
	p.kinds = set.kinds()
	doc := p.base.swagger(p.base.updated)
	var config Config
	for _, k := range p.kinds {
		all := p.base.effectiveLists(k)
		if !isBuiltin(k.GVK.Group) && (allKinds || slices.Contains(p.present, k.GVK)) {
			p.Warnings = append(p.Warnings, t.keepReplacing(k.GVK, all)...)
			k.OptionalTemplate = k.OptionalTemplate && t.mayLackTemplate(k)
			config = append(config, k.config(func(bool) bool { return false })...)
		}
		p.base.add(doc, k, all)
	}
	var err error
	if p.Swagger, err = json.Marshal(doc); err != nil {
		return nil, err
	}
	if config = config.then(set.config.unclaimed(p.kinds, p.present)); len(config) > 0 {
		p.Config, err = config.YAML()
	}
	slices.Sort(p.Warnings)
	p.Warnings = slices.Compact(p.Warnings)
	return p, err
}

// Same reports whether a build under p is also a build under other.
func (p *Plan) Same(other *Plan) bool {
	return bytes.Equal(p.Swagger, other.Swagger) && bytes.Equal(p.Config, other.Config)
}

// keepReplacing takes the merge out of each list in which some item has no key, because kustomize would
// drop items or ignore the patch. It returns a warning for each such list that a patch sets.
func (t *Tree) keepReplacing(gvk GVK, all lists) (warnings []string) {
	definition := define(gvk, all)
	keyless, patched := map[string]manifest.Position{}, map[string]manifest.Position{}
	inspect := func(o *manifest.Object, isPatch bool) {
		eachMergedList(definition, o.Object, "", func(at string, keys []string, items []any) {
			if hasKeyless(items, keys) {
				keyless[at] = cmp.Or(keyless[at], o.Pos)
			}
			if isPatch && !slices.ContainsFunc(items, asksToReplace) {
				patched[at] = cmp.Or(patched[at], o.Pos)
			}
		})
	}
	for _, patch := range t.patches {
		if patch.mayReach(gvk) {
			inspect(patch.Object, true)
		}
	}
	for _, o := range t.objects {
		if o.GroupVersionKind() == gvk {
			inspect(o, false)
		}
	}
	var replaced []string
	for _, at := range slices.Sorted(maps.Keys(all)) {
		key, reason := strings.Join(all[at].Keys[:min(1, len(all[at].Keys))], ""), ""
		if pos, found := keyless[at]; found {
			reason = fmt.Sprintf("an item at %s has no %s", pos, cmp.Or(key, "merge key"))
		} else if all[at].Optional && t.Unseen {
			reason = fmt.Sprintf("an item from Helm, a plugin or a URL may have no %s", key)
		} else {
			continue
		}
		if pos, found := patched[at]; found && !within(at, replaced...) {
			warnings = append(warnings, fmt.Sprintf("%s: this patch replaces %s of %s whole, because %s", pos, dotted(at), gvk.GroupKind(), reason))
		}
		all[at], replaced = kinds.List{Replace: true}, append(replaced, at)
	}
	return warnings
}

func dotted(path string) string { return strings.ReplaceAll(path, "/", ".") }

// mayLackTemplate reports whether some object of kind k has no pod template at some level of the build.
func (t *Tree) mayLackTemplate(k Kind) bool {
	return t.Unseen || slices.ContainsFunc(t.objects, func(o *manifest.Object) bool {
		return o.GroupVersionKind() == k.GVK && manifest.Get[any](o.Object, "spec", "template") == nil
	}) || slices.ContainsFunc(t.patches, func(p Patch) bool {
		template, set := manifest.Get[manifest.Fields](p.Object.Object, "spec")["template"]
		return set && p.mayReach(k.GVK) && (template == nil || manifest.Get[string](template, "$patch") == "delete")
	})
}

func (p *Plan) kind(gvk GVK) Kind {
	if i, found := slices.BinarySearchFunc(p.kinds, gvk, func(k Kind, gvk GVK) int { return compareGVKs(k.GVK, gvk) }); found {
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

// Unclaimed returns a user's transformer configuration without the rules that p's own stand in for,
// or nil if there are none.
func (p *Plan) Unclaimed(data []byte) ([]byte, error) {
	config, _ := parseConfig(data) // kustomize meets the same error
	if rest := config.unclaimed(p.kinds, p.present); len(rest) < len(config) {
		return rest.YAML()
	}
	return nil, nil
}

// Qualified returns the references in o that kustomize cannot be trusted with, because it goes by the name alone.
func (p *Plan) Qualified(o *manifest.Object) []kinds.Reference {
	var refs []kinds.Reference
	for _, group := range p.kind(o.GroupVersionKind()).References {
		if group.Qualified {
			refs = append(refs, group.In(o)...)
		}
	}
	return refs
}

// Strays returns the fields of a built object that only kustomize's transformers can have put there.
func (p *Plan) Strays(o *manifest.Object) []manifest.Path {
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

// Following returns a configuration under which the names at path, in objects of one kind, follow their target.
func Following(gvk GVK, path string, target k8s.GroupKind) Config {
	g := &generator{Kind: Kind{GVK: gvk}}
	g.reference(path, target)
	return g.config
}
