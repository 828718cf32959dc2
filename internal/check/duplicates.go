package check

import (
	"fmt"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/build"
	"kmt/internal/manifest"
)

// duplicateFields finds keys written twice, of which kubectl and kustomize keep one in silence.
func (p *Part) duplicateFields(posOf func(*yaml.Node) manifest.Position, node *yaml.Node, object manifest.ID, path manifest.Path) {
	for i, item := range itemsOf(node) {
		p.duplicateFields(posOf, item, object, path.Item(i, manifest.Fields{"name": scalar(item, "name")}))
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if first := seen[key.Value]; first != nil && key.Value != "<<" {
			p.add(Finding{Rule: DuplicateField, Pos: posOf(key), Object: object, Path: path.Key(key.Value),
				Message: fmt.Sprintf("also set on line %d, and only one value counts; keep one", posOf(first).Line)})
		}
		seen[key.Value] = key
		if len(value.Content) > 0 {
			p.duplicateFields(posOf, value, object, path.Key(key.Value))
		}
	}
}

// duplicatesInPatches does the same for a build's patches. The engine itself refuses such a key in a resource.
func (p *Part) duplicatesInPatches(subjects []*subject) {
	done := map[*build.Layer]bool{}
	for _, s := range subjects {
		for _, layer := range s.Layers {
			if layer.Kind >= build.MergePatch && !done[layer] {
				done[layer] = true
				p.duplicateFields(layer.Pos, layer.Node(), s.ID(), nil)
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
