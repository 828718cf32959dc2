package check

import (
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
	"kmt/internal/validate"
)

// checkApp takes what came of tracing an app. An error that a rule reports is a finding, and no failure.
func (c *checker) checkApp(a *app.App, trace *provenance.Trace, err error) (*checkedInput, error) {
	if a.Kind == app.File {
		in := c.check("", nil, trace)
		in.isLoose = true
		return in, nil
	}
	isErr := func(p app.Problem) bool { return p.Sentence().Error() == err.Error() }
	if err != nil && slices.ContainsFunc(a.Problems, isErr) {
		err = nil
	} else if err != nil {
		err = inApp(err, a)
	}
	return c.check(a.Path, a, trace), err
}

func inApp(err error, a *app.App) error {
	d := diag.Of(err)
	if a.IsDefined() {
		first, rest, hasMore := strings.Cut(d.Message, "\n")
		d.Message = first + " (in " + a.FullName() + ")"
		if hasMore {
			d.Message += "\n" + rest
		}
	}
	return d
}

// appProblems reports what was found while the app was rendered.
func appProblems(in *checkedInput) {
	for i := 0; in.app != nil && i < len(in.app.Problems); i++ {
		if p := in.app.Problems[i]; p.Code == in.rule.code {
			in.add(Finding{Diagnostic: p.Diagnostic, Object: p.Object, Path: p.Path})
		}
	}
}

// A destination is one of the real clusters that the apps of an entry point go to.
type destination struct {
	entry *app.Cluster
	name  string
}

// definitionsOf returns the CRDs that are rendered for the cluster that an app goes to.
func (c *checker) definitionsOf(a *app.App) definitions {
	found, _ := c.clusters.Get(destination{a.Cluster, a.Destination}, func() (definitions, error) {
		var objects []*manifest.Object
		for _, other := range a.Cluster.Apps {
			if other.Destination == a.Destination {
				objects = append(objects, other.Objects...)
			}
		}
		return definitionsIn(objects), nil
	})
	return found
}

// isUnknown reports whether a text stands for a value that kmt does not have, or may not show.
func (in *checkedInput) isUnknown(text string) bool {
	return in.app != nil && (mask.HasToken(text) || in.app.HoldsUnresolved(text) ||
		slices.ContainsFunc(in.app.Unset, func(name string) bool { return app.Mentions(text, name) }))
}

// mayBeVariable reports whether a fault could go away once the variables have their values.
func (o *checkedObject) mayBeVariable(fault validate.Fault) (may bool) {
	if o.in.app == nil {
		return false
	}
	value, _ := fault.Path.Lookup(o.Fields())
	switch {
	case slices.ContainsFunc(fault.Path.Keys(), o.in.isUnknown):
		return true
	case fault.Code == validate.UnknownField:
		return false
	case fault.Code == validate.WrongType:
		return o.in.isUnknown(manifest.Get[string](value))
	case fault.Code == validate.SelectorMismatch || fault.Code == validate.MissingVolume: // the message has the other side
		may = o.in.isUnknown(fault.Message)
	}
	mask.EachText(value, func(text string) { may = may || o.in.isUnknown(text) })
	return may
}
