package diff

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"kmt/internal/mask"
	"kmt/internal/parallel"
)

// Applied returns the changes that an apply would make to a cluster.
func Applied(outcomes []*Outcome, opts Options) []Change {
	changes := make([]Change, len(outcomes))
	errs := parallel.Each(context.Background(), runtime.GOMAXPROCS(0), outcomes, func(i int, o *Outcome) error {
		changes[i] = applied(o, opts)
		return nil
	})
	for i, o := range outcomes {
		if errs[i] != nil {
			changes[i] = newChange(cmp.Or(o.Desired, o.Live), o.Match)
			changes[i].Action, changes[i].Error = Failed, errs[i].Error()
		}
	}
	findRestarts(changes)
	return changes
}

func applied(o *Outcome, opts Options) Change {
	c := newChange(cmp.Or(o.Desired, o.Live), o.Match)
	c.Method, c.Unvalidated = o.Method, o.Unvalidated
	switch {
	case o.Desired == nil:
		c.compare(o.Live, nil, opts)
		c.Action = Pruned
	case o.After != nil:
		c.compare(cmp.Or(o.Match.Old, o.Live), o.After, opts)
	}
	if o.Err == nil && o.Notes == nil {
		return c
	}

	redact := opts.redactor(o.Desired, o.Live, o.After, o.Match.Old)
	maskPath := mask.Paths(cmp.Or(o.After, o.Live, o.Desired))
	for _, note := range o.Notes {
		if slices.ContainsFunc(opts.Ignore, func(i Ignore) bool { return i.hides(c.ID, note.Field) }) {
			continue
		}
		// kmt's own notes quote only the key that they are about.
		field := maskPath(note.Field)
		if note.Kind == ServerWarning || len(field) < len(note.Field) && !opts.ShowSecrets {
			note.Text, note.Field = redact(note.Text), field
		}
		c.Notes = append(c.Notes, note)
	}
	if o.Err != nil {
		c.Action, c.Error = Failed, redact(o.Err.Error())
		if o.NeedsReplace {
			c.Action = NeedsReplace
		}
	}
	return c
}
