package build

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// An Aim is a patch's target or an images entry. One of Target and Image is set.
type Aim struct {
	In     *Kustomization
	Field  manifest.Path
	Target *types.Selector
	Image  *types.Image
	Missed bool
}

// aims finds out which entries matched. Most leave a sign in the result. One that leaves
// none may have matched an object that was then deleted or changed again, so it is probed.
func (t *Tracer) aims(trace *Trace) []Aim {
	type place struct{ file, field string }
	applied := map[place]bool{}
	for _, o := range trace.Objects {
		for _, layer := range o.Layers {
			if layer.Kind >= MergePatch {
				applied[place{layer.In.Path, layer.Field.String()}] = true
			}
		}
	}
	var aims []Aim
	var images []string
	for _, k := range trace.Kustomizations {
		for _, list := range []string{"patches", "patchesJson6902"} {
			for i, patch := range patchesOf(k.File, list) {
				if aim := (Aim{In: k, Field: manifest.Keys(list).Item(i, nil), Target: patch.Target}); patch.Target != nil {
					aim.Missed = !applied[place{k.Path, aim.Field.String()}] && t.misses(trace.Dir, aim)
					aims = append(aims, aim)
				}
			}
		}
		for i, image := range k.Images {
			if images == nil {
				images = trace.Images()
			}
			aim := Aim{In: k, Field: manifest.Keys("images").Item(i, nil), Image: &image}
			aim.Missed = !slices.ContainsFunc(images, func(built string) bool { return isResultOf(image, built) }) && t.misses(trace.Dir, aim)
			aims = append(aims, aim)
		}
	}
	return aims
}

func patchesOf(file *kustfile.File, list string) []types.Patch {
	if list == "patches" {
		return file.Patches
	}
	return file.PatchesJson6902 //nolint:staticcheck // kustomize still reads it
}

// Images returns the images of the built objects' containers.
func (t *Trace) Images() []string {
	images := []string{}
	var visit func(value any)
	visit = func(value any) {
		for _, item := range manifest.Get[[]any](value) {
			visit(item)
		}
		for key, child := range manifest.Get[manifest.Fields](value) {
			if key != "containers" && key != "initContainers" {
				visit(child)
				continue
			}
			for _, image := range manifest.Find[string](child, nil, "image") {
				images = append(images, image)
			}
		}
	}
	for _, o := range t.Objects {
		visit(o.Object.Object)
	}
	return images
}

// isResultOf reports whether image is what entry would make, in which case it does not matter whether entry made it.
func isResultOf(entry types.Image, image string) bool {
	rest, ok := strings.CutPrefix(image, cmp.Or(entry.NewName, entry.Name))
	return ok && (rest == "" || rest[0] == ':' || rest[0] == '@') && strings.HasSuffix(rest, entry.Digest) &&
		(entry.NewTag == "" || strings.HasPrefix(rest+"@", ":"+entry.NewTag+"@"))
}

// A probe is a build in which one entry is replaced by one whose match cannot be overlooked.
type probe struct{ dir, file, field string }

func (t *Tracer) misses(root string, aim Aim) bool {
	const sign = "kmt-probe"
	// A kustomization acts alike wherever it is included, so it is built alone, and once. A component needs its includer.
	host := aim.In
	for host.isComponent() && host.Parent != nil {
		host = host.Parent
	}
	if host.Parent != nil {
		root = host.Dir()
	}
	missed, _ := t.probes.Get(probe{host.Path, aim.In.Path, aim.Field.String()}, func() (bool, error) {
		opts := t.Options
		opts.Hooks = append(slices.Clone(opts.Hooks), func(file *kustfile.File, _ func(string, []byte)) (bool, error) {
			if file.Path != aim.In.Path {
				return false, nil
			}
			if i := aim.Field[1].Index; aim.Image != nil {
				file.Images[i].NewName = sign
			} else {
				patchesOf(file, aim.Field[0].Key)[i] = types.Patch{Target: aim.Target, Patch: `[{"op":"remove","path":"/` + sign + `"}]`}
			}
			return true, nil
		})
		result, err := t.Run(root, opts)
		return err == nil && !slices.ContainsFunc(result.documents, func(document []byte) bool { return bytes.Contains(document, []byte(sign)) }), nil
	})
	return missed
}
