package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/plan"
)

const (
	indent = "    "
	// A remark stays beside its title up to pageWidth. Values start no further right than lastColumn.
	pageWidth, lastColumn = 100, 48
)

// A layout writes the rows of a plan.
type layout struct {
	plan.Locator
	column int
}

func newLayout(d *diff.Result, rows ...[]plan.Row) layout {
	l := layout{Locator: plan.LocatorOf(d)}
	widen := func(text string) {
		if width := utf8.RuneCountInString(text) + 2; width <= lastColumn {
			l.column = max(l.column, width)
		}
	}
	for _, row := range slices.Concat(rows...) {
		widen(signOf(row) + " " + row.Title())
		for _, edit := range row.Edits {
			widen(indent + edit.Field)
		}
	}
	return l
}

// rows names the targets above each run of rows that share them.
func (l layout) rows(rows []plan.Row) (lines []line) {
	current := []string{"."} // the working directory needs no heading
	if len(l.Locator) != 1 {
		current = nil
	}
	for _, row := range rows {
		if targets := row.Targets(); targets != nil && !slices.Equal(targets, current) {
			if lines != nil {
				lines = append(lines, nil)
			}
			lines, current = append(lines, prose(cyan, "", "   ", "In "+l.Describe(targets)+":")...), targets
		}
		lines = append(lines, l.row(row)...)
	}
	return lines
}

func signOf(row plan.Row) string {
	signs := map[diff.Action]string{
		diff.Failed: "!", diff.NeedsReplace: "!", diff.Pruned: "-", diff.Removed: "-", diff.Created: "+",
		diff.LeftBehind: "=",
	}
	if row.Replaced && !row.Action.Fails() {
		return "-/+"
	}
	return cmp.Or(signs[row.Action], "~")
}

func (l layout) row(row plan.Row) []line {
	sign := signOf(row)
	colour := cmp.Or(map[byte]style{'!': boldRed, '-': red, '+': green, '~': yellow}[sign[0]], plain)
	lines := []line{{{colour, sign + " "}, {bold, row.Title()}}}
	for i, remark := range row.Remarks {
		if len(row.Objects) > 1 && remark.Level == plan.LosesData {
			remark.Text = "each: " + remark.Text
		}
		style := []style{plain, yellow, boldRed}[min(remark.Level, plan.Risky)]
		if title := l.pad(lines[0]); i == 0 && width(title)+len(remark.Text) <= pageWidth {
			lines[0] = append(title, segment{style, remark.Text})
		} else if len(lines) == 1 && i > 0 && width(lines[0])+len(remark.Text) <= pageWidth {
			lines[0] = append(lines[0], segment{plain, "; "}, segment{style, remark.Text})
		} else {
			lines = append(lines, prose(style, indent, indent+"  ", remark.Text)...)
		}
	}
	lines = append(lines, l.objects(row)...)
	lines = append(lines, problemLines(row.Problem)...)
	for _, edit := range row.Edits {
		lines = append(lines, l.edit(edit)...)
	}
	if row.Omitted > 0 {
		lines = append(lines, lineOf(dim, indent+"… "+diag.Count(row.Omitted, "more field")))
	}
	return lines
}

// problemLines keeps the start of a long error. The server can print a whole diff of Go structs in one.
func problemLines(problem string) (lines []line) {
	const most = 3
	texts := slices.Collect(strings.Lines(problem))
	for i, text := range texts {
		if i == most && len(texts) > most+1 {
			return append(lines, lineOf(dim, indent+"… "+diag.Count(len(texts)-most, "more line")))
		}
		lines = append(lines, prose(red, indent, indent+"  ", strings.TrimSuffix(text, "\n"))...)
	}
	return lines
}

// objects names those of a row that has several, with a line for each set of clusters or overlays. A dangerous row
// names them all.
func (l layout) objects(row plan.Row) (lines []line) {
	if len(row.Objects) == 1 {
		return nil
	}
	nameOf := func(o plan.Object) string { return o.Name }
	if !slices.ContainsFunc(row.Objects, func(o plan.Object) bool { return o.Kind != row.Objects[0].Kind }) {
		nameOf = func(o plan.Object) string { return strings.Replace(o.Name, o.Kind+"/", "", 1) } // the title has the kind
	}
	var places []string
	namesIn := map[string][]string{}
	for _, o := range row.Objects {
		place := l.Clusters(o.Targets)
		if namesIn[place] == nil {
			places = append(places, place)
		}
		namesIn[place] = append(namesIn[place], nameOf(o))
	}
	const mostPlaces = 6
	left, isOrdinary := len(row.Objects), row.Level < plan.Risky
	for i, place := range places {
		text, style := strings.Join(namesIn[place], ", "), plain
		if isOrdinary && i == mostPlaces && left > 1 {
			return append(lines, lineOf(dim, indent+"… "+diag.Count(left, "more object")))
		} else if isOrdinary {
			text, style = someOnALine(namesIn[place]), dim
		}
		if len(places) > 1 {
			text += " in " + place
		}
		lines, left = append(lines, prose(style, indent, indent+"  ", text)...), left-len(namesIn[place])
	}
	return lines
}

func someOnALine(names []string) string {
	few := 1
	for few < len(names) && len(diag.Some(names, few+1)) <= proseWidth {
		few++
	}
	return diag.Some(names, few)
}

func (l layout) edit(e plan.Edit) []line {
	head := l.pad(lineOf(plain, indent+e.Field))
	lines := []line{head}
	switch {
	case e.Summary != "":
		lines[0] = append(head, segment{plain, e.Summary})
	case e.Old == "":
		lines[0] = append(head, segment{green, "+ " + e.New})
	case e.New == "":
		lines[0] = append(head, segment{red, "- " + e.Old})
	case e.IsWide():
		lines = []line{lineOf(plain, indent+e.Field), {{plain, indent + indent}, {red, e.Old}},
			{{plain, indent + "  → "}, {green, e.New}}}
	default:
		lines[0] = append(head, segment{red, e.Old}, segment{plain, " → "}, segment{green, e.New})
	}
	lines = append(lines, diffLines(e.Lines, func(sign string) string { return indent + "  " + sign + " " }, true)...)
	if len(e.Lines) > 0 && e.Omitted > 0 {
		lines = append(lines, lineOf(dim, indent+"  … "+diag.Count(e.Omitted, "more line")))
	}
	return lines
}

func (l layout) pad(start line) line {
	return append(slices.Clip(start), segment{plain, strings.Repeat(" ", max(2, l.column-width(start)))})
}

func width(l line) int { return utf8.RuneCountInString(l.String()) }

func prose(s style, lead, indent, text string) (lines []line) {
	for _, text := range wrap(lead, indent, text) {
		lines = append(lines, lineOf(s, text))
	}
	return lines
}
