package withschema

import (
	"slices"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/listmerge"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// warnWithoutPipeline is for a build that krusty did, which shows no step. It tries each patch on the objects as their
// files have them.
func (c listCheck) warnWithoutPipeline() {
	if c.set != nil && c.set.MergeLists {
		c.Warnings = append(c.Warnings, diag.Position{File: c.Dir}.Warningf(diag.Schema, "krusty built this, because of %s, "+
			"so --merge-lists cannot keep the order of a list: a patch's items come first", c.Fallback))
	}
	files, factory := c.Inputs.Index(), resmap.NewFactory(provider.NewDepProvider().GetResourceFactory())
	var written []*resource.Resource
	for _, k := range c.Inputs.Kustomizations() {
		for _, e := range k.Entries() {
			if e.Role == kustfile.Resource {
				_, data := e.Read(files.Reader(k))
				objects, _ := factory.RF().SliceFromBytes(data) // the build has read it
				written = append(written, slices.DeleteFunc(objects, func(r *resource.Resource) bool { return !isCustom(r) })...)
			}
		}
	}
	for _, k := range c.Inputs.Kustomizations() {
		for patch, pos := range mergePatches(k.AllPatches(files.Reader(k)), files.Reader(k)) {
			targets := patched(factory, written, patch)
			for _, r := range targets {
				for _, loss := range try(factory, r, patch) {
					c.warn(pos(), r.GetKind()+"/"+r.GetName(), loss, c.cure(gvkOf(r), k, loss))
				}
			}
			if targets == nil {
				c.warnOfUnseen(pos, patch)
			}
		}
	}
}

// patched returns the resources that a patch selects.
func patched(factory *resmap.Factory, all []*resource.Resource, patch schema.Patch) (targets []*resource.Resource) {
	for _, r := range all {
		isTarget := gvkOf(r) == patch.GroupVersionKind() && r.GetName() == patch.GetName()
		if patch.Target != nil {
			selected, _ := factory.FromResource(r).Select(*patch.Target) // the engine has accepted the target
			isTarget = len(selected) > 0
		}
		if isTarget {
			targets = append(targets, r)
		}
	}
	return targets
}

// try returns what a patch loses from a copy of r.
func try(factory *resmap.Factory, r *resource.Resource, patch schema.Patch) (losses []listmerge.Loss) {
	node, err := yaml.FromMap(patch.Object.Object)
	if err != nil {
		return nil
	}
	r = r.DeepCopy()
	watch := listmerge.Before(r.YNode(), node.YNode())
	targets := resource.MakeIdSet([]*resource.Resource{r})
	err = factory.FromResource(r).ApplySmPatch(targets, &resource.Resource{RNode: *node})
	if err != nil || r.IsNilOrEmpty() {
		return nil
	}
	for _, loss := range watch.Losses(r.YNode()) {
		if loss, remains := loss.In(r.YNode()); remains {
			losses = append(losses, loss)
		}
	}
	return losses
}

// warnOfUnseen is for a patch to an object that no file has under that name, such as one from a chart or a plugin.
func (c listCheck) warnOfUnseen(pos func() diag.Position, patch schema.Patch) {
	selector, err := types.NewSelectorRegex(patch.Selector())
	resources := c.Resources.Resources()
	i := slices.IndexFunc(resources, func(r *resource.Resource) bool {
		return err == nil && patch.Selector().Kind != "" && isCustom(r) && selector.MatchGvk(r.GetGvk())
	})
	if i < 0 || c.HasSchema(gvkOf(resources[i])) {
		return
	}
	manifest.Walk(patch.Object.Object, nil, func(at manifest.Path, value any) bool {
		items := manifest.Get[[]any](value)
		if len(items) > 0 && manifest.Get[manifest.Fields](items[0]) != nil {
			c.warnf(pos(), "%s: %s: the patch replaces this list whole; krusty built this, because of %s, so kmt cannot "+
				"tell what that loses", resources[i].GetKind(), at, c.Fallback)
		}
		return items == nil && manifest.Get[string](value, "$patch") == ""
	})
}
