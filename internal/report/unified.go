package report

import (
	"bufio"
	"cmp"
	"io"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/escape"
	"kmt/internal/manifest"
)

// Unified writes a unified diff. What a reader must know of a change comes before it, in lines that start with #.
func Unified(w io.Writer, d *diff.Result, look Look) error {
	out := unified{Writer: bufio.NewWriter(w), Look: look}
	for _, section := range d.Sections {
		heading := section.Overlays != nil
		for i := range section.Changes {
			c := &section.Changes[i]
			if c.Hunks == nil && (c.Circumstances() == nil || d.Cluster != nil && !d.IsChange(c)) {
				continue
			}
			if heading {
				out.line(yellow, "# In "+strings.Join(section.Overlays, ", "))
				heading = false
			}
			for _, mark := range marks(c) {
				out.line(yellow, "# "+c.ID.String()+": "+mark)
			}
			if c.Hunks != nil {
				out.change(c)
			}
		}
	}
	return out.Flush()
}

// unifiedText returns one change's diff, without marks or colour.
func unifiedText(c *diff.Change) string {
	var b strings.Builder
	if c.Hunks != nil {
		out := unified{Writer: bufio.NewWriter(&b)}
		out.change(c)
		_ = out.Flush() // a Builder takes every write
	}
	return b.String()
}

// marks returns the reasons not to take a change's diff at face value.
func marks(c *diff.Change) []string {
	var marks []string
	switch c.Action {
	case diff.NeedsReplace:
		marks = append(marks, "apply will fail: needs a replace")
	case diff.Failed:
		marks = append(marks, "failed: "+c.Error)
	}
	if c.Unvalidated != "" {
		marks = append(marks, "not validated by the server: "+c.Unvalidated)
	}
	if c.Guess {
		marks = append(marks, "compared with "+c.OldID.Name+", which is a guess")
	}
	return append(marks, c.Circumstances()...)
}

// fileName names an object as kubectl diff does.
func fileName(id manifest.ID, version string) string {
	return escape.FileName(strings.TrimPrefix(strings.Join([]string{id.Group, version, id.Kind, id.Namespace, id.Name},
		"."), "."))
}

// A Look says what the unified diff gets besides its plain text.
type Look struct {
	// Colour also marks the changed words. Fields puts the YAML path of each hunk in its header.
	Colour, Fields bool
}

type unified struct {
	*bufio.Writer
	Look
}

func (u unified) change(c *diff.Change) {
	before, after := "old/"+fileName(cmp.Or(c.OldID, c.ID), c.Version), "new/"+fileName(c.ID, c.Version)
	u.line(bold, "diff -u -N "+before+" "+after)
	u.line(bold, "--- "+before)
	u.line(bold, "+++ "+after)
	var fields []manifest.Path
	if u.Fields {
		fields = c.HunkFields()
	}
	for i, hunk := range c.Hunks {
		if u.Fields && len(fields[i]) > 0 {
			hunk.Within = fields[i].String()
		}
		u.line(cyan, hunk.Header())
		for _, l := range diffLines(hunk.Lines, func(sign string) string { return sign }, u.Colour) {
			u.write(l)
		}
	}
}

func (u unified) line(s style, text string) { u.write(lineOf(s, text)) }

func (u unified) write(l line) {
	_, _ = u.WriteString(l.render(u.Colour)) // Flush returns the first error
}
