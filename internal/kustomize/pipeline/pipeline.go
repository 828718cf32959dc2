// Package pipeline builds a kustomization in linear time, with the bytes that krusty gives.
//
// It runs kustomize's own generators, transformers and filters in krusty's order, but shows each only the
// objects that it can affect. Its errors are not for users: after any, the caller asks krusty for the verdict.
package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/history"
	"kmt/internal/kustfile"
)

// Files is the file system of one build.
type Files interface {
	filesys.FileSystem
	// Decode parses the kustomization that was just read. The result may be shared, and is not changed.
	Decode(data []byte) (*types.Kustomization, error)
	// Checkpoint returns a function that forgets the reads made since.
	Checkpoint() (restore func())
	// MayWait reports whether the build holds no lock that another build could need.
	MayWait() bool

	// Download returns a remote file.
	Download(url string) ([]byte, error)
	// Clone returns the directory of a remote base's repository. It is the same for every build.
	Clone(kustfile.Remote) (dir string, _ error)
	// PullChart puts a chart where the kustomization in dir looks for it.
	PullChart(dir string, chart kustfile.Chart) error
}

// Options are those of krusty, and the pipeline's own.
type Options struct {
	LoadAnywhere   bool
	ManagedByLabel bool
	// Reorder says that --reorder was given, and KeepOrder that its value is none.
	Reorder, KeepOrder bool
	Plugins            *types.PluginConfig

	History bool
	// Cache may be shared by builds that do not change kyaml's schema. Schema names the one that they run under.
	Cache  *Cache
	Schema string
	// Warn gets what krusty would log.
	Warn func(message string)
	// Lists, if set, gets what patches did to them.
	Lists *Lists
	// ListRule may be nil. It is the same for all builds under one Schema.
	ListRule ListRule
}

// An Unsupported error says that a tree uses something that is left to krusty.
type Unsupported struct{ What string }

func (e Unsupported) Error() string { return e.What }

// errRefused stands for any error that krusty words itself.
var errRefused = errors.New("kustomize refuses this")

// A build is the state of one run.
type build struct {
	Options
	files     Files
	factory   *resmap.Factory
	validator ifc.Validator

	// metadata is the root's buildMetadata, and metadataStep the step that writes it.
	metadata     []string
	metadataStep *history.Step
	// schemas counts the openapi fields so far. Each may change which kinds are cluster-scoped.
	schemas int
	// charts and loaders count those made so far.
	charts, loaders int
	reads           []read
	history         history.Build
}

// Build builds dir, a directory or a git URL. The history is nil unless it was asked for.
func Build(files Files, dir string, opts Options) (resmap.ResMap, *history.Build, error) {
	deps := provider.NewDepProvider()
	b := &build{
		Options: opts, files: files,
		factory: resmap.NewFactory(deps.GetResourceFactory()), validator: deps.GetFieldValidator(),
	}
	loader, err := b.rootLoader(dir)
	if err != nil {
		return nil, nil, err
	}
	root, err := b.open(loader, nil)
	if err != nil {
		return nil, nil, err
	}
	b.metadata, b.metadataStep = root.k.BuildMetadata, b.step(history.Metadata, root.entry("buildMetadata"))
	if len(b.metadata) > 0 {
		root.origin = &resource.Origin{}
	}
	all := b.newAccumulation()
	if err := root.accumulate(all); err != nil {
		return nil, nil, err
	}
	objects, err := root.finish(all)
	if err != nil {
		return nil, nil, err
	}
	if b.Lists != nil {
		*b.Lists = listsOf(objects)
	}
	if !b.History {
		return resMapOf(objects), nil, nil
	}
	for _, o := range objects {
		b.history.Objects = append(b.history.Objects, o.versions)
	}
	return resMapOf(objects), new(b.history), nil
}

// step returns a step to record objects under, or nil if no history is kept.
func (b *build) step(kind history.Kind, entry history.Entry) *history.Step {
	if !b.History {
		return nil
	}
	return &history.Step{Kind: kind, Entry: entry}
}

// textStep is step for the nth document of a file or, if that is nil, of the entry's own text.
func (b *build) textStep(kind history.Kind, entry history.Entry, file *history.File, n int) *history.Step {
	step := b.step(kind, entry)
	if step != nil {
		step.File, step.Document = file, n
	}
	return step
}

func (b *build) keeps(option string) bool { return slices.Contains(b.metadata, option) }

func unsupportedf(format string, args ...any) error { return Unsupported{fmt.Sprintf(format, args...)} }
