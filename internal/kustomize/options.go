package kustomize

import (
	"cmp"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize/pipeline"
	"kmt/internal/source"
)

// Options are kustomize build's flags, and kmt's own ways into a build. The zero value is kustomize's default.
type Options struct {
	LoadAnywhere   bool // --load-restrictor LoadRestrictionsNone
	Reorder        krusty.ReorderOption
	ManagedByLabel bool
	Helm           types.HelmConfig
	Plugins        bool
	Functions      types.FnPluginLoadingOptions

	Engine EngineChoice
	// History records each step that changed an object.
	History bool
	// Split also lays the result out a file to an object, as kustomize build -o DIRECTORY does.
	Split bool
	// FS replaces the disk. Helm and plugins bypass it.
	FS filesys.FileSystem
	// CopiedTo is set if the files are a copy, below this directory. Messages then name the originals.
	CopiedTo string
	// Origin, if set, returns the file on disk that a path of FS stands for. Messages then name that.
	Origin func(path string) string
	// Root, if set, takes the place of the kustomization in the directory that is built.
	Root *kustfile.File
	// KeepSchema makes an openapi field add to the builtin schema, as it does under Flux, and not displace it.
	KeepSchema bool
	// ListRule has the pipeline watch over the lists that merge. krusty cannot.
	ListRule pipeline.ListRule
	// Fetcher downloads what kustomizations name. With none, any host is contacted, and nothing is cached.
	Fetcher *source.Fetcher
	// Hooks see each kustomization before the engine does, in order.
	Hooks []Hook
}

// An EngineChoice is a value of --engine.
type EngineChoice string

// Auto, as the zero value does, leaves to krusty what the pipeline cannot build. Pipeline makes that an error.
const (
	Auto     EngineChoice = "auto"
	Pipeline EngineChoice = "pipeline"
	Krusty   EngineChoice = "krusty"
)

// A Hook may refuse a kustomization or edit it in memory. It can add files beside it
// with serve. A build may start over, so a hook can see one kustomization again.
type Hook func(file *kustfile.File, serve func(name string, content []byte)) (edited bool, err error)

// RunsHelm reports whether charts are inflated. As in kustomize, allowing plugins allows that too.
func (o Options) RunsHelm() bool { return o.Helm.Enabled || o.Plugins }

// Namer returns the names that a build with these options gives its files.
func (o Options) Namer() Namer { return Namer{diag.WorkingDir(), o.CopiedTo, o.Origin} }

// Files returns FS, or else the disk.
func (o Options) Files() filesys.FileSystem {
	if o.FS == nil {
		return disk{FileSystem: filesys.MakeFsOnDisk()}
	}
	return o.FS
}

func (o Options) krusty() *krusty.Options {
	options := krusty.MakeDefaultOptions()
	options.Reorder = cmp.Or(o.Reorder, krusty.ReorderOptionUnspecified)
	options.AddManagedbyLabel = o.ManagedByLabel
	if o.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	if o.Plugins {
		options.PluginConfig = types.EnabledPluginConfig(types.BploUseStaticallyLinked)
		options.PluginConfig.FnpLoadingOptions = o.Functions
	}
	options.PluginConfig.HelmConfig = o.Helm
	options.PluginConfig.HelmConfig.Enabled = o.RunsHelm()
	return options
}
