package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/suggest"
)

// unmatchedImages finds the entries of images that match nothing, and the custom resources that one has missed.
func unmatchedImages(in *checkedInput) {
	images, custom := sync.OnceValue(in.Images), sync.OnceValue(func() map[string][]imageField { return customImages(in) })
	for _, e := range in.Matches {
		image := e.Step.Image
		if image == nil {
			continue
		}
		missed := in.missedBy(e, custom()[image.Name])
		switch {
		case e.Matched:
			for _, f := range missed {
				f.reportAs(diag.Warning, f.path, "the entry of images at %s has not set this; %s", e.Pos(), f.cure())
			}
		case missed != nil:
			in.reportUnmatched(e, "no container has the image %q, but %s has it in %s; %s", image.Name, missed[0].ID(),
				missed[0].path, missed[0].cure())
		default:
			in.reportUnmatched(e, "no container has the image %q%s", image.Name, imageHint(image.Name, images()))
		}
	}
}

// An imageField is one of a custom resource, outside any container.
type imageField struct {
	*checkedObject
	path  manifest.Path
	image string
}

func (f imageField) cure() string {
	return fmt.Sprintf("kustomize does not know that this field is an image; list a file under configurations that holds "+
		"images: [{kind: %s, path: %s}]", f.GetKind(), manifest.Pattern(f.path.Keys()...))
}

// customImages returns them by the name of the image.
func customImages(in *checkedInput) map[string][]imageField {
	fields := map[string][]imageField{}
	for _, o := range in.objects {
		if o.builtin {
			continue
		}
		for _, at := range kinds.Images(o.Object.Object) {
			value, _ := at.Lookup(o.Fields())
			f := imageField{o, at, manifest.Get[string](value)}
			fields[imageName(f.image)] = append(fields[imageName(f.image)], f)
		}
	}
	return fields
}

// missedBy returns those of some fields that an entry would have changed, had kustomize known them.
func (in *checkedInput) missedBy(e provenance.Match, fields []imageField) (missed []imageField) {
	below := sync.OnceValue(func() map[string]bool { return directoriesBelow(e.In, in.Kustomizations) })
	for _, f := range fields {
		// What an overlay writes later is its own choice.
		step := f.Layers()[max(f.Locate(f.path).Layer, 0)].Step
		if wouldChange(e.Step.Image, f.image) && step.Kind != history.Image && step.In != nil &&
			below()[filepath.Dir(step.In.Path)] {
			missed = append(missed, f)
		}
	}
	return missed
}

func wouldChange(entry *types.Image, image string) bool {
	return cmp.Or(entry.NewName, entry.Name) != entry.Name ||
		entry.NewTag != "" && !strings.HasPrefix(image+"@", entry.Name+":"+entry.NewTag+"@") ||
		!strings.HasSuffix(image, cmp.Or(entry.Digest, entry.TagSuffix))
}

// directoriesBelow returns that of a kustomization, and those of the others that it includes, however deeply.
func directoriesBelow(top *kustfile.File, all []*kustfile.File) map[string]bool {
	byDir, below := map[string]*kustfile.File{}, map[string]bool{top.Dir(): true}
	for _, k := range all {
		byDir[k.Dir()] = k
	}
	for open := []*kustfile.File{top}; len(open) > 0; open = open[1:] {
		for _, e := range open[0].Refs() {
			if k := byDir[open[0].Resolve(e.Target)]; k != nil && !below[k.Dir()] {
				below[k.Dir()], open = true, append(open, k)
			}
		}
	}
	return below
}

func imageHint(name string, images []string) string {
	var names []string
	for _, image := range images {
		image = imageName(image)
		if strings.HasSuffix(image, "/"+name) || strings.HasSuffix(name, "/"+image) {
			return fmt.Sprintf(" (did you mean %q?)", image)
		}
		names = append(names, image)
	}
	return cmp.Or(suggest.Hint(name, names), "; correct the name, or remove the entry")
}
