package check

import (
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/build"
	"kmt/internal/manifest"
)

// find looks in one layer for the field at a path of the built object.
// It returns the node whose line stands for the field, and the field's value, or nils.
func (s *subject) find(layer *build.Layer, path manifest.Path) (at, value *yaml.Node) {
	switch root := layer.Node(); layer.Kind {
	case build.Generator:
		return s.findGenerated(root, path)
	case build.JSONPatch:
		for _, operation := range slices.Backward(root.Content) {
			key, value := manifest.Entry(operation, "value")
			pointer := pointerOf(operation)
			if key == nil || scalar(operation, "op") == "test" || len(pointer) > len(path) || !overlaps(pointer, path) {
				continue
			}
			built, _ := s.valueAt(path[:len(pointer)])
			if len(pointer) > 0 && pointer[len(pointer)-1] == "-" && !isSameItem(value, built) {
				continue
			}
			if at, value := s.follow(key, value, built, path[len(pointer):], true); at != nil {
				return at, value
			}
		}
		return nil, nil
	default:
		// A patch's name and kind only choose its object.
		if layer.Kind == build.MergePatch && isIdentity(path) && s.origin() != nil {
			return nil, nil
		}
		return s.follow(root, root, s.Object.Object, path, layer.Kind == build.Definition)
	}
}

func isIdentity(path manifest.Path) bool {
	return slices.Contains([]string{"", "apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"}, path.String())
}

// follow goes down a tree and the built value side by side, since a merge moves the items of a list.
// If whole is set the tree holds whole lists, so that an item's place is some evidence.
func (s *subject) follow(at, node *yaml.Node, built any, path manifest.Path, whole bool) (_, _ *yaml.Node) {
	for _, step := range path {
		siblings := len(manifest.Get[[]any](built))
		built, _ = descend(built, step)
		if !step.InList {
			at, node = s.entry(node, step.Key)
		} else {
			items := itemsOf(node)
			i := slices.IndexFunc(items, func(item *yaml.Node) bool { return isSameItem(item, built) })
			if step.Index < len(items) && (isSameItem(items[step.Index], built) || i < 0 && whole && len(items) == siblings) {
				i = step.Index
			}
			if i < 0 {
				return nil, nil
			}
			at, node = items[i], items[i]
		}
		if at == nil {
			return nil, nil
		}
	}
	return at, node
}

// entry is the function of that name, with an index for a large mapping, any number of whose keys may be at fault.
func (s *subject) entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	const large = 64
	if mapping == nil || mapping.Kind != yaml.MappingNode || len(mapping.Content) < large {
		return entry(mapping, name)
	}
	byKey, _ := s.keys.Get(mapping, func() (map[string][]*yaml.Node, error) {
		byKey := map[string][]*yaml.Node{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			byKey[pair[0].Value] = pair
		}
		return byKey, nil
	})
	return entry(&yaml.Node{Kind: yaml.MappingNode, Content: slices.Concat(byKey["<<"], byKey[name])}, name)
}

// entry is manifest.Entry, with the entries that a << key brings in.
func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if key, value = manifest.Entry(mapping, name); key != nil {
		return key, value
	}
	if _, merged := manifest.Entry(mapping, "<<"); merged != nil {
		for _, source := range append([]*yaml.Node{merged}, itemsOf(merged)...) {
			if key, value = manifest.Entry(source, name); key != nil {
				return key, value
			}
		}
	}
	return nil, nil
}

func itemsOf(list *yaml.Node) []*yaml.Node {
	if list == nil || list.Kind != yaml.SequenceNode {
		return nil
	}
	return list.Content
}

func scalar(mapping *yaml.Node, key string) string {
	if _, value := entry(mapping, key); value != nil {
		return value.Value
	}
	return ""
}

// isSameItem reports whether a written list item became the built one.
func isSameItem(item *yaml.Node, built any) bool {
	fields, isMapping := built.(manifest.Fields)
	if !isMapping {
		return agrees(item, built)
	}
	if name := scalar(item, "name"); name != "" && fields["mountPath"] == nil {
		return name == fields["name"]
	}
	for i := 0; i+1 < len(item.Content); i += 2 {
		value, present := fields[item.Content[i].Value]
		if !present || !agrees(item.Content[i+1], value) {
			return false
		}
	}
	return item.Kind != yaml.ScalarNode
}

// findGenerated looks in a generator's entry.
func (s *subject) findGenerated(generator *yaml.Node, path manifest.Path) (at, value *yaml.Node) {
	switch {
	case len(path) == 2 && (path[0].Key == "data" || path[0].Key == "binaryData"):
		sources, _ := s.sources.Get(generator, func() (map[string]*yaml.Node, error) { return sourcesByKey(generator), nil })
		return sources[path[1].Key], nil
	case len(path) == 3 && path[0].Key == "metadata":
		_, options := entry(generator, "options")
		_, values := entry(options, path[1].Key)
		return entry(values, path[2].Key)
	case len(path) == 1 || len(path) == 2 && path[0].Key == "metadata":
		return entry(generator, path[len(path)-1].Key)
	}
	return nil, nil
}

// sourcesByKey returns a generator's literals and files, by the key that each makes.
func sourcesByKey(generator *yaml.Node) map[string]*yaml.Node {
	_, literals := entry(generator, "literals")
	_, files := entry(generator, "files")
	sources := map[string]*yaml.Node{}
	for _, source := range slices.Backward(slices.Concat(itemsOf(literals), itemsOf(files))) {
		key, _, named := strings.Cut(source.Value, "=")
		if !named {
			key = key[strings.LastIndex(key, "/")+1:]
		}
		sources[key] = source
	}
	return sources
}

// pointerOf returns the steps of a JSON patch operation's path.
func pointerOf(operation *yaml.Node) []string {
	steps := strings.Split(scalar(operation, "path"), "/")[1:]
	for i, step := range steps {
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
	}
	return steps
}

// overlaps reports whether one of a JSON pointer and a path is the start of the other.
func overlaps(pointer []string, path manifest.Path) bool {
	n := min(len(pointer), len(path))
	return slices.EqualFunc(pointer[:n], path[:n], func(text string, step manifest.Step) bool {
		if step.InList {
			return text == "-" || text == strconv.Itoa(step.Index)
		}
		return text == step.Key
	})
}
