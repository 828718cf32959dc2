package check

import (
	"fmt"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/manifest"
)

// duplicateFields finds keys written twice, of which kubectl and kustomize keep the last in silence.
func (p *Part) duplicateFields(chunk manifest.Chunk, node *yaml.Node, object manifest.ID, path manifest.Path) {
	for i, item := range itemsOf(node) {
		p.duplicateFields(chunk, item, object, path.Item(i, manifest.Fields{"name": scalar(item, "name")}))
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if first := seen[key.Value]; first != nil && key.Value != "<<" {
			p.add(Finding{Rule: DuplicateField, Pos: chunk.PosOf(key), Object: object, Path: path.Key(key.Value),
				Message: fmt.Sprintf("also set on line %d, and that value is lost; keep one", chunk.PosOf(first).Line)})
		}
		seen[key.Value] = key
		if len(value.Content) > 0 {
			p.duplicateFields(chunk, value, object, path.Key(key.Value))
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
