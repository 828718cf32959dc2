package check

import (
	"fmt"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/build"
	"kmt/internal/manifest"
)

// duplicateFields finds keys written twice, of which kubectl and kustomize keep one in silence.
func duplicateFields(add func(Finding), posOf func(*yaml.Node) manifest.Position, node *yaml.Node, path manifest.Path) {
	for i, item := range itemsOf(node) {
		duplicateFields(add, posOf, item, path.Item(i, manifest.Fields{"name": scalar(item, "name")}))
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if first := seen[key.Value]; first != nil && key.Value != "<<" {
			add(Finding{Rule: DuplicateField, Pos: posOf(key), Path: path.Key(key.Value),
				Message: fmt.Sprintf("also set on line %d, and only one value counts; keep one", posOf(first).Line)})
		}
		seen[key.Value] = key
		if len(value.Content) > 0 {
			duplicateFields(add, posOf, value, path.Key(key.Value))
		}
	}
}

// duplicatesInPatches does the same for a build's patches. The engine itself refuses such a key in a resource.
func duplicatesInPatches(subjects []*subject) {
	done := map[*build.Layer]bool{}
	for _, s := range subjects {
		for _, layer := range s.Layers {
			if layer.Kind >= build.MergePatch && !done[layer] {
				done[layer] = true
				duplicateFields(s.add, layer.Pos, layer.Node(), nil)
			}
		}
	}
}

// duplicateObjects finds objects that plain files define twice. A build refuses them itself.
func duplicateObjects(subjects []*subject) {
	seen := map[manifest.ID]*subject{}
	for _, s := range subjects {
		if first := seen[s.ID()]; first == nil {
			seen[s.ID()] = s
		} else if s.GetName() != "" {
			s.report(DuplicateObject, manifest.Keys("metadata", "name"), "also defined at %s, which this would overwrite; keep one", first.Pos)
		}
	}
}
