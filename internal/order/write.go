package order

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"kmt/internal/escape"
	"kmt/internal/manifest"
)

const header = "# Source: "

// YAML returns docs, which hold the plan's objects, as one stream in the plan's order.
// Each object is headed by the name of its file, unless that is unnamed or it has a header already.
func (p Plan) YAML(docs []manifest.Document, unnamed string) ([]byte, error) {
	groups, size := withComments(docs), 0
	for _, doc := range docs {
		size += len(doc.Text) + len(doc.Pos.File) + len(header+"\n---\n")
	}
	out := bytes.NewBuffer(make([]byte, 0, size))
	for _, step := range p.Steps {
		for _, doc := range groups[step.Object] {
			text, err := asYAML(doc)
			if err != nil {
				return nil, err
			}
			end := manifest.LineEnding(text)
			if doc.Object != nil && doc.Pos.File != unnamed && !hasHeader(text) {
				text = header + escape.Line(doc.Pos.File) + end + text
			}
			// kubectl takes a stream that starts with a brace to be JSON throughout.
			if out.Len() > 0 || startsWithBrace(text) {
				out.WriteString("---" + end)
			}
			out.WriteString(text)
		}
	}
	return out.Bytes(), nil
}

// withComments gives each object its own document and those of comments alone that travel with it:
// the ones above it, and the ones that end its file.
func withComments(docs []manifest.Document) map[*manifest.Object][]manifest.Document {
	groups := make(map[*manifest.Object][]manifest.Document, len(docs))
	var last *manifest.Object
	lastStart, start := 0, 0
	for i, doc := range docs {
		switch {
		case doc.Object != nil:
			last, lastStart, start = doc.Object, start, i+1
			groups[last] = docs[lastStart:start]
		case last == nil:
		case i+1 == len(docs) || doc.Pos.File == last.Pos.File && doc.Pos.File != docs[i+1].Pos.File:
			start = i + 1
			groups[last] = docs[lastStart:start]
		}
	}
	return groups
}

// asYAML returns a document's own text, unless that is JSON which YAML would read otherwise, as it would "\/".
func asYAML(doc manifest.Document) (string, error) {
	if doc.Object == nil || !startsWithBrace(doc.Text) {
		return doc.Text, nil
	}
	chunk, err := manifest.Value{Chunk: doc.Chunk, Data: doc.Object.Object}.Standalone()
	return chunk.Text, err
}

func startsWithBrace(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }

func hasHeader(text string) bool {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, header) {
			return true
		}
		if !manifest.IsBlankOrComment(line) {
			break
		}
	}
	return false
}

// Explain writes the plan as a table.
func (p Plan) Explain(w io.Writer) error {
	cell := func(text string) string { return strings.ReplaceAll(escape.Line(text), "\t", "␉") }
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "#\tOBJECT\tSOURCE\tREASON")
	for i, step := range p.Steps {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", i+1, cell(step.Object.ID().Qualified()), cell(step.Object.Pos.String()),
			cell(step.Reason))
	}
	return table.Flush()
}
