package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"

	"kmt/internal/escape"
	"kmt/internal/history"
	"kmt/internal/provenance"
	"kmt/internal/why"
)

// A whyRow is a place, what asked for the step there, and the rest of the line. A heading has only the rest.
type whyRow struct{ place, by, rest string }

// Why writes the object with each line's source in the margin or, for a field, a line for each change.
func Why(w io.Writer, a *why.Answer, asksField bool) error {
	var rows []whyRow
	for _, line := range a.Lines {
		rows = append(rows, whyRow{line.Pos.String(), line.By, line.Text})
	}
	if !asksField && a.Removal != nil {
		rows = append(rows, whyRow{a.Removal.Pos.String(), a.Removal.By, a.Object.String() + " is removed"})
	}
	indent := "  "
	if a.IsExact {
		indent = ""
	}
	for i := 0; asksField && i < len(a.Fields); i++ {
		heading, changes := a.Fields[i].Path.String(), a.Fields[i].Changes
		if changes[len(changes)-1].Action == provenance.Removed { // another item may have its index now
			heading += " (gone)"
		}
		if !a.IsExact {
			rows = append(rows, whyRow{rest: heading})
		}
		for _, c := range changes {
			rows = append(rows, whyRow{indent + c.Pos.String(), c.By, changeText(c)})
		}
	}
	return writeWhyRows(w, rows)
}

func writeWhyRows(w io.Writer, rows []whyRow) error {
	var placeWidth, byWidth int
	for _, row := range rows {
		placeWidth = max(placeWidth, utf8.RuneCountInString(row.place))
		byWidth = max(byWidth, utf8.RuneCountInString(row.by))
	}
	if byWidth > 0 {
		byWidth += 2
	}
	out := bufio.NewWriter(w)
	for _, row := range rows {
		line := row.rest
		if row.place != "" {
			line = strings.TrimRight(fmt.Sprintf("%-*s  %-*s%s", placeWidth, row.place, byWidth, row.by, row.rest), " ")
		}
		fmt.Fprintln(out, escape.Line(line))
	}
	return out.Flush()
}

func changeText(c why.Change) string {
	if c.Action == provenance.Removed {
		return "(removed)"
	}
	text := valueText(c.New)
	if c.Action == provenance.Kept {
		text += "  (unchanged)"
	}
	if c.Template != "" {
		text += "  (" + c.Template + ")"
	}
	for _, source := range c.Sources {
		if c.Step == history.Reference {
			text += fmt.Sprintf("  (follows %s)", source.Object)
		} else {
			text += fmt.Sprintf("  (from %s at %s)", strings.TrimSpace(source.Object.String()+" "+source.Path.String()),
				source.Pos)
		}
	}
	return text
}

// valueText writes a value on one line. Quotes show where YAML would need them to see a string.
func valueText(value any) string {
	text, isText := value.(string)
	if placeholder, ok := value.(why.Placeholder); ok {
		return string(placeholder)
	}
	if first, rest, _ := strings.Cut(text, "\n"); rest != "" {
		return fmt.Sprintf("%s ... (%d lines)", first, strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1)
	}
	if written, err := yaml.Marshal(text); isText && err == nil && text == strings.TrimSpace(text) && written[0] != '"' {
		return text
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(quoted.String())
}
