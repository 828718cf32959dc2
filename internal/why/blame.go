package why

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
)

// A Line is one line of an object's YAML, and the last line to set it.
type Line struct {
	Text string
	Pos  diag.Position
	By   string
}

// blame prints the object as kmt build does, and reads that again to learn which field is on which line.
func (v *viewer) blame(o *provenance.Object) ([]Line, error) {
	shown := o.Object
	if masked := v.maskedVersions(o); masked != nil {
		shown = masked[len(masked)-1].Object
	}
	text, err := sigsyaml.Marshal(v.withoutCopies(o, nil, shown.Object))
	if err != nil {
		return nil, err
	}
	var lines []Line
	for line := range strings.Lines(string(text)) {
		lines = append(lines, Line{Text: mask.Tokens(strings.TrimSuffix(line, "\n"))})
	}
	b := blamer{o, lines}
	b.mark(manifest.Chunk{Text: string(text)}.Node(), nil)
	// What is left continues a value, or is a key that stands for hidden ones.
	for i := 1; i < len(lines); i++ {
		if lines[i].Pos.File == "" {
			lines[i].Pos, lines[i].By = lines[i-1].Pos, lines[i-1].By
		}
	}
	return lines, nil
}

// withoutCopies returns a value with all that was copied from a Secret hidden.
func (v *viewer) withoutCopies(o *provenance.Object, path manifest.Path, value any) any {
	switch value := value.(type) {
	case manifest.Fields:
		fields := manifest.Fields{}
		for key, child := range value {
			fields[key] = v.withoutCopies(o, path.Key(key), child)
		}
		return fields
	case []any:
		items := slices.Clone(value)
		for i, item := range items {
			items[i] = v.withoutCopies(o, path.Item(i, item), item)
		}
		return items
	}
	if v.isCopied(o, o.History(path)) {
		return mask.Hidden
	}
	return value
}

type blamer struct {
	object *provenance.Object
	lines  []Line
}

// mark blames the lines of all that is inside a node. Of the fields that start on one line, the innermost counts.
func (b blamer) mark(node *yaml.Node, path manifest.Path) {
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			b.markField(child.Line, child, path.Item(i, manifest.Fields{"name": manifest.Scalar(child, "name")}))
		case i%2 == 1:
			b.markField(node.Content[i-1].Line, child, path.Key(node.Content[i-1].Value))
		}
	}
}

func (b blamer) markField(line int, value *yaml.Node, path manifest.Path) {
	changes := slices.DeleteFunc(b.object.History(path), provenance.Change.IsConversion)
	c, found := provenance.LastAdded(changes)
	if found && len(value.Content) == 0 {
		c = changes[len(changes)-1]
	}
	if found && line <= len(b.lines) {
		b.lines[line-1].Pos, b.lines[line-1].By = c.Pos(), c.By()
	}
	if pos, found := b.object.FirstLine(c); found && value.Style&yaml.LiteralStyle != 0 {
		for range strings.Lines(value.Value) {
			if line < len(b.lines) {
				b.lines[line].Pos, b.lines[line].By = pos, c.By()
			}
			line, pos.Line = line+1, pos.Line+1
		}
	}
	b.mark(value, path)
}
