package provenance

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/history"
	"kmt/internal/kustomize"
	"kmt/internal/kustomize/codec"
	"kmt/internal/manifest"
)

// An Object has the layers that made it.
type Object struct {
	*manifest.Object
	texts *texts
	// load makes layers, when they are first needed.
	load        func() []*Layer
	layers      []*Layer
	merges      []Merge
	keyedMerges []KeyedMerge
	losses      []kustomize.Loss
	builtAs     []*Object
}

// A Layer is one step, and the object as that left it.
type Layer struct {
	history.Version
	text *Text
}

func definedBy(text *Text) *Layer {
	return &Layer{history.Version{Step: &history.Step{Kind: history.Resource}, Tree: text.Root}, text}
}

func (t *texts) object(built *manifest.Object, versions history.Versions) *Object {
	return &Object{Object: built, texts: t, load: func() (layers []*Layer) {
		for _, version := range versions {
			layers = append(layers, &Layer{Version: version})
		}
		return layers
	}}
}

// objectAt returns an object as it was in the middle of a build.
func (t *texts) objectAt(versions history.Versions) *Object {
	last := versions[len(versions)-1].Tree
	return cached(&t.objects, lastVersion{last, len(versions)}, func() *Object {
		return t.object(manifest.New(manifest.Get[manifest.Fields](valueOf(last))), versions)
	})
}

type lastVersion struct {
	tree  *yaml.Node
	count int
}

// valueOf returns what a build would print for a node, or nil if it could not.
func valueOf(node *yaml.Node) any {
	holder := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "value"}, node}}
	document, err := codec.NewDocument(kyaml.NewRNode(holder))
	if err != nil {
		return nil
	}
	fields, _ := document.Fields()
	return fields["value"]
}

// Fields returns the object's content.
func (o *Object) Fields() manifest.Fields { return o.Object.Object }

// Layers returns the steps that changed or patched the object, in order.
func (o *Object) Layers() []*Layer {
	if o.layers == nil {
		o.layers = o.load()
	}
	return o.layers
}

// Versions returns the object as each layer left it. One that is not valid YAML has nil for its fields.
func (o *Object) Versions() (versions []*manifest.Object) {
	for _, layer := range o.Layers() {
		versions = append(versions, manifest.New(manifest.Get[manifest.Fields](valueOf(layer.Tree))))
	}
	if last := len(versions) - 1; len(o.layers[last].Tree.Content) > 0 {
		versions[last] = o.Object // a plain manifest is read by other rules
	}
	return versions
}

// SourcesBefore returns all that replacements and vars read for the layers before one.
func (o *Object) SourcesBefore(layer int) (sources []Source) {
	for _, earlier := range o.Layers()[:layer] {
		for i := 0; earlier.Step.Kind != history.Reference && i < len(earlier.Step.Sources); i++ {
			sources = append(sources, o.texts.source(earlier.Step.Sources[i]))
		}
	}
	return sources
}

// Names returns each name that the object has had, the first one first.
func (o *Object) Names() (names []string) {
	for _, layer := range o.Layers() {
		_, metadata := manifest.MergedEntry(layer.Tree, "metadata")
		if name := manifest.Scalar(metadata, "name"); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Texts returns the documents of the layers that are of the given kinds. It leaves out the remote ones.
func (o *Object) Texts(kinds ...history.Kind) (texts []*Text) {
	for _, layer := range o.Layers() {
		if slices.Contains(kinds, layer.Step.Kind) && !o.textOf(layer).isRemote {
			texts = append(texts, o.textOf(layer))
		}
	}
	return texts
}

func (o *Object) textOf(layer *Layer) *Text {
	if layer.text == nil {
		layer.text = o.texts.of(layer.Version)
	}
	return layer.text
}

// cached returns what compute first gave for a key.
func cached[K comparable, V any](cache *map[K]V, key K, compute func() V) V {
	value, isKnown := (*cache)[key]
	if !isKnown {
		value = compute()
		if *cache == nil {
			*cache = map[K]V{}
		}
		(*cache)[key] = value
	}
	return value
}
