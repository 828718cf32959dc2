package flux

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/kustomize/diagnose"
	"kmt/internal/kustomize/withschema"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/validate"
)

// A job is all that a build depends on, apart from the content of files.
type job struct {
	artifact *artifact
	dir      string
	listing  listing
	// spec is nil for an entry point that holds apps, and is built as it is.
	spec       *spec
	components []int
	// pos finds a field of the spec, for a message.
	pos func(manifest.Path) diag.Position
}

func (j job) key() string {
	var edits *spec
	if j.spec != nil {
		edits = new(*j.spec)
		edits.SourceRef, edits.PostBuild, edits.Suspend = reference{}, nil, false
	}
	return fingerprint(j.artifact.id, j.dir, j.artifact.kustomizationIn(j.dir), j.listing.resources, j.listing.links,
		edits, j.components)
}

// A build is what kustomize made of a job. Apps share it across passes, clusters and sides, so it never changes.
type build struct {
	result   *kustomize.Result
	objects  []*manifest.Object
	warnings []diag.Diagnostic
	err      error
	gap      string
	reads    []string
	// texts is all that a failed build might have read.
	texts []string
	// isPlaced says that a message has a line of one app's definition, and so does not hold for another.
	isPlaced bool
	outputs  memo.Map[string, *output]
}

// build returns the result of a job, and does it only if no other app or side has.
func (s *side) build(j job) *build {
	key, isOwn := j.key(), false
	b, _ := s.builds.Get(key, func() (*build, error) {
		if s.other != nil {
			// A host that this side may not contact makes no difference: the other side has read the same files.
			if b, found := s.other.builds.Peek(key); found && !b.isPlaced && !s.checkout.ChangedBelow(b.reads...) {
				return b, nil
			}
		}
		isOwn = true
		return s.run(j), nil
	})
	if b.isPlaced && !isOwn {
		return s.run(j)
	}
	return b
}

func (s *side) run(j job) *build {
	b, files := &build{}, newBuildFiles(j.artifact)
	defer func() { b.reads, b.gap = slices.Sorted(maps.Keys(files.reads)), files.gap }()
	root, warnings, err := rootOf(files, j.dir, j.listing)
	if err != nil {
		b.err = err
		return b
	}
	opts := kustomize.Options{
		LoadAnywhere: true, KeepSchema: true, History: true, Engine: s.Engine, FS: files, Origin: files.originOf, Root: root,
		Fetcher: s.fetcher(),
	}
	if root != nil && j.spec != nil {
		j.spec.edit(root, inSpec(), j.components)
		root.Edits.Pos = func(field manifest.Path) diag.Position {
			b.isPlaced = true
			return j.pos(field)
		}
		if root.SortOptions == nil {
			opts.Reorder = krusty.ReorderOptionNone
		}
	}
	b.result, err = withschema.Build(s.ctx, s.Builder, j.artifact.abs(j.dir), opts, nil)
	if err == nil {
		b.result.Pos = diag.Position{File: s.checkout.Show(j.artifact.origin(j.dir))}
		b.warnings = slices.Concat(warnings, b.result.Warnings)
		b.objects, err = b.result.Objects()
	}
	if err != nil {
		b.explain(err, files, root)
	}
	return b
}

// explain words a failure. It also looks at all that the build names and never came to, since a change to any of that
// reaches the app.
func (b *build) explain(err error, files *buildFiles, root *kustfile.File) {
	var absent error
	names, seen := kustomize.Options{Origin: files.originOf}.Namer(), map[string]bool{}
	var visit func(k *kustfile.File)
	visit = func(k *kustfile.File) {
		for _, ref := range k.Refs() {
			abs := k.Join(ref.Target)
			name, err := files.find(abs)
			if ref.IsRemote() || seen[abs] {
				continue
			}
			seen[abs] = true
			if err != nil && absent == nil {
				absent = files.absence(k, ref, name, err)
			}
			if own := files.kustomizationIn(name); err == nil && own != "" {
				abs = files.abs(own)
			}
			data, _ := files.ReadFile(abs) // the build reports what it came to
			b.texts = append(b.texts, string(data))
			if !kustfile.IsKustomization(abs) || kustomize.CheckLimits("", data) != nil {
				continue
			}
			if next, err := kustfile.ParseLeniently(abs, names.Name(abs), data); err == nil {
				visit(next)
			}
		}
	}
	if root != nil {
		visit(root)
	}
	if _, isEngines := errors.AsType[*kustomize.Failure](err); isEngines && absent != nil {
		b.err = absent
		return
	}
	d := diag.Of(diagnose.Explain(err))
	if d.Code == diag.NeedsFlag {
		first, _, _ := strings.Cut(d.Message, ":")
		d.Code, d.Message = "", first+": Flux runs neither helm nor plugins in a build"
	}
	d.Message = mask.Tokens(d.Message)
	b.err = d
}

// absence explains a path that is on disk, or may be, and that Flux cannot read. It returns nil for any other.
func (f *buildFiles) absence(k *kustfile.File, ref kustfile.Entry, name string, err error) error {
	why := "leaves the repository, and Flux reads nothing outside its source"
	if !errors.Is(err, errOutside) {
		why = f.whyAbsent(name)
	} else if f.origins["."] != f.root {
		why = "leaves the artifact, and Flux reads nothing outside its source"
	}
	// A value that is taken for a file name may be a Secret's. The engine's own failure has safer words for that.
	if why == doesNotExist && f.originOf(k.Join(ref.Target)) == k.Join(ref.Target) || ref.Role == kustfile.SecretData &&
		!mask.IsFileName(filepath.Base(ref.Target)) {
		return nil
	}
	return ref.Pos().Errorf("%s: %s %s", ref.Field[0].Key, manifest.FirstWord(ref.Target), why)
}

// unknownFields warns of what Flux drops from the kustomization that it edits, and kustomize would refuse.
func unknownFields(root *kustfile.File) (warnings []diag.Diagnostic) {
	document, _ := root.Chunk.Decode() // it has parsed once
	for _, fault := range validate.Shape[types.Kustomization](document) {
		if fault.Code == validate.UnknownField {
			warnings = append(warnings, root.Pos(fault.Path).Warningf(fault.Code, "%s: Flux ignores this %s",
				fault.Path, fault.Message))
		}
	}
	return warnings
}

// inputs gives the content of the files that some builds read, by their names in positions.
func inputs(nodes []*node) func(name string) []byte {
	byName := sync.OnceValue(func() map[string][]byte {
		byName := map[string][]byte{}
		for _, n := range nodes {
			for i := 0; n.output != nil && i < len(n.build.result.Inputs); i++ {
				byName[n.build.result.Inputs[i].Name] = n.build.result.Inputs[i].Data
			}
		}
		return byName
	})
	return func(name string) []byte { return byName()[name] }
}
