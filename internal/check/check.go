// Package check finds what the API server would refuse, and likely kustomize mistakes.
// It needs no cluster, and points to the line that is the cause.
package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kmt/internal/app"
	"kmt/internal/catalog"
	"kmt/internal/diag"
	"kmt/internal/input"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/provenance"
	"kmt/internal/repo"
	"kmt/internal/source"
	"kmt/internal/target"
)

// Options say what to check against.
type Options struct {
	// KubeMinor is the N of the cluster's release, 1.N.
	KubeMinor int
	Skip      []string // rules
	// CRDs are definitions from outside the input.
	CRDs []*manifest.Object
	// CRDPaths are where those were read, so that New can read them at the base revision too.
	CRDPaths []string
	// LiveCRDs are those of a cluster. They yield to any in the input, which is yet to be applied.
	LiveCRDs []*manifest.Object
	// Catalog says where the JSON Schemas are, for the kinds that have no CRD.
	Catalog  catalog.Options
	Log      *diag.Log
	Progress target.Progress
}

// Inputs are what to check.
type Inputs struct {
	Targets []target.Target
	// Files are plain manifests, which Loader reads.
	Files  []input.Source
	Loader *input.Loader
	// NeedsObjects makes an empty target an error. Among the overlays of a repository, one is only a placeholder.
	NeedsObjects bool
	// Skipped are the changed files that no target reads.
	Skipped []diag.Skipped
	Notes   []diag.Diagnostic
	// Bystanders are the other targets of the repository. They are rendered only where they could clear a finding,
	// or have a CRD.
	Bystanders []target.Target
	// File returns what any app has read, for the comments that silence a finding. It may be nil.
	File func(name string) []byte

	// review is nil unless there is a base revision.
	review *repo.Checkout
	// tree has the files that the targets do not read. It is nil for those on disk.
	tree     *repo.Tree
	deployed []*app.Cluster
	// keepsIDs is for a run whose findings are matched with those of another.
	keepsIDs bool
	fetchers source.Sides
}

// Selected returns the inputs for the targets of a repository.
func Selected(loader *input.Loader, s *target.Selection) Inputs {
	in := Inputs{
		Targets: s.Current(), Loader: loader, Skipped: s.Unread, Notes: s.Assumptions(), Bystanders: s.Bystanders(),
		File: s.Deployed.File, fetchers: s.Fetchers, deployed: s.Deployed.Clusters,
	}
	if s.Old != nil {
		in.review = s.Checkout
	}
	return in
}

// Named returns the inputs for the paths on a command line.
func Named(loader *input.Loader, sources []input.Source) Inputs {
	in, opts := Inputs{Loader: loader, NeedsObjects: len(sources) == 1}, target.ForScan(loader.Build)
	in.fetchers = source.Sides{Old: loader.Build.Fetcher, New: loader.Build.Fetcher}
	for _, source := range sources {
		if source.IsBuilt() {
			in.Targets = append(in.Targets, target.Overlay(source.Path, opts))
		} else {
			in.Files = append(in.Files, source)
		}
	}
	return in
}

// Run checks each input. One that cannot be read or built does not stop the others.
func Run(ctx context.Context, inputs Inputs, opts Options) (*Report, error) {
	c, err := run(ctx, inputs, opts)
	if err != nil {
		return nil, err
	}
	return c.finish(inputs), nil
}

func run(ctx context.Context, inputs Inputs, opts Options) (*checker, error) {
	c := &checker{
		Options: opts, given: definitionsIn(opts.CRDs), file: inputs.File, read: map[string]bool{}, matched: map[cause]bool{},
		known: inputs.Loader.Build.Schema.Table(), tree: cmp.Or(inputs.tree, &repo.Tree{}),
		deployed: inputs.deployed,
	}
	for _, sources := range groupFiles(inputs.Files) {
		in, err := parallel.Try(func() (*checkedInput, error) { return c.checkFiles(ctx, inputs.Loader, sources), nil })
		c.add(sources[0].String(), in, err)
	}
	builder := kustomize.NewBuilder(len(inputs.Targets))
	err := target.Each(ctx, inputs.Targets, opts.Progress, func(t target.Target) (*checkedInput, error) {
		trace, err := t.Trace(ctx, builder)
		if t.App != nil {
			return c.checkApp(t.App, trace, err)
		} else if err != nil {
			return nil, err
		}
		if len(trace.Objects) == 0 && inputs.NeedsObjects {
			return nil, fmt.Errorf("%s holds no objects", t.Pos)
		}
		return c.check(t.Pos.File, nil, trace), nil
	}, func(t target.Target, in *checkedInput, err error) error {
		name := t.Pos.File
		if t.App != nil {
			name = t.Name
		}
		if err != nil {
			c.failures = append(c.failures, Failure{Input: name, Target: t.Name, Err: err})
		}
		if in != nil {
			in.name = t.Name
		}
		if in != nil && inputs.keepsIDs {
			in.noteIDs()
		}
		c.add(name, in, nil)
		return nil
	})
	if err != nil {
		return nil, err
	}

	c.isLenient = len(inputs.Bystanders) > 0 ||
		slices.ContainsFunc(c.inputs, func(in *checkedInput) bool { return !in.isLoose })
	if err := c.checkWaiting(ctx, builder, inputs); err != nil {
		return nil, err
	}
	if err := c.consult(ctx, builder, inputs.Bystanders); err != nil {
		return nil, err
	}
	return c, ctx.Err()
}

