package provenance

import (
	"slices"
	"strconv"
	"strings"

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
	if found.value == nil || c.Step.Kind == history.MergePatch && c.Action == Kept && differs(found.value, c.after.value) {
		return w, false
	}
	return writing{text, found.at, found.value}, true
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
		return path[last].Key == mergeKey(o.texts.carry(path[:last], tree, tree, c.Step.Kind).value)
	}
	identity := []string{"", "apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"}
	return len(path) <= 2 && slices.Contains(identity, path.String())
}

// operationOn chooses the operation of a JSON patch that wrote a field. An index in its path may have shifted since,
// so for a field that did change, its value counts for more.
func (o *Object) operationOn(c *Change) (best writing, isLiteral bool) {
	layer, path, bestScore := o.Layers()[c.Layer], c.after.path, 0
	text := o.textOf(layer)
	for _, operation := range manifest.Items(text.Root) {
		pointer, verb := pointerOf(operation, "path"), manifest.Scalar(operation, "op")
		if verb == "test" || verb == "remove" || len(pointer) > len(path) || !overlaps(pointer, path, false) {
			continue
		}
		w, score := writing{text: text, at: operation}, 1
		if key, value := manifest.MergedEntry(operation, "value"); key != nil && verb != "copy" && verb != "move" {
			built := o.texts.carry(path[:len(pointer)], layer.Tree, layer.Tree, history.Resource).value
			found := o.texts.carry(path[len(pointer):], built, value, history.JSONPatch)
			if found.value == nil || differs(found.value, c.after.value) {
				continue
			}
			w.at, w.value = found.at, found.value
			if len(pointer) == len(path) {
				w.at = key
			}
			if len(pointer) > 0 && path[len(pointer)-1].InList && content(value) == content(built) {
				score += 2
			}
		}
		isExact := overlaps(pointer, path, true)
		if isExact {
			score++
		}
		if score >= bestScore && (isExact || c.Action != Kept) {
			best, bestScore = w, score
		}
	}
	return best, best.value != nil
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
	case c.Step.Kind == history.MergePatch && len(layer.Tree.Content) > 0:
		w.at = o.texts.carry(path, layers[c.Layer-1].Tree, text.Root, history.MergePatch).at
	case c.Step.Kind == history.JSONPatch:
		for _, exactly := range []bool{false, true} {
			for _, operation := range manifest.Items(text.Root) {
				pointer, verb := pointerOf(operation, "path"), manifest.Scalar(operation, "op")
				if verb == "move" && overlaps(pointerOf(operation, "from"), path, exactly) {
					pointer = pointerOf(operation, "from")
				}
				inserts := verb == "add" && len(pointer) > 0 && isIndex(pointer[len(pointer)-1])
				if verb != "test" && !inserts && len(pointer) <= len(path) && overlaps(pointer, path, exactly) {
					w.at = operation
				}
			}
		}
	}
	return w
}

// pointerOf returns the steps of a path in a JSON patch's operation.
func pointerOf(operation *yaml.Node, key string) []string {
	steps := strings.Split(manifest.Scalar(operation, key), "/")[1:]
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return steps
}

// overlaps reports whether one of a JSON pointer and a path is the start of the other. Unless it is to be exactly
// so, any index matches any item.
func overlaps(pointer []string, path manifest.Path, exactly bool) bool {
	n := min(len(pointer), len(path))
	return slices.EqualFunc(pointer[:n], path[:n], func(text string, step manifest.Step) bool {
		if step.InList {
			return !exactly || text == strconv.Itoa(step.Index)
		}
		return text == step.Key
	})
}

func isIndex(step string) bool { return step != "" && strings.Trim(step, "-0123456789") == "" }
