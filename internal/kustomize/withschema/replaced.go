package withschema

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// A listCheck finds the patches that replace a list of a custom resource, where their author expects a merge.
// It uses only the files. kmt check knows what each patch really lost, and reports that in place of these warnings.
type listCheck struct {
	*kustomize.Output
	set  *schema.Set // nil, as plan is, for a stock build
	plan *schema.Plan
}

func (c listCheck) addWarnings() {
	custom := groupCustom(c.Resources.Resources())
	if len(custom) == 0 {
		return
	}
	files := c.Inputs.Index()
	c.Warnings = append(c.Warnings, c.ignoredComponents(files)...)
	for _, k := range c.Inputs.Kustomizations() {
		read := files.Reader(k)
		entries := slices.DeleteFunc(k.AllPatches(read), func(e kustfile.Entry) bool {
			_, data := e.Read(read)
			return !bytes.ContainsAny(data, "[-") // it has no list
		})
		for patch, pos := range mergePatches(entries, read) {
			lists := patch.Lists()
			if len(lists) == 0 {
				continue
			}
			for _, gvk := range kindsPatched(patch, custom) {
				var outer manifest.Path // lists come outermost first, and one warning covers all inside
				for _, list := range lists {
					if why := c.whyReplaced(k, gvk, list); why != "" && (outer == nil || !outer.Covers(list.Path)) {
						outer = list.Path
						c.Warnings = append(c.Warnings, pos().Warningf(diag.ListReplaced,
							"this patch replaces %s of %s whole, because %s",
							strings.Join(outer.Keys(), "."), gvk.GroupKind(), why))
					}
				}
			}
		}
	}
}

func isCustom(r *resource.Resource) bool { return !kinds.IsBuiltin(r.GetGvk().Group) }

// mergePatches yields the strategic-merge patches among some entries, and a way to the line of each. That of an inline
// one takes another parse.
func mergePatches(entries []kustfile.Entry, read kustfile.Reader) iter.Seq2[schema.Patch, func() diag.Position] {
	return func(yield func(schema.Patch, func() diag.Position) bool) {
		for _, e := range entries {
			name, data := e.Read(read)
			for _, patch := range schema.ParsePatches(name, data, e.Selector) {
				pos := e.Pos
				if name != "" {
					pos = func() diag.Position { return patch.Pos }
				}
				if !yield(patch, pos) {
					return
				}
			}
		}
	}
}

// whyReplaced returns "" for a list that k's patches merge, or that nobody would expect them to.
func (c listCheck) whyReplaced(k *kustfile.File, gvk schema.GVK, list schema.PatchedList) string {
	keys := list.Path.Keys()
	if why := c.plan.WhyReplaced(gvk, keys); why != "" {
		return why
	}
	const noSchema = "kustomize has no schema for it; "
	switch last := keys[len(keys)-1]; {
	case last != "containers" && last != "initContainers" || len(list.Path) > len(keys) || !list.HasMappings:
	case c.plan == nil && !c.HasSchema(gvk), c.plan != nil && !c.plan.Knows(gvk, keys):
		return noSchema + c.advice(gvk)
	case c.schemaAfter(k) != nil:
		return noSchema + "it reads " + c.schemaAfter(k).Name +
			" only afterwards, so name that schema or Component in the base"
	}
	return ""
}

// A customKind is the built objects of one kind.
type customKind struct {
	gvk       resid.Gvk
	resources []*resource.Resource
	names     []string
}

func groupCustom(resources []*resource.Resource) (groups []*customKind) {
	byKind := map[resid.Gvk]*customKind{}
	for _, r := range slices.DeleteFunc(resources, func(r *resource.Resource) bool { return !isCustom(r) }) {
		gvk := r.GetGvk()
		if byKind[gvk] == nil {
			byKind[gvk] = &customKind{gvk: gvk}
			groups = append(groups, byKind[gvk])
		}
		byKind[gvk].resources, byKind[gvk].names = append(byKind[gvk].resources, r), append(byKind[gvk].names, r.GetName())
	}
	return groups
}

// kindsPatched returns the custom kinds that a patch applies to.
func kindsPatched(patch schema.Patch, custom []*customKind) (gvks []schema.GVK) {
	if patch.Target == nil {
		return slices.DeleteFunc([]schema.GVK{patch.GroupVersionKind()},
			func(gvk schema.GVK) bool { return kinds.IsBuiltin(gvk.Group) })
	}
	patterns, err := types.NewSelectorRegex(patch.Target)
	if err != nil { // the engine has accepted every target that it used
		return nil
	}
	for _, kind := range custom {
		// With a kind, the name that the target gives may since have changed.
		isPatched := patch.Target.Kind != "" && patterns.MatchGvk(kind.gvk)
		for i := 0; patch.Target.Kind == "" && !isPatched && i < len(kind.names); i++ {
			if patterns.MatchName(kind.names[i]) {
				selected, _ := resmap.NewFactory(nil).FromResource(kind.resources[i]).Select(*patch.Target)
				isPatched = len(selected) > 0
			}
		}
		if isPatched {
			gvks = append(gvks, schema.GVK{Group: kind.gvk.Group, Version: kind.gvk.Version, Kind: kind.gvk.Kind})
		}
	}
	return gvks
}

func (c listCheck) advice(gvk schema.GVK) string {
	const advice = "to merge it, add --schema %s or, for stock kustomize, run: kmt schema merge %s --component DIR"
	known, _ := kinds.Lookup(gvk.GroupKind())
	switch {
	case slices.Contains(known.Versions, gvk.Version) && (c.set == nil || !c.set.Auto):
		return fmt.Sprintf(advice, "auto", c.Names.Clean(c.Dir))
	case c.set != nil:
		return "to merge it, give --schema the kind's CRD or, if that leaves its pods untyped, a " + kinds.RulesKind + " file"
	}
	return fmt.Sprintf(advice, "CRD_FILE", "CRD_FILE")
}
