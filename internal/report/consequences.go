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
	name := s.Namer()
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
	var generations, restarts []string
	name := s.Namer()
	for _, c := range s.Changes {
		if c.Renamed() {
			generations = append(generations, generation(&c, name))
		}
		if c.Restart != nil {
			restarts = append(restarts, name(c.ID)+" restarts: "+some(c.Restart))
		}
	}
	return slices.Concat(generations, restarts, phraseLines(s.Changes, name))
}

// unvalidatedLines returns one for each reason, whichever sections it holds in.
func unvalidatedLines(sections []diff.Section) (lines []string) {
	var all diff.Section
	for _, s := range sections {
		all.Changes = append(all.Changes, s.Changes...)
	}
	name, objects := all.Namer(), map[string][]string{}
	for _, c := range all.Changes {
		if c.Unvalidated != "" {
			objects[c.Unvalidated] = append(objects[c.Unvalidated], name(c.ID))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(objects)) {
		lines = append(lines, fmt.Sprintf("%s: not validated by the server: %s", some(objects[reason]), reason))
	}
	return lines
}

// phraseLines returns one for each circumstance and consequence, with the objects that it holds for.
func phraseLines(changes []diff.Change, name func(manifest.ID) string) (phrases []string) {
	objectsOf := map[string][]string{}
	for _, c := range changes {
		own := c.Circumstances()
		for _, consequence := range c.Consequences {
			own = append(own, consequence.Phrase())
		}
		for _, phrase := range own {
			if objectsOf[phrase] == nil {
				phrases = append(phrases, phrase)
			}
			objectsOf[phrase] = append(objectsOf[phrase], name(c.ID))
		}
	}
	for i, phrase := range phrases {
		phrases[i] = some(objectsOf[phrase]) + ": " + phrase
	}
	return phrases
}

// noteLinesOf returns the notes of a section's objects. A guess that holds for several gets one line.
func noteLinesOf(s diff.Section) (lines []string) {
	name := s.Namer()
	guessed := map[string][]string{}
	for _, c := range s.Changes {
		for _, note := range c.Notes {
			if note.Kind == diff.Guessed {
				guessed[note.Text] = append(guessed[note.Text], name(c.ID))
			}
		}
	}
	for _, c := range s.Changes {
		for _, note := range c.Notes {
			if names := guessed[note.Text]; len(names) < 2 {
				lines = append(lines, noteAt(c.Pos, name(c.ID), note).Line())
			} else if names[0] == name(c.ID) {
				lines = append(lines, noteAt(diag.Position{}, some(names), note).Line())
			}
		}
	}
	return lines
}

func noteAt(pos diag.Position, objects string, note diff.Note) diag.Diagnostic {
	d := pos.Warningf(diag.Code(note.Kind), "%s: %s", objects, note.Text)
	d.Severity = note.Severity()
	return d
}

// objectDiagnostics returns the warnings and the errors of a section's objects.
func objectDiagnostics(s diff.Section) (warnings, errors []diag.Diagnostic) {
	name := s.Namer()
	for _, c := range s.Changes {
		for _, note := range c.Notes {
			if note.Severity() != diag.Note {
				warnings = append(warnings, noteAt(c.Pos, name(c.ID), note))
			}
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
