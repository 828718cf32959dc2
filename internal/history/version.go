package history

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"

	"kmt/internal/manifest"
)

// A Version is an object as one step left it. Its tree never changes, and shares its unchanged parts with the one
// before. It lacks the annotations in which kustomize keeps its own notes.
type Version struct {
	Step *Step
	Tree *yaml.Node
	// MergeKeys is set after a merge patch.
	MergeKeys MergeKeys
}

// MergeKeys has the keys of each list of an object that kustomize merges item by item. It replaces any other list.
type MergeKeys map[string][]string

// Of returns the keys of the list at path, or nil.
func (m MergeKeys) Of(path manifest.Path) []string { return m[strings.Join(path.Keys(), "/")] }

// Versions are those of one object, the oldest first.
type Versions []Version

// After returns the versions, with the live object added if step changed it. A patch is added in any case.
//
// To see a value overwritten by the same value, After stamps each live scalar with the number of the version in
// which it first appears. The stamp is kept in Column, which nothing prints and which kustomize's setters reset.
func (vs Versions) After(step *Step, live *yaml.Node) Versions {
	var before *yaml.Node
	if len(vs) > 0 {
		before = vs[len(vs)-1].Tree
	}
	tree := snapshot(live, before, stampOf(len(vs)), atTop)
	if tree == before && !step.Kind.IsPatch() {
		return vs
	}
	return append(vs, Version{Step: step, Tree: tree})
}

// EndedBy returns the versions of an object that step has removed.
func (vs Versions) EndedBy(step *Step) Versions {
	return append(vs, Version{Step: step, Tree: &yaml.Node{Kind: yaml.MappingNode}})
}

func stampOf(index int) int { return -index - 1 }

// Touch makes a live scalar count as written by the step that is running, for one that sets nothing but Value.
func Touch(live *yaml.Node) { live.Column = 0 }

// WrittenIn reports whether a scalar of a version's tree was put there by the step of the version at index.
func WrittenIn(scalar *yaml.Node, index int) bool { return scalar.Column == stampOf(index) }

// A level says how near a node is to the object's annotations.
type level int

const (
	elsewhere level = iota
	atTop
	atMetadata
	atAnnotations
)

// snapshot returns before, if live still equals it, and otherwise a copy of live. before may be nil.
func snapshot(live, before *yaml.Node, stamp int, at level) *yaml.Node {
	if live.Kind == yaml.ScalarNode && live.Column >= 0 {
		live.Column = stamp
	}
	same := before != nil && before.Kind == live.Kind && (live.Kind != yaml.ScalarNode ||
		before.Value == live.Value && before.Tag == live.Tag && before.Style == live.Style && before.Column == live.Column)
	var earlier, content []*yaml.Node
	if same {
		earlier = before.Content
	}
	children := withoutNotes(live, at)
	for i, child := range children {
		var old *yaml.Node
		if i < len(earlier) {
			old = earlier[i]
		}
		copied := snapshot(child, old, stamp, at.below(children, i))
		if content == nil && copied != old {
			content = append(make([]*yaml.Node, 0, len(children)), earlier[:i]...)
		}
		if content != nil {
			content = append(content, copied)
		}
	}
	if content == nil {
		if same && len(children) == len(earlier) {
			return before
		}
		content = earlier[:len(children)]
	}
	copied := *live
	copied.Content = content
	return &copied
}

func (at level) below(children []*yaml.Node, i int) level {
	switch {
	case at == elsewhere || i%2 == 0:
	case at == atTop && children[i-1].Value == "metadata":
		return atMetadata
	case at == atMetadata && children[i-1].Value == "annotations":
		return atAnnotations
	}
	return elsewhere
}

// withoutNotes returns a node's content, less kustomize's own annotations and a mapping that holds no others.
func withoutNotes(node *yaml.Node, at level) []*yaml.Node {
	if at < atMetadata || node.Kind != yaml.MappingNode {
		return node.Content
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		isNote := at == atAnnotations && slices.Contains(resource.BuildAnnotations, pair[0].Value) ||
			at.below(pair, 1) == atAnnotations && len(withoutNotes(pair[1], atAnnotations)) == 0
		if !isNote {
			kept = append(kept, pair...)
		}
	}
	return kept
}

// PathTo returns the path from a live tree to one of its nodes.
func PathTo(tree, node *yaml.Node) (path manifest.Path, found bool) {
	for i, child := range tree.Content {
		if rest, found := PathTo(child, node); found && tree.Kind == yaml.SequenceNode {
			return append(manifest.Path{{InList: true, Index: i, Name: manifest.Scalar(child, "name")}}, rest...), true
		} else if found {
			return append(manifest.Keys(tree.Content[i-i%2].Value), rest...), true
		}
	}
	return nil, tree == node
}
