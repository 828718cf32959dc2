package provenance

import (
	"encoding/json"
	"sync"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
)

// guessOrigins serves a build that has no history. It takes an object to come from the resource of its kind with
// the longest name that is part of its own, and all that differs from that to come from one unknown step.
func guessOrigins(built []*manifest.Object, inputs kustomize.Inputs, t *texts) (objects []*Object) {
	resources := sync.OnceValue(func() map[manifest.ID][]*Text { return t.resources(inputs) })
	for _, o := range built {
		objects = append(objects, &Object{Object: o, texts: t, load: func() []*Layer {
			text, _ := json.Marshal(o.Object) // it was decoded from JSON
			unknown := &Layer{
				history.Version{Step: &history.Step{Kind: history.Unknown}, Tree: manifest.Chunk{Text: string(text)}.Node()},
				&Text{Root: &yaml.Node{}, chunk: manifest.Chunk{Pos: diag.Position{File: t.root}}, isOneLine: true},
			}
			if found := longestNamed(resources(), o); len(found) == 1 {
				return []*Layer{definedBy(found[0]), unknown}
			}
			return []*Layer{unknown}
		}})
	}
	return objects
}

func longestNamed(resources map[manifest.ID][]*Text, o *manifest.Object) []*Text {
	name := o.GetName()[:min(len(o.GetName()), 253)]
	for length := len(name); length > 0; length-- {
		for start := 0; start+length <= len(name); start++ {
			if found := resources[manifest.ID{Kind: o.GetKind(), Name: name[start : start+length]}]; found != nil {
				return found
			}
		}
	}
	return nil
}

// resources returns the documents of the local files that are listed as resources, by kind and name.
func (t *texts) resources(inputs kustomize.Inputs) map[manifest.ID][]*Text {
	found, seen := map[manifest.ID][]*Text{}, map[string]bool{}
	for _, k := range inputs.Kustomizations() {
		for _, target := range k.Resources {
			in, isFile := t.inputs.Named(k, target)
			if !isFile || in.IsRemote() || seen[in.Path] {
				continue
			}
			seen[in.Path] = true
			for _, text := range documentsIn(Text{chunk: manifest.Whole(in.Name, in.Data)}) {
				_, metadata := manifest.MergedEntry(text.Root, "metadata")
				id := manifest.ID{Kind: manifest.Scalar(text.Root, "kind"), Name: manifest.Scalar(metadata, "name")}
				found[id] = append(found[id], text)
			}
		}
	}
	return found
}
