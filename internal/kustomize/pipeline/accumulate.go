package pipeline

import (
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/history"
	"kmt/internal/kustomize/codec"
)

// An accumulation is what a kustomization and its Components have gathered so far.
type accumulation struct {
	*set
	config *config
	vars   map[string]variable
}

func (b *build) newAccumulation() *accumulation {
	return &accumulation{set: b.newSet(), config: b.Cache.configs.empty, vars: map[string]variable{}}
}

// accumulate does all that one kustomization asks for, in krusty's order.
func (d *directory) accumulate(into *accumulation) error {
	for _, stage := range []func(*accumulation) error{
		func(into *accumulation) error { return d.addResources(into, d.k.Resources) },
		d.addConfig, d.generate, d.addComponents, d.transform, d.addVars,
	} {
		if err := stage(into); err != nil {
			return err
		}
	}
	return nil
}

// addResources tries each target as a file, and then as a directory or a git URL.
func (d *directory) addResources(into *accumulation, targets []string) error {
	for _, target := range targets {
		var nodes []*yaml.RNode
		data, err := d.loader.Load(target)
		if err == nil {
			nodes, err = codec.Read(data)
		}
		if err == nil {
			err = d.addObjects(into, nodes, history.Entry{In: d.file}, d.loader.last(), target)
		} else {
			err = d.addBase(into, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addObjects adds the objects of a file or, if entry has a field, those written there.
func (d *directory) addObjects(
	into *accumulation, nodes []*yaml.RNode, entry history.Entry, file *history.File, target string,
) error {
	objects := make([]*object, len(nodes))
	for i, node := range nodes {
		objects[i] = &object{Resource: &resource.Resource{RNode: *node}}
		objects[i].record(d.textStep(history.Resource, entry, file, i))
		if err := into.add(objects[i]); err != nil {
			return err
		}
	}
	return d.markOrigin(into.set, objects, target, entry.Field != nil)
}

func (d *directory) addBase(into *accumulation, target string) error {
	loader, err := d.loader.enter(target)
	if err != nil {
		return err
	}
	base, err := d.shared(loader, func() (*accumulation, error) {
		base := d.newAccumulation()
		return base, d.include(base, loader, target, types.KustomizationKind)
	})
	if err != nil {
		return err
	}
	for _, o := range base.all() {
		if err := into.add(o); err != nil {
			return err
		}
	}
	for name, v := range base.vars {
		if err := into.addVar(name, v); err != nil {
			return err
		}
	}
	into.config, err = d.Cache.configs.merge(into.config, base.config)
	return err
}

func (d *directory) addComponents(into *accumulation) error {
	for _, target := range d.k.Components {
		if err := d.addComponent(into, target); err != nil {
			return err
		}
	}
	return nil
}

func (d *directory) addComponent(into *accumulation, target string) error {
	loader, err := d.loader.enter(target)
	if err != nil {
		return err
	}
	if err := d.include(into, loader, target, types.ComponentKind); err != nil {
		return err
	}
	into.config, err = d.Cache.configs.merge(d.Cache.configs.empty, into.config)
	return err
}

// include accumulates another kustomization, which must be of the given kind.
func (d *directory) include(into *accumulation, loader *loader, target, kind string) error {
	sub, err := d.open(loader, d)
	if err != nil {
		return err
	}
	if sub.k.Kind != kind {
		return errRefused
	}
	if d.origin != nil {
		sub.origin = d.origin.Append(target)
	}
	return sub.accumulate(into)
}
