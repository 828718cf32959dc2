package provenance

import (
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// An operation is one item of a JSON patch.
type operation struct {
	node *yaml.Node
	// It takes away what is at from, and then puts something at to. Either may be nil.
	from, to   []string
	replaces   bool // even an item of a list, where the others insert one
	key, value *yaml.Node
}

func operationsOf(patch *Text) (operations []operation) {
	for _, node := range manifest.Items(patch.Root) {
		op := operation{node: node, to: pointerOf(node, "path")}
		switch verb := manifest.Scalar(node, "op"); verb {
		case "test":
			continue
		case "remove":
			op.from, op.to = op.to, nil
		case "move":
			op.from = pointerOf(node, "from")
		case "add", "replace":
			op.replaces = verb == "replace"
			op.key, op.value = manifest.MergedEntry(node, "value")
		}
		operations = append(operations, op)
	}
	return operations
}

func pointerOf(operation *yaml.Node, key string) []string {
	steps := strings.Split(manifest.Scalar(operation, key), "/")[1:]
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return steps
}

// A cursor follows one field through the operations of a patch, which move the items of its lists.
type cursor struct {
	path manifest.Path
	// lengths has that of the list at each step which enters one.
	lengths []int
}

func (t *texts) cursorAt(path manifest.Path, tree *yaml.Node) *cursor {
	c := &cursor{path: slices.Clone(path)}
	for i := range path {
		c.lengths = append(c.lengths, len(manifest.Items(t.in(tree, path[:i]))))
	}
	return c
}

// index reads the step of a pointer at a depth. A dash or a negative number counts from the end.
func (c *cursor) index(pointer []string, depth int) int {
	index, err := strconv.Atoi(pointer[depth])
	if err != nil {
		index = -1
	}
	if index < 0 {
		index += c.lengths[depth]
	}
	return index
}

// isBelow reports whether a pointer leads to the field, or to something that holds it.
func (c *cursor) isBelow(pointer []string) bool {
	if pointer == nil || len(pointer) > len(c.path) {
		return false
	}
	for i, step := range c.path[:len(pointer)] {
		if step.InList && c.index(pointer, i) != step.Index || !step.InList && pointer[i] != step.Key {
			return false
		}
	}
	return true
}

// resize allows for an item that comes into a list at a pointer, or with a negative count leaves it.
// It reports whether that is one of the field's lists.
func (c *cursor) resize(pointer []string, count int) bool {
	depth := len(pointer) - 1
	if depth < 0 || depth >= len(c.path) || !c.path[depth].InList || !c.isBelow(pointer[:depth]) {
		return false
	}
	c.lengths[depth] += max(count, 0)
	if c.index(pointer, depth) <= c.path[depth].Index {
		c.path[depth].Index += count
	}
	c.lengths[depth] += min(count, 0)
	return true
}

// operationOn undoes the operations of a JSON patch until it comes to the one that wrote a field.
func (o *Object) operationOn(c *Change) (w writing, isLiteral bool) {
	layer, path := o.Layers()[c.Layer], c.after.path
	text, at := o.textOf(layer), o.texts.cursorAt(path, layer.Tree)
	for _, op := range slices.Backward(operationsOf(text)) {
		if !at.isBelow(op.to) {
			if !op.replaces {
				at.resize(op.to, -1)
			}
			at.resize(op.from, 1)
			continue
		}
		w = writing{text: text, at: op.node}
		if op.key != nil {
			found := o.texts.carry(at.path[len(op.to):], op.value, op.value, history.JSONPatch)
			w.at, w.value = found.at, found.value
		}
		if op.key != nil && len(op.to) == len(path) {
			w.at = op.key
		}
		break
	}
	return w, w.value != nil && spells(w.value, c.after.value)
}

// removingOperation does the operations of a JSON patch until it comes to the one that takes a field away.
func (o *Object) removingOperation(c *Change, patch *Text) *yaml.Node {
	at := o.texts.cursorAt(c.before.path, o.Layers()[c.Layer-1].Tree)
	last := patch.Root
	for _, op := range operationsOf(patch) {
		if at.isBelow(op.from) {
			return op.node
		}
		at.resize(op.from, -1)
		if (op.replaces || !at.resize(op.to, 1)) && at.isBelow(op.to) {
			last = op.node
			if op.value == nil || o.texts.in(op.value, at.path[len(op.to):]) == nil {
				break
			}
		}
	}
	return last
}

// touches reports whether an operation is on the list at a path, inside it or above it, in whichever items.
func (op operation) touches(path manifest.Path) bool {
	return slices.ContainsFunc([][]string{op.from, op.to}, func(pointer []string) bool {
		n := min(len(pointer), len(path))
		return pointer != nil && slices.EqualFunc(pointer[:n], path[:n], func(text string, step manifest.Step) bool {
			return step.InList || text == step.Key
		})
	})
}
