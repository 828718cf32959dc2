package check

import (
	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// duplicateFields finds keys written twice, of which kubectl and kustomize silently keep one.
// It skips the resources of a build, in which kustomize itself refuses such a key.
func duplicateFields(in *checkedInput) {
	kinds := []history.Kind{history.MergePatch, history.JSONPatch}
	if in.overlay == "" {
		kinds = []history.Kind{history.Resource}
	}
	done := map[*provenance.Text]bool{}
	for i := 0; i < len(in.objects) && in.Fallback == ""; i++ {
		for _, text := range in.objects[i].Texts(kinds...) {
			if !done[text] {
				done[text] = true
				duplicateKeys(in.objects[i].add, text.Pos, text.Root, nil)
			}
		}
	}
	for _, k := range in.Kustomizations {
		duplicateKeys(in.add, k.Chunk.PosOf, k.Root(), nil)
	}
}

func duplicateKeys(add func(Finding), posOf func(*yaml.Node) diag.Position, node *yaml.Node, path manifest.Path) {
	for i, item := range manifest.Items(node) {
		duplicateKeys(add, posOf, item, path.Item(i, manifest.Fields{"name": manifest.Scalar(item, "name")}))
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if first := seen[key.Value]; first != nil && key.Value != "<<" {
			add(finding(posOf(key), path.Key(key.Value), "also set on line %d, and only one value counts; keep one",
				posOf(first).Line))
		}
		seen[key.Value] = key
		if len(value.Content) > 0 {
			duplicateKeys(add, posOf, value, path.Key(key.Value))
		}
	}
}

// duplicateObjects finds objects that plain files define twice. A build refuses them itself.
func duplicateObjects(in *checkedInput) {
	seen := map[manifest.ID]*checkedObject{}
	for _, o := range in.objects {
		if first := seen[o.ID()]; first == nil {
			seen[o.ID()] = o
		} else if o.GetName() != "" && in.overlay == "" {
			o.report(manifest.Keys("metadata", "name"), "also defined at %s, which this would overwrite; keep one", first.Pos)
		}
	}
}