func (c *checker) finish(inputs Inputs) *Report {
	report := c.report()
	report.Notes = slices.Concat(inputs.Notes, c.notes)
	report.Skipped, report.Warnings = slices.Concat(inputs.Loader.Skipped, inputs.Skipped), c.Log.Flush()
	return report
}

// A checker holds what all the inputs of a run share.
type checker struct {
	Options
	given    definitions
	known    kinds.Table
	inputs   []*checkedInput
	failures []Failure
	notes    []diag.Diagnostic
	// isLenient keeps the changed manifests that no target reads from failing the run, since --all does not check them.
	// Where there are no targets at all, --all fails in any case.
	isLenient bool
	clusters  memo.Map[destination, definitions]
	file      func(name string) []byte
	tree      *repo.Tree
	deployed  []*app.Cluster
	// read are the files that any input has read, and matched the entries that have matched in any.
	read    map[string]bool
	matched map[cause]bool
}

func (c *checker) add(name string, in *checkedInput, err error) {
	if err != nil {
		c.failures = append(c.failures, Failure{Input: name, Err: err})
	}
	if in != nil {
		c.inputs = append(c.inputs, in)
		c.witness(in)
		// The rule list-replaced shows what such a patch has really lost, if anything.
		c.Log.Add(slices.DeleteFunc(in.Warnings, func(d diag.Diagnostic) bool {
			return d.Code == diag.ListReplaced && in.Fallback == ""
		})...)
		// The rest would keep every object in memory.
		in.Trace = &provenance.Trace{Files: in.Files, Fallback: in.Fallback}
	}
}

// groupFiles gathers the sources that are applied together, and so may not define one object twice:
// all those given with -f, as for kubectl, and the files of one directory.
func groupFiles(sources []input.Source) (groups [][]input.Source) {
	places := map[input.Source]int{}
	for _, source := range sources {
		key := input.Source{Mode: source.Mode}
		if source.Mode != input.Files {
			key.Path, _ = filepath.Abs(source.Path)
			if manifest.HasExtension(source.Path) {
				key.Path = filepath.Dir(key.Path)
			}
		}
		if _, seen := places[key]; !seen {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], source)
	}
	return groups
}

func (c *checker) checkFiles(ctx context.Context, loader *input.Loader, sources []input.Source) *checkedInput {
	trace, seen := &provenance.Trace{Files: map[string][]byte{}}, map[string]bool{}
	for _, source := range sources {
		found := false
		err := loader.Each(ctx, source, func(name string, data []byte) error {
			abs, _ := filepath.Abs(name)
			if seen[abs] { // a file that is named twice does not clash with itself
				found = true
				return nil
			}
			seen[abs] = true
			docs, err := manifest.Parse(name, data)
			if err != nil && kustfile.IsKustomization(name) {
				err = diag.Position{File: name}.Errorf(
					"this is a kustomization, not a manifest; name its directory to check its build")
			}
			c.add(name, nil, err)
			found = found || err != nil || len(manifest.Objects(docs)) > 0
			trace.AddFile(name, data, docs)
			return nil
		})
		if err == nil && !found {
			err = fmt.Errorf("%s holds no objects", source)
			if info, _ := os.Stat(source.Path); info != nil && info.IsDir() && !loader.Recursive {
				err = fmt.Errorf("%w; pass --all for the overlays below it, or -R for the files", err)
			}
		}
		c.add(source.String(), nil, err)
	}
	return c.check("", nil, trace)
}
