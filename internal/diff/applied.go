package diff

import (
	"cmp"
	"context"
	"runtime"

	"kmt/internal/mask"
	"kmt/internal/parallel"
)

// Applied returns the changes that an apply would make to a cluster. It needs opts.Around.
func Applied(outcomes []*Outcome, opts Options) []Change {
	changes := make([]Change, len(outcomes))
	errs := parallel.Each(context.Background(), runtime.GOMAXPROCS(0), outcomes, func(i int, o *Outcome) error {
		changes[i] = applied(o, opts)
		changes[i].findConsequences(cmp.Or(o.Match.Old, o.Live), o.After, opts.Kinds, opts.Around)
		changes[i].findLiveReset(o.Desired)
		return nil
	})
	for i, o := range outcomes {
		if errs[i] != nil {
			changes[i] = newChange(cmp.Or(o.Desired, o.Live), o.Match)
			changes[i].Action, changes[i].Error = Failed, errs[i].Error()
		}
	}
	findRestarts(changes, opts.Kinds, func(i int) bool { return isRolledOut(outcomes[i].Live) })
	return changes
}

func applied(o *Outcome, opts Options) Change {
	if opts.ShowSecrets || o.Cover == nil {
		return uncovered(o, opts, func(message string) string { return message })
	}
	covered := *o
	covered.Live, covered.Match.Old, covered.After = o.Cover.Old(o.Live, o.After), o.Cover.Old(o.Match.Old, o.After),
		o.Cover.New(o.After)
	if o.Desired != nil {
		covered.Desired = o.Cover.Template
	}
	if o.After == o.Live {
		covered.After = covered.Live
	}
	return uncovered(&covered, opts, func(message string) string { return o.Cover.Message(shorten(message, true)) })
}

// uncovered takes an outcome in whose objects only Secrets are left to hide. cover is for its messages.
func uncovered(o *Outcome, opts Options, cover func(message string) string) Change {
	c := newChange(cmp.Or(o.Desired, o.Live), o.Match)
	c.Method, c.Unvalidated, c.Fate, c.Action = o.Method, cover(o.Unvalidated), o.Fate, Unchanged
	c.Hidden = cover(c.Hidden)
	switch {
	case o.Desired == nil && o.Kept != "":
		c.Action = LeftBehind
	case o.Desired == nil:
		c.compare(o.Live, nil, opts)
		c.Action = Pruned
	case o.After != nil:
		opts.KeepUnchanged = opts.KeepUnchanged || o.Recreated != ""
		c.compare(cmp.Or(o.Match.Old, o.Live), o.After, opts)
	}
	if c.Action == Unchanged && o.Recreated != "" {
		c.Action = Changed
	}
	if c.Action == Unchanged && o.Err == nil {
		c.Waiting = ""
	}
	if o.Err == nil && o.Notes == nil {
		return c
	}

	redactSecret := opts.redactor(o.Desired, o.Live, o.After, o.Match.Old)
	redact := func(message string) string { return redactSecret(cover(message)) }
	maskPath := mask.Paths(cmp.Or(o.After, o.Live, o.Desired))
	for _, note := range o.Notes {
		if opts.Hides(c.ID, note.Field) {
			continue
		}
		// kmt's own notes quote only the key that they are about.
		field := maskPath(note.Field)
		if note.Kind == ServerWarning || len(field) < len(note.Field) && !opts.ShowSecrets {
			note.Text, note.Field = redact(note.Text), field
		}
		note.Text = cover(note.Text)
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
