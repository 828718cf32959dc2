package report

import (
	"fmt"
	"maps"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// objectLines returns a line for each object that is not unchanged, most severe first.
func objectLines(s diff.Section) []string {
	name := namer(s)
	var lines []string
	for _, action := range diff.Actions() {
		for _, c := range s.Changes {
			if c.Action != action || action == diff.Unchanged {
				continue
			}
			line := fmt.Sprintf("%-16s%s", words(action), name(c.ID))
			if c.Fields != nil {
				line += ": " + some(fieldNames(&c))
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func fieldNames(c *diff.Change) []string {
	names := make([]string, len(c.Fields))
	for i, field := range c.Fields {
		names[i] = field.String()
	}
	return names
}

// consequences returns what the diffs of a section do not say by themselves.
func consequences(s diff.Section) []string {
	var generations, restarts, phrases []string
	objectsOf := map[string][]string{}
	name := namer(s)
	unvalidated := map[string][]string{}
	for _, c := range s.Changes {
		if c.Renamed() {
			generations = append(generations, generation(&c, name))
		}
		if c.Restart != nil {
			restarts = append(restarts, name(c.ID)+" restarts: "+some(c.Restart))
		}
		for _, phrase := range c.Circumstances() {
			if objectsOf[phrase] == nil {
				phrases = append(phrases, phrase)
			}
			objectsOf[phrase] = append(objectsOf[phrase], name(c.ID))
		}
		if c.Unvalidated != "" {
			unvalidated[c.Unvalidated] = append(unvalidated[c.Unvalidated], name(c.ID))
		}
	}
	var local []string
	for _, reason := range slices.Sorted(maps.Keys(unvalidated)) {
		local = append(local, fmt.Sprintf("%s: not validated by the server: %s", some(unvalidated[reason]), reason))
	}
	for i, phrase := range phrases {
		phrases[i] = some(objectsOf[phrase]) + ": " + phrase
	}
	return slices.Concat(generations, restarts, phrases, local)
}

// objectDiagnostics returns the warnings and the errors of a section's objects.
func objectDiagnostics(s diff.Section) (warnings, errors []diag.Diagnostic) {
	name := namer(s)
	for _, c := range s.Changes {
		for _, note := range c.Notes {
			warning := c.Pos.Warningf(diag.Code(note.Kind), "%s: %s", name(c.ID), note.Text)
			warning.Severity = note.Severity()
			warnings = append(warnings, warning)
		}
		if c.Action == diff.NeedsReplace {
			c.Error = "apply will fail: needs a replace: " + c.Error
		}
		if c.Error != "" {
			errors = append(errors, diag.Of(c.Pos.Errorf("%s: %s", name(c.ID), c.Error)))
		}
	}
	return warnings, errors
}

// linesOf returns diagnostics as they are printed.
func linesOf(lists ...[]diag.Diagnostic) []string {
	lines := []string{}
	for _, d := range slices.Concat(lists...) {
		lines = append(lines, d.Line())
	}
	return lines
}

func generation(c *diff.Change, name func(manifest.ID) string) string {
	line := fmt.Sprintf("%s replaces %s", name(c.ID), c.OldID.Name)
	if c.UsedBy.Name != "" {
		line += fmt.Sprintf(", which %s uses", c.UsedBy)
	}
	if c.Guess {
		line += " (a guess: another generation matches equally well)"
	}
	return line
}
