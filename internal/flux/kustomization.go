package flux

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// kustomizationIn returns the path of a directory's kustomization, or "".
func (a *artifact) kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if a.isFile(path.Join(dir, name)) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// A listing is what Flux puts in the kustomization that it generates for a directory with none.
type listing struct {
	resources []string
	// links would be among them, were they not symbolic links.
	links []string
	gap   string
}

// scan takes YAML files at any depth, and a directory with a kustomization as a whole.
func (l *listing) scan(a *artifact, top, dir string) {
	l.gap = cmp.Or(l.gap, a.gaps[dir])
	for _, name := range a.dirs[dir] {
		name := path.Join(dir, name)
		isYAML := path.Ext(name) == ".yaml" || path.Ext(name) == ".yml"
		switch isDir := a.isDir(name); {
		case isDir && a.kustomizationIn(name) == "":
			l.scan(a, top, name)
		case isDir || isYAML && a.isFile(name):
			below, _ := filepath.Rel(top, name) // both are relative
			l.resources = append(l.resources, "./"+filepath.ToSlash(below))
		case a.files[name].isLink && (isYAML || path.Ext(name) == "") && !a.leavesOut(name, false):
			l.links = append(l.links, name)
		}
	}
}

// rootOf returns the kustomization of a directory as Flux reads or generates it.
func rootOf(files *buildFiles, dir string, generated listing) (*kustfile.File, []diag.Diagnostic, error) {
	names := kustomize.Options{Origin: files.originOf}.Namer()
	name := files.kustomizationIn(dir)
	if name == "" {
		var warnings []diag.Diagnostic
		for _, link := range generated.links {
			warnings = append(warnings, diag.Position{File: names.Name(files.abs(link))}.Warningf("link-not-deployed",
				"Flux leaves symbolic links out of a source, so this is not deployed"))
		}
		abs := files.abs(path.Join(dir, konfig.DefaultKustomizationFileName()))
		return kustfile.Generated(abs, names.Name(files.abs(dir)), generated.resources), warnings, nil
	}
	abs, shown := files.abs(name), names.Name(files.abs(name))
	data, err := files.ReadFile(abs)
	if err != nil {
		return nil, nil, diag.Of(err).At(diag.Position{File: shown})
	}
	if err := kustomize.CheckLimits(shown, data); err != nil {
		return nil, nil, err
	}
	root, err := kustfile.Parse(abs, shown, data)
	if err == nil {
		return root, nil, nil
	}
	root, err = kustfile.ParseLeniently(abs, shown, data)
	if err != nil {
		return nil, nil, nil // the build finds the line
	}
	return root, unknownFields(root), nil
}

// edit changes a kustomization in place, as kustomize-controller does. It does not wrap it in an overlay, so a
// namespace or prefix replaces the file's own. field is where the app's definition has s.
//
//nolint:staticcheck // older API versions have the deprecated kinds of patch
func (s *spec) edit(root *kustfile.File, field manifest.Path, components []int) {
	item := func(list string, i int) manifest.Path { return manifest.Keys(list).Item(i, nil) }
	set := func(key string, to *string, from, value string) {
		if value != "" {
			*to = value
			root.Edits.Add(manifest.Keys(key), field.Key(from))
		}
	}
	appended := func(list string, at, from int) { root.Edits.Add(item(list, at), field.Key(list).Item(from, nil)) }

	// Flux adds this so that a kustomization with no resources is not refused as empty.
	if root.Chunk.Pos.Line > 0 && len(root.Resources) == 0 {
		root.BuildMetadata = []string{types.OriginAnnotations}
	}
	set("namespace", &root.Namespace, "targetNamespace", s.TargetNamespace)
	set("namePrefix", &root.NamePrefix, "namePrefix", s.NamePrefix)
	set("nameSuffix", &root.NameSuffix, "nameSuffix", s.NameSuffix)
	for i, p := range s.Patches {
		appended("patches", len(root.Patches), i)
		root.Patches = append(root.Patches, types.Patch{Patch: p.Patch, Target: p.Target})
	}
	for _, i := range components {
		appended("components", len(root.Components), i)
		root.Components = append(root.Components, s.Components[i])
	}
	for i, p := range s.PatchesStrategicMerge {
		text, _ := json.Marshal(p) // it was decoded from JSON
		appended("patchesStrategicMerge", len(root.PatchesStrategicMerge), i)
		root.PatchesStrategicMerge = append(root.PatchesStrategicMerge, types.PatchStrategicMerge(text))
	}
	for i, p := range s.PatchesJSON6902 {
		text, _ := json.Marshal(p.Patch)
		appended("patchesJson6902", len(root.PatchesJson6902), i)
		root.PatchesJson6902 = append(root.PatchesJson6902, types.Patch{Patch: string(text), Target: &p.Target})
	}
	for i, image := range s.Images {
		at := slices.IndexFunc(root.Images, func(own types.Image) bool { return own.Name == image.Name })
		if at < 0 {
			at, root.Images = len(root.Images), append(root.Images, types.Image{Name: image.Name})
		}
		own := &root.Images[at]
		own.NewName = cmp.Or(image.NewName, own.NewName)
		if image.NewTag != "" || image.Digest != "" {
			own.NewTag, own.Digest = image.NewTag, image.Digest
		}
		appended("images", at, i)
	}
	if len(s.BuildMetadata) > 0 {
		root.BuildMetadata = s.BuildMetadata
		root.Edits.Add(manifest.Keys("buildMetadata"), field.Key("buildMetadata"))
	}
}

// findComponents returns the places in the spec of the components to add to the kustomization, and the fault of
// the first that Flux would fail on.
func (n *node) findComponents() (found []int, first *fault) {
	a := n.source.artifact
	for i, component := range n.spec.Components {
		name, why := path.Join(n.dir, component), "leaves the repository"
		isRelative := !kustfile.IsRemote(component) && !path.IsAbs(component)
		switch {
		case !isRelative:
			why = "is not a relative path"
		case !filepath.IsLocal(name):
		case a.has(name) || a.gapAt(name) != "":
			found = append(found, i)
			continue
		default:
			why, n.Reads = a.whyAbsent(name), append(n.Reads, a.origin(name))
		}
		if !n.spec.IgnoreMissingComponents || !isRelative {
			first = cmp.Or(first, n.def.faultf(inSpec("components").Item(i, nil), "%s %s; a component starts from spec.path",
				mask.URLs(component), why).as(app.MissingPath))
		}
	}
	return found, first
}
