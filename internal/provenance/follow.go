package provenance

import (
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/manifest"
)

// Find looks in one layer for the field at a path of the built object.
// It returns the node whose line stands for the field, and the field's value, or nils.
func (o *Object) Find(layer *Layer, path manifest.Path) (at, value *yaml.Node) {
	switch root := layer.Node(); layer.Kind {
	case Generator:
		return o.findGenerated(root, path)
	case JSONPatch:
		for _, operation := range slices.Backward(root.Content) {
			key, value := manifest.Entry(operation, "value")
			pointer := pointerOf(operation)
			if key == nil || manifest.Scalar(operation, "op") == "test" || len(pointer) > len(path) || !overlaps(pointer, path) {
				continue
			}
			built, _ := path[:len(pointer)].Lookup(o.Fields())
			if len(pointer) > 0 && pointer[len(pointer)-1] == "-" && !isSameItem(value, built) {
				continue
			}
			if at, value := o.follow(key, value, built, path[len(pointer):], true); at != nil {
				return at, value
			}
		}
		return nil, nil
	default:
		// A patch's name and kind only choose its object.
		if layer.Kind == MergePatch && isIdentity(path) && o.Origin() != nil {
			return nil, nil
		}
		return o.follow(root, root, o.Fields(), path, layer.Kind == Definition)
	}
}

func isIdentity(path manifest.Path) bool {
	return slices.Contains([]string{"", "apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"},
		path.String())
}

// follow goes down a tree and the built value side by side, since a merge moves the items of a list.
// If whole is set the tree holds whole lists, so that an item's place is some evidence.
func (o *Object) follow(at, node *yaml.Node, built any, path manifest.Path, whole bool) (_, _ *yaml.Node) {
	for _, step := range path {
		siblings := len(manifest.Get[[]any](built))
		next, steps := manifest.Path{step}.Lookup(built)
		built = nil
		if steps > 0 {
			built = next
		}
		if !step.InList {
			at, node = o.entry(node, step.Key)
		} else {
			items := manifest.Items(node)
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

// entry is manifest.MergedEntry, with an index for a large mapping, any number of whose keys may be at fault.
func (o *Object) entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	const large = 64
	if mapping == nil || mapping.Kind != yaml.MappingNode || len(mapping.Content) < large {
		return manifest.MergedEntry(mapping, name)
	}
	byKey, _ := o.keys.Get(mapping, func() (map[string][]*yaml.Node, error) {
		byKey := map[string][]*yaml.Node{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			byKey[pair[0].Value] = pair
		}
		return byKey, nil
	})
	return manifest.MergedEntry(&yaml.Node{Kind: yaml.MappingNode, Content: slices.Concat(byKey["<<"], byKey[name])}, name)
}

// isSameItem reports whether a written list item became the built one.
func isSameItem(item *yaml.Node, built any) bool {
	fields, isMapping := built.(manifest.Fields)
	if !isMapping {
		return Agrees(item, built)
	}
	if name := manifest.Scalar(item, "name"); name != "" && fields["mountPath"] == nil {
		return name == fields["name"]
	}
	for i := 0; i+1 < len(item.Content); i += 2 {
		value, present := fields[item.Content[i].Value]
		if !present || !Agrees(item.Content[i+1], value) {
			return false
		}
	}
	return item.Kind != yaml.ScalarNode
}

// findGenerated looks in a generator's entry.
func (o *Object) findGenerated(generator *yaml.Node, path manifest.Path) (at, value *yaml.Node) {
	switch {
	case len(path) == 2 && (path[0].Key == "data" || path[0].Key == "binaryData"):
		sources, _ := o.sources.Get(generator, func() (map[string]*yaml.Node, error) { return sourcesByKey(generator), nil })
		return sources[path[1].Key], nil
	case len(path) == 3 && path[0].Key == "metadata":
		_, options := manifest.MergedEntry(generator, "options")
		_, values := manifest.MergedEntry(options, path[1].Key)
		return manifest.MergedEntry(values, path[2].Key)
	case len(path) == 1 || len(path) == 2 && path[0].Key == "metadata":
		return manifest.MergedEntry(generator, path[len(path)-1].Key)
	}
	return nil, nil
}

// sourcesByKey returns a generator's literals and files, by the key that each makes.
func sourcesByKey(generator *yaml.Node) map[string]*yaml.Node {
	_, literals := manifest.MergedEntry(generator, "literals")
	_, files := manifest.MergedEntry(generator, "files")
	sources := map[string]*yaml.Node{}
	for _, source := range slices.Backward(slices.Concat(manifest.Items(literals), manifest.Items(files))) {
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
	steps := strings.Split(manifest.Scalar(operation, "path"), "/")[1:]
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
