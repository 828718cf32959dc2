package build

import (
	"cmp"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/kustfile"
	"kmt/internal/schema"
)

// Options are kustomize build's flags, and kmt's own ways into a build. The zero value is kustomize's default.
type Options struct {
	LoadAnywhere   bool // --load-restrictor LoadRestrictionsNone
	Reorder        krusty.ReorderOption
	ManagedByLabel bool
	Helm           types.HelmConfig
	Plugins        bool
	Functions      types.FnPluginLoadingOptions

	// Schema teaches every level of the build about custom kinds. Without it, the build is stock kustomize's.
	Schema *schema.Set

	// Split also lays the result out a file to an object, as kustomize build -o FOLDER does.
	Split bool
	// Concurrent lets the build overlap others. The first such build pays for
	// parsing the builtin schema, which a lone build may never need.
	Concurrent bool
	Cache      *Cache
	// FS stands in for the disk. Helm and plugins bypass it.
	FS filesys.FileSystem
	// Hooks see each kustomization before the engine does, in order.
	Hooks []Hook
}

// A Hook may refuse a kustomization or edit it in memory. It can add files beside it
// with serve. A build may start over, so a hook can see one kustomization again.
type Hook func(file *kustfile.File, serve func(name string, content []byte)) (edited bool, err error)

func (o Options) files() filesys.FileSystem {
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
	options.PluginConfig.HelmConfig.Enabled = o.Helm.Enabled || o.Plugins // as in kustomize
	return options
}
