package manifest

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	yaml "go.yaml.in/yaml/v3"
)

func isList(fields Fields) bool {
	kind := Get[string](fields, "kind")
	items, hasItems := fields["items"]
	// A custom kind, such as an AllowList, may have items too. It has a name, and they are no objects.
	isCustom := Get[string](fields, "metadata", "name") != "" &&
		!slices.ContainsFunc(Get[[]any](items), func(item any) bool { return Get[any](item, "metadata") != nil })
	return kind == "List" || hasItems && strings.HasSuffix(kind, "List") && !isCustom
}

// items takes a List apart. Each item keeps its own text where that means the same alone.
// One that leans on another's anchor, or on the list for its kind, is written anew.
func (v Value) items(list Fields) ([]Value, error) {
	items, ok := list["items"].([]any)
	if !ok && list["items"] != nil {
		pos, _ := v.start()
		return nil, pos.Errorf("the items of a List must be a list")
	}
	wrapper, texts := v.itemTexts()
	var values []Value
	if comments := wrapper.comments(); comments.Text != "" {
		values = append(values, Value{Chunk: comments})
	}
	for i, item := range items {
		value := Value{Chunk: Chunk{Pos: v.Pos}, Data: item}
		if len(texts) == len(items) {
			value.Chunk = texts[i]
		}
		if fields, ok := item.(Fields); ok && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["kind"], fields["apiVersion"] = strings.TrimSuffix(Get[string](list, "kind"), "List"), list["apiVersion"]
		}
		chunk, err := value.Standalone()
		if err != nil {
			return nil, err
		}
		values = append(values, Value{Chunk: chunk, Data: item})
	}
	return values, nil
}

// Standalone returns v's text if, read as YAML, that gives v's data; otherwise the data written as YAML.
func (v Value) Standalone() (Chunk, error) {
	if again, err := v.Decode(); err == nil && reflect.DeepEqual(again, v.Data) {
		return v.Chunk, nil
	}
	text, err := yamlv2.Marshal(v.Data)
	if err != nil {
		return Chunk{}, v.Pos.Errorf("cannot be written as YAML")
	}
	return Chunk{Text: string(text), Pos: v.Pos}, nil
}

// itemTexts cuts a List's text into its items, and the wrapper that is left.
func (c Chunk) itemTexts() (wrapper Chunk, items []Chunk) {
	var list struct{ Items []json.RawMessage }
	if json.Unmarshal([]byte(c.Text), &list) == nil {
		line, rest := 1, c.Text
		for _, raw := range list.Items {
			start := strings.Index(rest, string(raw))
			line += strings.Count(rest[:start], "\n")
			items = append(items, Chunk{Text: string(raw) + LineEnding(c.Text), Pos: c.at(line)})
			line += strings.Count(string(raw), "\n")
			rest = rest[start+len(raw):]
		}
		return Chunk{Pos: c.Pos}, items
	}

	root := c.Node()
	key, sequence := Entry(root, "items")
	if sequence == nil || sequence.Kind != yaml.SequenceNode || sequence.Style&yaml.FlowStyle != 0 {
		return c, nil
	}
	lines := strings.SplitAfter(c.Text, "\n")
	dash := sequence.Column - 1
	first, end := min(key.Line, len(lines)), len(lines)
	for i := 0; i < len(root.Content); i += 2 {
		if next := root.Content[i]; next.Line > key.Line {
			end = min(end, next.Line-1)
		}
	}
	var starts []int
	for i := first; i < end; i++ {
		if indentOf(lines[i]) == dash && strings.HasPrefix(lines[i][dash:], "-") {
			start := i
			for start > first && IsBlankOrComment(lines[start-1]) && strings.TrimSpace(lines[start-1]) != "" &&
				indentOf(lines[start-1]) <= dash {
				start-- // comments above an item belong to it
			}
			lines[i] = lines[i][:dash] + " " + lines[i][dash+1:]
			starts = append(starts, start)
		}
	}
	if len(starts) != len(sequence.Content) {
		return c, nil
	}
	starts = append(starts, end)
	for i, item := range sequence.Content {
		var text strings.Builder
		for _, line := range lines[starts[i]:starts[i+1]] {
			text.WriteString(line[min(indentOf(line), item.Column-1):])
		}
		items = append(items, Chunk{Text: text.String(), Pos: c.at(starts[i] + 1)})
	}
	return Chunk{Text: strings.Join(lines[:starts[0]], "") + strings.Join(lines[end:], ""), Pos: c.Pos}, items
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// comments returns the chunk's whole-line comments.
func (c Chunk) comments() Chunk {
	var text strings.Builder
	for line := range strings.Lines(c.Text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			text.WriteString(line)
		}
	}
	return Chunk{Text: text.String(), Pos: c.Pos}
}
