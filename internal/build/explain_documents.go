package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// documents returns the YAML of a file that the build read.
func (f *failure) documents(name string) []manifest.Chunk {
	for _, input := range f.inputs {
		if Shorten(input.Path) == name {
			return manifest.Split(name, wholeFile(name, input.Data).Text)
		}
	}
	return nil
}

// badDocument explains a resource that is not well-formed.
func (f *failure) badDocument() error {
	k := f.current()
	if m := f.says(`accumulating resources from '(.*?)': `); m != nil && k != nil {
		for _, chunk := range f.documents(resolve(k, m[1])) {
			if _, err := chunk.Documents(); err != nil {
				return err
			}
			if err := f.badNode(chunk, chunk.Node(), nil); err != nil {
				return err
			}
		}
	}
	// These come to light only when an object is first written as JSON, which may be long after it was read.
	if f.says(`unsupported type: map|already defined at line`) == nil {
		return nil
	}
	chunks := f.patches(k)
	for _, u := range f.uses(k, use{}) {
		if u.ref.Role == kustfile.Resource || u.ref.Role == kustfile.Patch {
			chunks = append(chunks, f.documents(u.name)...)
		}
	}
	for _, chunk := range chunks {
		if err := f.badNode(chunk, chunk.Node(), nil); err != nil {
			return err
		}
	}
	return nil
}

// badNode looks for valid YAML that the engine has said it cannot take.
func (f *failure) badNode(chunk manifest.Chunk, node *yaml.Node, path manifest.Path) error {
	seen := map[string]*yaml.Node{}
	for i, child := range node.Content {
		at := path.Item(i, nil)
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 1:
			at = path.Key(node.Content[i-1].Value)
		case node.Kind == yaml.MappingNode:
			if child.Tag != "!!str" && child.Tag != "!!merge" && strings.Contains(f.message, "unsupported type") {
				return chunk.PosOf(child).Errorf("%s: this key is not a string; put it in quotes", path.Key(child.Value))
			}
			if first := seen[child.Value]; first != nil && strings.Contains(f.message, "already defined") {
				return chunk.PosOf(child).Errorf("%s: also set on line %d; keep one", path.Key(child.Value), chunk.PosOf(first).Line)
			}
			seen[child.Value] = child
		case child.Tag == "!!null" && strings.Contains(f.message, "empty item at"):
			return chunk.PosOf(child).Errorf("%s: this item of the list is empty; remove it", at)
		}
		if err := f.badNode(chunk, child, at); err != nil {
			return err
		}
	}
	return nil
}

// engineID matches the engine's Kind.version.group/name.namespace. A name may hold dots, but a namespace may not.
const engineID = `(\w+)\.[^\s/]*/(\S+)\.([^\s.";]+)`

// duplicateID names both definitions of an object.
func (f *failure) duplicateID() error {
	m := f.says(`already registered id: ` + engineID)
	if m == nil {
		return nil
	}
	// A component adds to what its includer has.
	k := f.current()
	for i := len(f.chain) - 1; i > 0 && k != nil && k.Kind == "Component"; i-- {
		k = f.chain[i-1]
	}
	var routes [][]manifest.Position
	consider := func(id manifest.ID, pos manifest.Position, u use) {
		// The transformers of k itself have not run yet.
		for _, owner := range u.owners[:len(u.owners)-1] {
			id.Name, id.Namespace = owner.NamePrefix+id.Name+owner.NameSuffix, cmp.Or(owner.Namespace, id.Namespace)
		}
		if id.Kind == m[1] && id.Name == m[2] && (m[3] == "[noNs]" || m[3] == cmp.Or(id.Namespace, "default") || id.Namespace == "") {
			routes = append(routes, slices.Concat([]manifest.Position{pos}, u.route))
		}
	}
	for _, u := range f.uses(k, use{}) {
		if u.ref.Role > kustfile.Component {
			continue
		}
		for _, chunk := range f.documents(u.name) {
			docs, _ := chunk.Documents() // what does not parse is not the duplicate
			for _, o := range manifest.Objects(docs) {
				consider(o.ID(), o.Pos, u)
			}
		}
		if included := f.kustomizationIn(u.name); included != nil {
			u.owners = slices.Concat([]*kustfile.File{included}, u.owners)
			for field, generator := range generators(included) {
				kind := map[string]string{"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}[field[0].Key]
				if generator.Behavior == "" || generator.Behavior == "create" {
					consider(manifest.ID{Kind: kind, Name: generator.Name, Namespace: generator.Namespace}, included.Pos(field), u)
				}
			}
		}
	}
	if k == nil {
		return nil
	}
	message := fmt.Sprintf("%s/%s is defined twice; include it once, or give each its own name or namespace", m[1], m[2])
	pos := k.Pos(manifest.Keys("resources"))
	for i, route := range routes[:min(len(routes), 2)] {
		message += fmt.Sprintf("\n%s at %s, %s", []string{"first", "again"}[i], route[0], includedBy(route[1:]))
		pos = route[len(route)-1]
	}
	return pos.Errorf("%s", message)
}
