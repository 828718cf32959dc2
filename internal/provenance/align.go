package provenance

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// A spot is one field in one tree. If the tree lacks it, value is nil, and at is the nearest that the tree has.
type spot struct {
	path      manifest.Path
	at, value *yaml.Node
}

// carry finds in one tree the field that a path leads to in another. They are two versions of an object, or a
// version and its text, and kind is that of the step between them.
func (t *texts) carry(path manifest.Path, from, to *yaml.Node, kind history.Kind) spot {
	s := spot{slices.Clone(path), to, to}
	for i, step := range path {
		var at *yaml.Node
		if !step.InList {
			_, from = t.field(from, step.Key)
			at, s.value = t.field(s.value, step.Key)
			s.at = cmp.Or(at, s.at)
			continue
		}
		theirs, ours, index := manifest.Items(from), manifest.Items(s.value), absent
		if step.Index >= 0 && step.Index < len(theirs) {
			index, from = t.pair(from, s.value, kind)[step.Index], dealias(theirs[step.Index])
		} else { // it is gone there, but may be back here
			for j, place := range t.pair(s.value, from, kind) {
				if place == absent && step.Name != "" && manifest.Scalar(ours[j], "name") == step.Name {
					index = j
					break
				}
			}
			from = nil
		}
		s.path[i].Index, s.value = index, nil
		if index != absent {
			s.at, s.value = ours[index], dealias(ours[index])
			s.path[i].Name = manifest.Scalar(s.value, "name")
		}
	}
	return s
}

// in returns the node at a path of a tree, or nil.
func (t *texts) in(tree *yaml.Node, path manifest.Path) *yaml.Node {
	return t.carry(path, tree, tree, history.Resource).value
}

const absent = -1

func dealias(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

type listPair struct {
	from, to *yaml.Node
	kind     history.Kind
}

// pair returns for each item of one list its place in the other, or absent.
func (t *texts) pair(from, to *yaml.Node, kind history.Kind) []int {
	return cached(&t.pairs, listPair{from, to, kind}, func() []int {
		p := pairing{from: manifest.Items(from), to: manifest.Items(to)}
		p.places, p.taken = slices.Repeat([]int{absent}, len(p.from)), make([]bool, len(p.to))
		if from == to || !kind.IsPatch() && len(p.from) == len(p.to) { // nothing else moves an item
			p.byPlace(func(*yaml.Node) bool { return true })
			return p.places
		}
		p.by(identity, true)
		p.by(func(item *yaml.Node) []string { return []string{content(item)} }, false)
		p.by(identity, false)
		p.by(func(item *yaml.Node) []string { // a schema may name any field as the key
			if identity(item) != nil {
				return nil
			}
			return scalarFields(item)
		}, true)
		// An item with another key is another item to a merge, but a JSON patch may just have changed that field.
		p.byPlace(func(item *yaml.Node) bool { return kind != history.MergePatch || identity(item) == nil })
		return p.places
	})
}

type pairing struct {
	from, to []*yaml.Node
	places   []int
	taken    []bool
}

// by pairs the items that are left and have a key in common. With onlyUnique, no other may have that key.
func (p *pairing) by(keysOf func(*yaml.Node) []string, onlyUnique bool) {
	holders, uses, keys := map[string][]int{}, map[string]int{}, make([][]string, len(p.from))
	for j, item := range p.to {
		if p.taken[j] {
			continue
		}
		for _, key := range keysOf(dealias(item)) {
			holders[key] = append(holders[key], j)
		}
	}
	for i, item := range p.from {
		if p.places[i] == absent && len(holders) > 0 {
			keys[i] = keysOf(dealias(item))
		}
		for _, key := range keys[i] {
			uses[key]++
		}
	}
	for i := range p.from {
		for _, key := range keys[i] {
			places := holders[key]
			if len(places) > 0 && !p.taken[places[0]] && (!onlyUnique || len(places)+uses[key] == 2) {
				p.places[i], p.taken[places[0]], holders[key] = places[0], true, places[1:]
				break
			}
		}
	}
}

func (p *pairing) byPlace(mayChange func(*yaml.Node) bool) {
	for i := range min(len(p.from), len(p.to)) {
		if p.places[i] == absent && !p.taken[i] && mayChange(dealias(p.from[i])) && mayChange(dealias(p.to[i])) {
			p.places[i], p.taken[i] = i, true
		}
	}
}

// mergeKeys are those of Kubernetes' own lists. An item that has several goes by the first.
var mergeKeys = []string{"mountPath", "devicePath", "containerPort", "port", "name", "ip", "topologyKey"}

func mergeKey(item *yaml.Node) string {
	for _, key := range mergeKeys {
		if manifest.Scalar(item, key) != "" {
			return key
		}
	}
	return ""
}

func identity(item *yaml.Node) []string {
	key := mergeKey(item)
	if key == "" {
		return nil
	}
	return []string{key + "=" + manifest.Scalar(item, key) + "/" + cmp.Or(manifest.Scalar(item, "protocol"), "TCP")}
}

func scalarFields(item *yaml.Node) (fields []string) {
	for i := 0; item.Kind == yaml.MappingNode && i < len(item.Content); i += 2 {
		if value := dealias(item.Content[i+1]); value.Kind == yaml.ScalarNode {
			fields = append(fields, item.Content[i].Value+"="+value.Value)
		}
	}
	return fields
}

// content is the same for two nodes with the same values, whatever their styles and the order of their keys.
func content(node *yaml.Node) string {
	node = dealias(node)
	var parts []string
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			parts = append(parts, strconv.Quote(pair[0].Value)+content(pair[1]))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, "") + "}"
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, content(item))
		}
		return "[" + strings.Join(parts, "") + "]"
	}
	return strconv.Quote(node.Value)
}

// trail follows the field at a path of one layer through all the layers.
func (o *Object) trail(layer int, path manifest.Path) []spot {
	layers := o.Layers()
	spots := make([]spot, len(layers))
	spots[layer] = o.texts.carry(path, layers[layer].Tree, layers[layer].Tree, history.Resource)
	for i := layer; i > 0; i-- {
		spots[i-1] = o.texts.carry(spots[i].path, layers[i].Tree, layers[i-1].Tree, layers[i].Step.Kind)
	}
	for i := layer + 1; i < len(layers); i++ {
		spots[i] = o.texts.carry(spots[i-1].path, layers[i-1].Tree, layers[i].Tree, layers[i].Step.Kind)
	}
	return spots
}
