package withschema

import (
	"slices"

	"sigs.k8s.io/kustomize/api/resource"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/kustomize"
	"kmt/internal/listmerge"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/provenance"
	"kmt/internal/schema"
)

// A listCheck warns of the patches that replace a list of a custom resource and lose something.
type listCheck struct {
	*kustomize.Output
	set  *schema.Set // nil, as plan is, for a stock build
	plan *schema.Plan
	// verdicts say which keys hold in all the objects of a kind.
	verdicts *memo.Map[string, bool]
}

// addWarnings also gives each of the build's losses its cure, for kmt check.
func (c listCheck) addWarnings() {
	resources := c.Resources.Resources()
	if !slices.ContainsFunc(resources, isCustom) {
		return
	}
	c.Warnings, c.verdicts = append(c.Warnings, c.ignoredComponents()...), &memo.Map[string, bool]{}
	if c.Fallback != "" {
		c.warnWithoutPipeline()
	}
	for i, loss := range provenance.Losses(c.Record) {
		if r := resources[loss.Object]; isCustom(r) {
			c.Losses[i].Cure = c.cure(gvkOf(r), c.Inputs.Find(loss.Step.In.Path).Kustomization, loss.List)
			c.warn(loss.Pos, r.GetKind()+"/"+loss.Name, loss.List, c.Losses[i].Cure)
		}
	}
}

func (c listCheck) warn(pos diag.Position, object string, loss listmerge.Loss, cure string) {
	c.warnf(pos, "%s: %s: %s", object, loss.Path, loss.Sentence(cure))
}

func (c listCheck) warnf(pos diag.Position, format string, args ...any) {
	i := slices.IndexFunc(c.Inputs, func(in kustomize.Input) bool { return in.Name == pos.File })
	if i >= 0 && diag.SilencerOf(manifest.Whole(pos.File, c.Inputs[i].Data).Text).Silences(pos, diag.ListReplaced) {
		return
	}
	c.Warnings = append(c.Warnings, pos.Warningf(diag.ListReplaced, format, args...))
}

func isCustom(r *resource.Resource) bool { return !kinds.IsBuiltin(r.GetGvk().Group) }

func gvkOf(r *resource.Resource) schema.GVK {
	gvk := r.GetGvk()
	return schema.GVK{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}
}
