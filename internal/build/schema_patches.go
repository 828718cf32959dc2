package build

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/schema"
)

// A listKnown reports whether the build had a schema for the list that keys lead to.
type listKnown func(gvk schema.GVK, keys []string) bool

func hasSchema(gvk schema.GVK, _ []string) bool {
	return openapi.SchemaForResourceType(typeMeta(gvk)) != nil
}

// replacedContainers warns of each patch that set the containers of a custom resource with no schema for them,
// and of each Component that was to prevent that and cannot.
func (o *output) replacedContainers(known listKnown) []string {
	if !slices.ContainsFunc(o.resources.Resources(), func(r *resource.Resource) bool { return !kinds.IsBuiltin(r.GetGvk().Group) }) {
		return nil
	}
	contents := map[string][]byte{}
	for _, input := range o.inputs {
		contents[input.Path] = input.Data
	}
	warnings := o.ignoredComponents(contents)
	for _, input := range o.inputs {
		if input.Kustomization == nil {
			continue
		}
		late := sync.OnceValue(func() *kustfile.File { return o.schemaAfter(input.Kustomization) })
		for _, patch := range mergePatches(input.Kustomization, func(target string) (string, []byte) {
			path := relativeTo(input.Kustomization, target)
			return Shorten(path), contents[path]
		}) {
			for _, keys := range patch.ContainerLists() {
				for _, gvk := range o.kindsPatched(patch) {
					remedy := o.remedy(gvk)
					switch {
					case kinds.IsBuiltin(gvk.Group):
						continue
					case !known(gvk, keys):
					case late() != nil:
						remedy = fmt.Sprintf("it reads %s only afterwards, so name that schema or Component in the base", late().Path)
					default:
						continue
					}
					warning := fmt.Sprintf("%s: this patch replaces %s whole, because kustomize has no schema for it in %s; %s",
						patch.Pos, strings.Join(keys, "."), gvk.GroupKind(), remedy)
					if !slices.Contains(warnings, warning) {
						warnings = append(warnings, warning)
					}
				}
			}
		}
	}
	return warnings
}

func (o *output) kindsPatched(patch schema.Patch) []schema.GVK {
	if patch.Target == nil {
		return []schema.GVK{patch.GroupVersionKind()}
	}
	selector := *patch.Target
	if selector.Kind != "" { // the name that it gives may since have changed
		selector = types.Selector{ResId: resid.ResId{Gvk: selector.Gvk}}
	}
	selected, _ := o.resources.Select(selector) // the engine has accepted it
	var gvks []schema.GVK
	for _, r := range selected {
		id := r.GetGvk()
		if gvk := (schema.GVK{Group: id.Group, Version: id.Version, Kind: id.Kind}); !slices.Contains(gvks, gvk) {
			gvks = append(gvks, gvk)
		}
	}
	return gvks
}

func (o *output) remedy(gvk schema.GVK) string {
	if known, _ := kinds.Lookup(gvk.GroupKind()); slices.Contains(known.Versions, gvk.Version) && (o.opts.Schema == nil || !o.opts.Schema.Auto) {
		return fmt.Sprintf("to merge it, add --schema auto or, for stock kustomize, run: kmt schema merge %s --component DIR", o.dir)
	}
	if o.opts.Schema != nil {
		return fmt.Sprintf("to merge it, give --schema the kind's CRD or, if that leaves its pods untyped, a %s file", kinds.RulesKind)
	}
	return "to merge it, add --schema CRD_FILE or, for stock kustomize, run: kmt schema merge CRD_FILE --component DIR"
}
