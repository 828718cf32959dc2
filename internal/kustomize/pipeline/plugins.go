package pipeline

import (
	"sigs.k8s.io/kustomize/api/builtins"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"

	"kmt/internal/history"
	"kmt/internal/kustomize/codec"
)

// A plugin is the configuration of a builtin generator or transformer.
type plugin struct {
	kind     string
	settings []byte
	entry    history.Entry
	origin   *resource.Origin
}

// readPlugins builds the entries of generators or transformers. Those written inline come first.
func (d *directory) readPlugins(field string, entries []string) (plugins []plugin, _ error) {
	if len(entries) == 0 {
		return nil, nil
	}
	// The line of a patch in a plugin is found through the plugin's history, and any build may have to warn of one.
	defer func(keeps bool) { d.History = keeps }(d.History)
	d.History = true
	configs := d.newAccumulation()
	var paths []string
	for i, text := range entries {
		if nodes, err := codec.Read([]byte(text)); err != nil {
			paths = append(paths, text)
		} else if err := d.addObjects(configs, nodes, d.entry(field).Item(i), nil, d.fileName); err != nil {
			return nil, err
		}
	}
	if err := d.addResources(configs, paths); err != nil {
		return nil, err
	}
	for _, o := range configs.all() {
		if id := o.id(); id.Group != "" || id.Version != konfig.BuiltinPluginApiVersion {
			return nil, unsupportedf("a plugin or function under %s", field)
		}
		origin, err := resource.OriginFromCustomPlugin(o.Resource)
		if err != nil {
			return nil, err
		}
		if origin != nil && d.origin == nil {
			return nil, unsupportedf("an origin annotation on a plugin")
		}
		document, err := codec.NewDocument(&o.RNode)
		if err != nil {
			return nil, err
		}
		settings, err := document.YAML()
		if err != nil {
			return nil, err
		}
		plugins = append(plugins, plugin{o.id().Kind, settings, history.Entry{In: d.file, Plugin: o.versions}, origin})
	}
	return plugins, nil
}

func (d *directory) generatorOf(p plugin) (resmap.Generator, error) {
	var g resmap.GeneratorPlugin
	switch p.kind {
	case "ConfigMapGenerator":
		g = &builtins.ConfigMapGeneratorPlugin{}
	case "SecretGenerator":
		g = &builtins.SecretGeneratorPlugin{}
	case "IAMPolicyGenerator":
		g = &builtins.IAMPolicyGeneratorPlugin{}
	case "HelmChartInflationGenerator":
		g = &builtins.HelmChartInflationGeneratorPlugin{}
	default:
		return nil, unsupportedf("the builtin generator %s", p.kind)
	}
	return g, g.Config(d.helpers(), p.settings)
}

// actionsOf configures a builtin transformer. Those that read files are only decoded, as the pipeline reads these.
func (d *directory) actionsOf(p plugin) ([]action, error) {
	forAll := func(kind history.Kind, key string, t resmap.TransformerPlugin) ([]action, error) {
		return []action{d.forAll(kind, p.entry.Key(key), t)}, t.Config(d.helpers(), p.settings)
	}
	switch p.kind {
	case "NamespaceTransformer":
		t := &builtins.NamespaceTransformerPlugin{}
		return []action{d.forAll(history.Namespace, p.entry.Key("metadata", "namespace"), t)}, t.Config(nil, p.settings)
	case "PrefixTransformer":
		return forAll(history.Prefix, "prefix", &builtins.PrefixTransformerPlugin{})
	case "SuffixTransformer":
		return forAll(history.Suffix, "suffix", &builtins.SuffixTransformerPlugin{})
	case "PrefixSuffixTransformer":
		prefix, err := forAll(history.Prefix, "prefix", &builtins.PrefixTransformerPlugin{})
		if err != nil {
			return nil, err
		}
		suffix, err := forAll(history.Suffix, "suffix", &builtins.SuffixTransformerPlugin{})
		return append(prefix, suffix...), err
	case "LabelTransformer":
		return forAll(history.Labels, "labels", &builtins.LabelTransformerPlugin{})
	case "AnnotationsTransformer":
		return forAll(history.Annotations, "annotations", &builtins.AnnotationsTransformerPlugin{})
	case "ValueAddTransformer":
		return forAll(history.ValueAdd, "value", &builtins.ValueAddTransformerPlugin{})
	case "HashTransformer":
		return []action{d.addHashes}, nil
	case "ReplicaCountTransformer":
		return decoded(p, func(t *builtins.ReplicaCountTransformerPlugin) ([]action, error) {
			return []action{d.setReplicas(p.entry.Key("replica"), t)}, nil
		})
	case "ImageTagTransformer":
		return decoded(p, func(t *builtins.ImageTagTransformerPlugin) ([]action, error) {
			return []action{d.setImage(p.entry.Key("imageTag"), t)}, nil
		})
	case "ReplacementTransformer":
		return decoded(p, func(t *builtins.ReplacementTransformerPlugin) ([]action, error) {
			return d.replacements(p.entry.Key("replacements"), t.ReplacementList)
		})
	case "PatchTransformer":
		return decoded(p, func(t *builtins.PatchTransformerPlugin) ([]action, error) { return d.patch(p.entry, t) })
	case "PatchJson6902Transformer":
		return decoded(p, func(t *builtins.PatchJson6902TransformerPlugin) ([]action, error) {
			return d.oldJSONPatch(p.entry, "jsonOp", t)
		})
	case "PatchStrategicMergeTransformer":
		return decoded(p, func(t *builtins.PatchStrategicMergeTransformerPlugin) ([]action, error) {
			return d.oldMergePatches(p.entry.Key("paths"), p.entry.Key("patches"), t)
		})
	}
	return nil, unsupportedf("the builtin transformer %s", p.kind)
}

func decoded[T any](p plugin, use func(*T) ([]action, error)) ([]action, error) {
	var settings T
	if err := yaml.Unmarshal(p.settings, &settings); err != nil {
		return nil, err
	}
	return use(&settings)
}
