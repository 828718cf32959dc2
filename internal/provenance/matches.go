package provenance

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/target"
)

// A MatchEntry is a patch's target or an images entry. One of Target and Image is set.
type MatchEntry struct {
	In      *Kustomization
	Field   manifest.Path
	Target  *types.Selector
	Image   *types.Image
	Matched bool
}

// matches finds out which entries matched. Most leave a sign in the result. One that leaves
// none may have matched an object that was then deleted or changed again, so it is probed.
func (tr *Tracer) matches(ctx context.Context, t target.Target, trace *Trace) (entries []MatchEntry) {
	type place struct{ file, field string }
	applied := map[place]bool{}
	for _, o := range trace.Objects {
		for _, layer := range o.Layers {
			if layer.Kind >= MergePatch {
				applied[place{layer.In.Path, layer.Field.String()}] = true
			}
		}
	}
	add := func(e MatchEntry, leftSign bool) {
		e.Matched = leftSign || tr.probe(ctx, t, e)
		entries = append(entries, e)
	}
	images := sync.OnceValue(trace.Images)
	for _, k := range trace.Kustomizations {
		for _, patch := range k.PatchEntries() {
			if patch.Selector != nil {
				add(MatchEntry{In: k, Field: patch.Field, Target: patch.Selector}, applied[place{k.Path, patch.Field.String()}])
			}
		}
		for i, image := range k.Images {
			made := func(built string) bool { return isResultOf(image, built) }
			add(MatchEntry{In: k, Field: manifest.Keys("images").Item(i, nil), Image: &image},
				slices.ContainsFunc(images(), made))
		}
	}
	return entries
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
		visit(o.Fields())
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

// probe reports whether an entry matches anything.
func (tr *Tracer) probe(ctx context.Context, t target.Target, e MatchEntry) bool {
	const sign = "kmt-probe"
	// A kustomization does the same wherever it is included, so it is built alone, and once.
	// A Component needs its includer.
	host := e.In
	for host.isComponent() && host.Parent != nil {
		host = host.Parent
	}
	if host.Parent != nil {
		t.Dir = host.Dir()
	}
	t.Hooks = append(slices.Clone(t.Hooks), func(file *kustfile.File, _ func(string, []byte)) (bool, error) {
		failing := types.Patch{Target: e.Target, Patch: `[{"op":"remove","path":"/` + sign + `"}]`}
		switch i := e.Field[1].Index; {
		case file.Path != e.In.Path:
			return false, nil
		case e.Image != nil:
			file.Images[i].NewName = sign
		case e.Field[0].Key == "patches":
			file.Patches[i] = failing
		default:
			file.PatchesJson6902[i] = failing //nolint:staticcheck // kustomize still reads it
		}
		return true, nil
	})
	matched, _ := tr.probes.Get(probe{host.Path, e.In.Path, e.Field.String()}, func() (bool, error) {
		result, err := t.Render(ctx, tr.builder)
		return err != nil || bytes.Contains(bytes.Join(result.Documents, nil), []byte(sign)), nil
	})
	return matched
}
