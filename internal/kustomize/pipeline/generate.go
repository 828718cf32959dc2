package pipeline

import (
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/builtins"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kmt/internal/history"
	"kmt/internal/kustfile"
)

// A generator is ready to run.
type generator struct {
	resmap.Generator
	entry  history.Entry
	origin *resource.Origin
}

// generate configures all the generators, and then runs them.
func (d *directory) generate(into *accumulation) error {
	generators, err := d.ownGenerators()
	if err != nil {
		return err
	}
	plugins, err := d.readPlugins("generators", d.k.Generators)
	if err != nil {
		return err
	}
	for _, p := range plugins {
		g, err := d.generatorOf(p)
		if err != nil {
			return err
		}
		generators = append(generators, generator{g, p.entry, p.origin})
	}
	if err := into.followSchema(); err != nil {
		return err
	}
	for _, g := range generators {
		if err := d.run(g, into.set); err != nil {
			return err
		}
	}
	return nil
}

func (d *directory) ownGenerators() (generators []generator, err error) {
	add := func(kind string, plugin resmap.GeneratorPlugin, settings []byte, entry history.Entry) {
		if err == nil {
			err = plugin.Config(d.helpers(), settings)
		}
		generators = append(generators, generator{plugin, entry, d.builtinOrigin(kind)})
	}
	for i, args := range d.k.ConfigMapGenerator {
		plugin := &builtins.ConfigMapGeneratorPlugin{}
		add("ConfigMapGenerator", plugin, nil, d.entry("configMapGenerator").Item(i))
		args.Options = d.withGlobalOptions(args.Options)
		plugin.ConfigMapArgs = args
	}
	for i, args := range d.k.SecretGenerator {
		plugin := &builtins.SecretGeneratorPlugin{}
		add("SecretGenerator", plugin, nil, d.entry("secretGenerator").Item(i))
		args.Options = d.withGlobalOptions(args.Options)
		plugin.SecretArgs = args
	}
	for i, own := range d.k.HelmCharts {
		chart := kustfile.Chart{HelmChart: own}
		if d.k.HelmGlobals != nil {
			chart.HelmGlobals = *d.k.HelmGlobals
		}
		if chart.Namespace == "" {
			chart.Namespace = d.helmNamespace
		}
		settings, err := yaml.Marshal(chart)
		if err != nil {
			return nil, err
		}
		add("HelmChartInflationGenerator", &builtins.HelmChartInflationGeneratorPlugin{}, settings,
			d.foldedEntry(i, "helmCharts", len(d.written.HelmCharts), "helmChartInflationGenerator"))
	}
	return generators, err
}

func (d *directory) withGlobalOptions(own *types.GeneratorOptions) *types.GeneratorOptions {
	if own != nil { // the merge writes into it
		own = new(*own)
		own.Labels, own.Annotations = maps.Clone(own.Labels), maps.Clone(own.Annotations)
	}
	return types.MergeGlobalOptionsIntoLocal(own, d.k.GeneratorOptions)
}

func (d *directory) run(g generator, into *set) error {
	read, kind := len(d.loader.loaded), history.Generator
	if plugin, isChart := g.Generator.(*builtins.HelmChartInflationGeneratorPlugin); isChart {
		kind = history.Chart
		d.charts++
		chart := kustfile.Chart{HelmGlobals: plugin.HelmGlobals, HelmChart: plugin.HelmChart}
		if err := d.files.PullChart(d.loader.Root(), chart); err != nil {
			return err
		}
	}
	made, err := g.Generate()
	if err == nil {
		err = made.AddOriginAnnotation(g.origin)
	}
	if err != nil {
		return err
	}
	step := d.step(kind, g.entry)
	if step != nil {
		loaded := slices.Clip(d.loader.loaded[read:]) // env files come first
		switch plugin := g.Generator.(type) {
		case *builtins.ConfigMapGeneratorPlugin:
			step.Envs = loaded[:len(plugin.EnvSources)]
		case *builtins.SecretGeneratorPlugin:
			step.Envs = loaded[:len(plugin.EnvSources)]
		}
	}
	for _, r := range made.Resources() {
		if err := into.absorb(step, r); err != nil {
			return err
		}
	}
	return nil
}

// absorb adds a generated resource or, as its entry asks, puts it in the place of the one that has its name.
func (s *set) absorb(step *history.Step, r *resource.Resource) error {
	namesakes := s.everNamed(r.CurId())
	if len(namesakes) > 1 {
		return errRefused
	}
	m := resmap.New()
	if len(namesakes) == 1 {
		m = s.b.factory.FromResource(namesakes[0].Resource)
	}
	if err := m.AbsorbAll(s.b.factory.FromResource(r)); err != nil {
		return err
	}
	if len(namesakes) == 0 {
		o := &object{Resource: r}
		o.record(step)
		return s.add(o)
	}
	return s.change(step, namesakes, func(o *object) error {
		o.Resource = r
		return nil
	})
}
