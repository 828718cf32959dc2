package report

import (
	"fmt"
	"maps"
	"slices"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// objects returns a line for each object that is not unchanged, gravest first.
func (s Section) objects(name func(manifest.ID) string) []string {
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
func (s Section) consequences(name func(manifest.ID) string) []string {
	var generations, restarts, warnings, errors []string
	unvalidated := map[string][]string{}
	for _, c := range s.Changes {
		if c.Renamed() {
			generations = append(generations, generation(&c, name))
		}
		if c.Restart != nil {
			restarts = append(restarts, name(c.ID)+" restarts: "+some(c.Restart))
		}
		if c.Unvalidated != "" {
			unvalidated[c.Unvalidated] = append(unvalidated[c.Unvalidated], name(c.ID))
		}
		for _, note := range c.Notes {
			warnings = append(warnings, fmt.Sprintf("warning: %s: %s", name(c.ID), note.Text))
		}
		if c.Action == diff.NeedsReplace {
			errors = append(errors, fmt.Sprintf("error: %s: %s: apply will fail: needs a replace: %s", c.Pos, name(c.ID), c.Error))
		} else if c.Error != "" {
			errors = append(errors, fmt.Sprintf("error: %s: %s: %s", c.Pos, name(c.ID), c.Error))
		}
	}
	var local []string
	for _, reason := range slices.Sorted(maps.Keys(unvalidated)) {
		local = append(local, fmt.Sprintf("%s: not validated by the server: %s", some(unvalidated[reason]), reason))
	}
	return slices.Concat(generations, restarts, local, warnings, errors)
}

func generation(c *diff.Change, name func(manifest.ID) string) string {
	line := fmt.Sprintf("%s replaces %s", name(c.ID), c.OldID.Name)
	if c.UsedBy.Name != "" {
		line += fmt.Sprintf(", which %s uses", c.UsedBy)
	}
	if c.Guess {
		line += " (a guess: another generation fits as well)"
	}
	return line
}
