package withschema

import (
	"fmt"
	"slices"
	"strings"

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
	if !slices.ContainsFunc(c.Resources.Resources(), isCustom) {
		return
	}
	files := c.Inputs.Index()
	c.Warnings = append(c.Warnings, c.ignoredComponents(files)...)
	for _, k := range c.Inputs.Kustomizations() {
		for _, patch := range mergePatches(k, files.Reader(k)) {
			lists := patch.Lists()
			if len(lists) == 0 {
				continue
			}
			for _, gvk := range c.kindsPatched(patch) {
				var outer manifest.Path // lists come outermost first, and one warning covers all inside
				for _, list := range lists {
					if why := c.whyReplaced(k, gvk, list); why != "" && (outer == nil || !outer.Covers(list.Path)) {
						outer = list.Path
						c.Warnings = append(c.Warnings, patch.Pos.Warningf(diag.ListReplaced,
							"this patch replaces %s of %s whole, because %s",
							strings.Join(outer.Keys(), "."), gvk.GroupKind(), why))
					}
				}
			}
		}
	}
}

func isCustom(r *resource.Resource) bool { return !kinds.IsBuiltin(r.GetGvk().Group) }

// mergePatches returns a kustomization's strategic-merge patches, those of its builtin transformers too.
func mergePatches(file *kustfile.File, read kustfile.Reader) (patches []schema.Patch) {
	for _, e := range file.AllPatches(read) {
		name, data := e.Read(read)
		for _, patch := range schema.ParsePatches(name, data, e.Selector) {
			if name == "" {
				patch.Pos = e.Pos()
			}
			patches = append(patches, patch)
		}
	}
	return patches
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

// kindsPatched returns the custom kinds that a patch applies to.
func (c listCheck) kindsPatched(patch schema.Patch) []schema.GVK {
	gvks := []schema.GVK{patch.GroupVersionKind()}
	if patch.Target != nil {
		selector := *patch.Target
		if selector.Kind != "" { // the name that it gives may since have changed
			selector = types.Selector{ResId: resid.ResId{Gvk: selector.Gvk}}
		}
		selected, _ := c.Resources.Select(selector) // the engine has accepted it
		gvks = nil
		for _, r := range selected {
			id := r.GetGvk()
			if gvk := (schema.GVK{Group: id.Group, Version: id.Version, Kind: id.Kind}); !slices.Contains(gvks, gvk) {
				gvks = append(gvks, gvk)
			}
		}
	}
	return slices.DeleteFunc(gvks, func(gvk schema.GVK) bool { return kinds.IsBuiltin(gvk.Group) })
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
