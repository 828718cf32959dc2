package build

import (
	"bytes"
	"fmt"
	"slices"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

func namesSchema(input Input) bool {
	return input.Kustomization != nil && input.Kustomization.OpenAPI["path"] != ""
}

// firstSchema returns the index of the one input whose openapi field stock kustomize heeds, or -1.
func (o *output) firstSchema() int {
	if o.opts.Schema != nil {
		return -1
	}
	return slices.IndexFunc(o.inputs, namesSchema)
}

// ignoredComponents warns of each generated Component whose schema gave way to another.
func (o *output) ignoredComponents(contents map[string][]byte) (warnings []string) {
	first := o.firstSchema()
	if first < 0 {
		return nil
	}
	schemaOf := func(k *kustfile.File) []byte { return contents[relativeTo(k, k.OpenAPI["path"])] }
	used := o.inputs[first].Kustomization
	for _, input := range o.inputs[first+1:] {
		if !namesSchema(input) || schema.GeneratedFormat(input.Data) == 0 || bytes.Equal(schemaOf(input.Kustomization), schemaOf(used)) {
			continue
		}
		warning := fmt.Sprintf("%s: kustomize uses only this schema, and ignores the one in %s; merge them into one Component",
			used.Pos(manifest.Keys("openapi")), input.Kustomization.Dir())
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// schemaAfter returns the kustomization that gives stock kustomize its schema, if k's patches were applied before it was read.
func (o *output) schemaAfter(k *kustfile.File) *kustfile.File {
	first := o.firstSchema()
	if first < 0 {
		return nil
	}
	giver := o.inputs[first].Kustomization
	earlier := map[string]*kustfile.File{}
	for _, input := range o.inputs[:first] {
		if input.Kustomization != nil {
			earlier[input.Kustomization.Dir()] = input.Kustomization
		}
	}
	if earlier[k.Dir()] != k {
		return nil
	}
	for queue := []*kustfile.File{k}; len(queue) > 0; queue = queue[1:] {
		for _, ref := range queue[0].Refs() {
			switch dir := resolve(queue[0], ref.Target); {
			case !ref.Role.MayBeKustomization():
			case ref.IsRemote() || dir == giver.Dir(): // a remote base may be the one that leads to it
				return nil
			case earlier[dir] != nil:
				queue = append(queue, earlier[dir])
				delete(earlier, dir)
			}
		}
	}
	return giver
}
