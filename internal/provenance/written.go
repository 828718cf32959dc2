package provenance

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// written looks for a change's field in the text of its step. It may also find a line that gives no value.
func (o *Object) written(c *Change) (w writing, isLiteral bool) {
	layer, path := o.Layers()[c.Layer], c.after.path
	switch kind := c.Step.Kind; kind {
	case history.Generator:
		w = o.generated(layer, path)
		return w, w.text != nil
	case history.JSONPatch:
		return o.operationOn(c)
	case history.MergePatch:
		if c.Action == Kept && o.onlyChooses(c) {
			return w, false
		}
	case history.Resource, history.Chart:
	default:
		return w, false
	}
	text := o.textOf(layer)
	found := o.texts.carry(path, layer.Tree, text.Root, c.Step.Kind)
	if found.value == nil || c.Step.Kind == history.MergePatch && !spells(found.value, c.after.value) {
		return w, false
	}
	return writing{text, found.at, found.value}, true
}

// spells reports whether a node of a patch could have given a value, if need be as a string.
func spells(written, value *yaml.Node) bool {
	return written.Kind == value.Kind && written.Value == value.Value || !differs(written, value)
}

// namesakeIn finds the line of a patch that set a field which it does not name. A label that a transformer has put
// in several places is one node, so a patch to one of them sets them all.
func (o *Object) namesakeIn(patch *Text, s spot) writing {
	w := patch.whole()
	for field := range (Field{object: o, node: patch.Root}).below {
		if key := s.path[len(s.path)-1].Key; key != "" && field.Path[len(field.Path)-1].Key == key &&
			field.node.Value == s.value.Value {
			w.at = field.node
		}
	}
	return w
}

// onlyChooses reports whether a merge patch has a field just to say which object or item it means.
func (o *Object) onlyChooses(c *Change) bool {
	path, tree := c.after.path, o.Layers()[c.Layer].Tree
	if last := len(path) - 1; last > 0 && path[last-1].InList && !path[last].InList {
		return path[last].Key == mergeKey(o.texts.in(tree, path[:last]))
	}
	identity := []string{"", "apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"}
	return len(path) <= 2 && slices.Contains(identity, path.String())
}

// remover finds the line that took a field away.
func (o *Object) remover(c *Change) writing {
	layers, path := o.Layers(), c.before.path
	layer := layers[c.Layer]
	if c.Step.Kind == history.LocalConfig {
		earlier := &Object{texts: o.texts, layers: layers[:c.Layer]}
		changes := earlier.History(manifest.Keys("metadata", "annotations", "config.kubernetes.io/local-config"))
		return changes[len(changes)-1].writing
	}
	text := o.textOf(layer)
	w := text.whole()
	switch {
	case c.Step.Kind == history.JSONPatch:
		w.at = o.removingOperation(c, text)
	case c.Step.Kind != history.MergePatch:
	case len(layer.Tree.Content) == 0:
		w = o.texts.below(w, manifest.Keys("$patch"))
	default:
		w.at = o.texts.carry(path, layers[c.Layer-1].Tree, text.Root, history.MergePatch).at
	}
	return w
}
