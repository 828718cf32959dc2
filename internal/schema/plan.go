package schema

import (
	"bytes"
	"encoding/json"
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

	base  *Base
	kinds []Kind
	// ruled are those, and the unknown kinds that Config has rules for.
	ruled   []Kind
	present []GVK
	lists   map[GVK]listPlan
	// followed has, for each kind whose references are also to be found by shape, the paths that rules see to.
	followed map[GVK]map[string]bool
	// isBlind says that some objects are seen neither in their files nor midway.
	isBlind bool
}

// Plan returns the plan for the tree as seen so far. Its Config covers the kinds that are present, or all.
func (t *Tree) Plan(allKinds bool) (*Plan, error) {
	p := &Plan{base: t.given.base, present: t.present(), lists: map[GVK]listPlan{}, followed: map[GVK]map[string]bool{}}
	p.isBlind = t.HasOpaqueInputs && t.IsUnwatched
	var set *Set
	set, p.Warnings = t.set(p.present)
	p.kinds = set.kinds()
	p.ruled = slices.Clip(p.kinds)
	doc := p.base.swagger(p.base.updated)
	var config Config
	for _, k := range p.kinds {
		all := p.base.effectiveLists(k)
		if !isBuiltin(k.GVK.Group) && (allKinds || slices.Contains(p.present, k.GVK)) {
			p.lists[k.GVK] = t.planLists(k)
			all = p.lists[k.GVK].all
			k.OptionalTemplate = k.OptionalTemplate && t.mayLackTemplate(k)
			config = append(config, t.inUse(k).config(func(bool) bool { return false })...)
		}
		p.base.add(doc, k, all)
	}
	for _, gvk := range p.present {
		k := p.kind(gvk)
		k.GVK = gvk
		if (p.Knows(gvk) || set.Auto) && k.HasShapes() {
			p.followed[gvk] = k.followedPaths(set.config)
		}
		if !p.Knows(gvk) && set.Auto {
			k.Images = t.imagesIn(gvk)
			p.ruled, config = append(p.ruled, k), append(config, k.config(nil)...)
		}
		if !p.Knows(gvk) && set.MergeLists {
			p.lists[gvk] = t.planLists(k)
			p.base.add(doc, k, p.lists[gvk].all)
		}
	}
	var err error
	p.Swagger, err = json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	config = config.then(set.config.withoutOverridden(p.ruled, p.present))
	if len(config) > 0 {
		p.Config, err = config.YAML()
	}
	return p, err
}

// inUse returns k with only the references and images that some object or patch has. A CRD can show hundreds, and
// kustomize's time grows with their square. One that a later step sets is in the output, and so in the next plan.
func (t *Tree) inUse(k Kind) Kind {
	objects := t.writtenFor(k.GVK)
	used := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(at string) bool {
			return !slices.ContainsFunc(objects, func(o *manifest.Object) bool {
				for range manifest.Find[any](o.Object, nil, at) {
					return true
				}
				return false
			})
		})
	}
	k.Images, k.References = used(k.Images), slices.Clone(k.References)
	for i, group := range k.References {
		k.References[i].Paths = used(group.Paths)
	}
	return k
}

// followedPaths returns those at which k's rules, kustomize's or a user's follow a name, and those that hold none.
func (k Kind) followedPaths(users Config) map[string]bool {
	paths := map[string]bool{}
	for _, r := range slices.Concat(k.config(func(bool) bool { return true }), users) {
		if r.section == nameReference && resourceID(k.GVK).IsSelected(&r.Gvk) {
			paths[r.claim(k.GVK).path], paths[r.claim(k.GVK).path+"/name"] = true, true
		}
	}
	for _, template := range k.PodTemplates {
		for _, ref := range kinds.PodReferences {
			paths[template+"/spec/"+ref.Path] = true
		}
	}
	return paths
}

// Same reports whether a build under p is also a build under other.
func (p *Plan) Same(other *Plan) bool {
	return bytes.Equal(p.Swagger, other.Swagger) && bytes.Equal(p.Config, other.Config)
}

func dotted(path string) string { return strings.NewReplacer(`\/`, "/", "/", ".").Replace(path) }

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

// WithoutOverriddenRules returns a user's transformer configuration without the rules that p's own stand in for,
// or nil if there are none.
func (p *Plan) WithoutOverriddenRules(data []byte) ([]byte, error) {
	config, _ := parseConfig(data) // kustomize gets the same error
	if rest := config.withoutOverridden(p.ruled, p.present); len(rest) < len(config) {
		return rest.YAML()
	}
	return nil, nil
}

// Qualified returns the references in o that kustomize cannot be trusted with, because it uses only the name, and
// those that only o's own shape shows, as where its CRD is untyped.
func (p *Plan) Qualified(o *manifest.Object) []kinds.Reference {
	var refs []kinds.Reference
	for _, group := range p.kind(o.GroupVersionKind()).References {
		if group.Qualified {
			refs = append(refs, group.In(o)...)
		}
	}
	if followed := p.followed[o.GroupVersionKind()]; followed != nil {
		except := p.kind(o.GroupVersionKind()).Except
		refs = append(refs, slices.DeleteFunc(kinds.Shaped(o, nil), func(ref kinds.Reference) bool {
			at := manifest.Pattern(ref.Path.Keys()...)
			return followed[at] || within(at, except...)
		})...)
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
