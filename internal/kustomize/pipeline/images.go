package pipeline

import (
	"slices"

	"sigs.k8s.io/kustomize/api/builtins"
	"sigs.k8s.io/kustomize/api/filters/fsslice"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/history"
)

// setImage shows an images entry only the objects with an image that its name, a pattern, may match.
func (d *directory) setImage(entry history.Entry, t *builtins.ImageTagTransformerPlugin) action {
	return func(s *set) error {
		ix := &s.indexes
		if !slices.Equal(ix.imageFields, t.FieldSpecs) {
			ix.images, ix.imageFields = index{}, t.FieldSpecs
		}
		err := ix.images.update(s, func(o *object) ([]string, error) { return imageNames(o, t.FieldSpecs) })
		if err != nil {
			return err
		}
		step, objects := d.step(history.Image, entry), ix.images.find(t.ImageTag.Name).objects()
		if err := s.transform(step, objects, t); err != nil || step == nil {
			return err
		}
		step.Image = &t.ImageTag
		matched := slices.ContainsFunc(objects, func(o *object) bool { return o.versions[len(o.versions)-1].Step == step })
		s.recordMatch(history.Match{Entry: entry, Step: step}, matched)
		return nil
	}
}

// imageNames returns each image of an object, and each start of one that a tag or a digest may follow. It goes
// wherever the transformer would, so it meets the same errors, and turns the same nulls into empty lists.
func imageNames(o *object, fields []types.FieldSpec) (names []string, _ error) {
	if o.id().Kind == "CustomResourceDefinition" {
		return nil, nil
	}
	add := func(image *yaml.RNode) error {
		value := image.YNode().Value
		for i, char := range value {
			if char == ':' || char == '@' {
				names = append(names, value[:i])
			}
		}
		names = append(names, value)
		return yaml.ErrorIfInvalid(image, yaml.ScalarNode)
	}
	if err := visitContainerImages(o.YNode(), add); err != nil {
		return nil, err
	}
	err := o.PipeE(fsslice.Filter{FsSlice: fields, SetValue: add})
	return names, err
}

// visitContainerImages finds the lists of containers at any depth.
func visitContainerImages(node *yaml.Node, visit func(*yaml.RNode) error) error {
	for i, child := range node.Content {
		if err := visitContainerImages(child, visit); err != nil {
			return err
		}
		if node.Kind != yaml.MappingNode || i%2 == 0 || child.Kind != yaml.SequenceNode {
			continue
		}
		if key := node.Content[i-1].Value; key != "containers" && key != "initContainers" {
			continue
		}
		for _, container := range child.Content {
			image, err := yaml.NewRNode(container).Pipe(yaml.Get("image"))
			if image != nil {
				err = visit(image)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
