package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/cluster"
	"kmt/internal/config"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/predict"
	"kmt/internal/target"
)

// Apps are some that a repository deploys, and the cluster to compare them with.
type Apps struct {
	Globs       []string
	Connection  *cluster.Connection
	Build       target.Options
	ShowSecrets bool
	// Select is target.Select, for the repository.
	Select func(target.Scope, target.Options, *diag.Log) (*target.Selection, error)
	Log    *diag.Log
}

// Rendered are the apps, ready to compare.
type Rendered struct {
	Config *config.Config

	connection *cluster.Connection
	inputs     []*predict.Input
	// rest has what is known before any object is compared.
	rest diff.Result
}

// Render renders the apps that go to the cluster, with the values that it has for them.
func (c Apps) Render(ctx context.Context) (*Rendered, error) {
	if err := c.Connection.Client.Ping(ctx); err != nil {
		return nil, err
	}
	live := &liveCluster{ctx: ctx, Connection: c.Connection}
	build, err := live.forCharts(c.Build)
	if err != nil {
		return nil, err
	}
	scope := target.Scope{Wants: target.Apps, Apps: c.Globs, ShowSecrets: c.ShowSecrets, Live: live.get}
	selection, err := c.Select(scope, build, c.Log)
	if err != nil {
		return nil, err
	}
	apps, err := selection.Matching(c.Globs)
	if err != nil {
		return nil, err
	}
	r := &Rendered{Config: selection.Config, connection: c.Connection}
	apps, err = live.choose(apps, selection.Deployed.Clusters, &r.rest, c.Log)
	if err != nil {
		return nil, err
	}
	r.rest.Notes = slices.Concat(r.rest.Notes, live.notes(), app.ClusterNotes(apps), selection.Notes)
	apps = slices.DeleteFunc(apps, func(a *app.App) bool { return !r.admit(a, c.Log) })

	// The server needs the values of Secrets, and the report their tokens. A value can change its type, so each form
	// takes a render.
	revealed := apps
	if slices.ContainsFunc(apps, hasToken) {
		scope.ShowSecrets = true
		again, err := c.Select(scope, build, &diag.Log{})
		if err != nil {
			return nil, errors.New("the apps cannot be rendered with the values of their Secrets; kmt render says why")
		}
		revealed = again.Deployed.Apps()
	}
	twins := map[string]*app.App{}
	for _, a := range revealed {
		twins[string(a.Kind)+" "+a.FullName()] = a
	}
	for _, a := range apps {
		if twin := twins[string(a.Kind)+" "+a.FullName()]; twin != nil && twin.IsRendered() &&
			slices.EqualFunc(a.Objects, twin.Objects, func(x, y *manifest.Object) bool { return x.GetKind() == y.GetKind() }) {
			r.inputs = append(r.inputs, &predict.Input{Objects: twin.Objects, App: twin, Shown: a})
		} else {
			r.skip(a, "a Secret decides its name or its objects; --show-secrets compares it")
		}
	}
	return r, nil
}

func hasToken(a *app.App) (has bool) {
	for _, o := range append([]*manifest.Object{cmp.Or(a.Definition, manifest.New(nil))}, a.Objects...) {
		mask.EachText(o.Object, func(text string) { has = has || mask.HasToken(text) })
	}
	return has
}

func (r *Rendered) skip(a *app.App, reason string) {
	r.rest.Skipped = append(r.rest.Skipped, diag.Skipped{Path: a.FullName(), Reason: reason})
}

// admit reports whether an app's objects are fit to compare, and records what is wrong with it.
func (r *Rendered) admit(a *app.App, log *diag.Log) bool {
	fail := func(err error) {
		d := diag.Of(err)
		d.Message = a.FullName() + ": " + d.Message
		r.rest.Errors = append(r.rest.Errors, d)
	}
	if a.Err != nil {
		fail(a.Err)
		return false
	}
	log.Add(a.Warnings...)
	for _, problem := range a.Problems {
		if d := problem.Sentence(); problem.StopsApply {
			fail(d)
		} else if problem.Code != app.SharedObject { // the object has a note of its own
			d.Severity = diag.Warning
			log.Add(d)
		}
	}
	var unknown []string
	for _, chart := range a.Charts {
		unknown = append(unknown, chart.Unknown...)
	}
	if a.Charts != nil {
		unknown = append(unknown, a.Unresolved...)
	}
	switch {
	case a.NotRendered != "":
		r.skip(a, a.NotRendered)
	case unknown != nil: // the chart could do anything with them, and the live objects have their values
		r.skip(a, "its chart needs values that kmt cannot read: "+diag.Some(unknown, 3))
	case a.Placeholder != "":
		r.skip(a, "it depends on Argo CD's clusters, which .kmt.yaml can list")
	case a.Omitted != "":
		r.skip(a, "its deletions are not shown, nor is a part of it: "+a.Omitted)
		return true
	default:
		return true
	}
	return false
}

// Compare predicts what each app's controller would do.
func (r *Rendered) Compare(ctx context.Context, apply predict.Options) (*diff.Result, error) {
	if len(r.inputs) == 0 {
		reasons := []string{"no app can be compared"}
		for _, d := range r.rest.Errors {
			reasons = append(reasons, d.Error())
		}
		for _, skipped := range r.rest.Skipped {
			reasons = append(reasons, skipped.Path+": "+skipped.Reason)
		}
		for _, note := range r.rest.Notes {
			reasons = append(reasons, note.Error())
		}
		return nil, errors.New(strings.Join(reasons, "\n"))
	}
	result, err := predict.Run(ctx, r.connection, r.inputs, apply)
	if err != nil {
		return nil, err
	}
	result.Notes, result.Errors = slices.Concat(r.rest.Notes, result.Notes), slices.Concat(r.rest.Errors, result.Errors)
	result.Skipped = slices.Concat(r.rest.Skipped, result.Skipped)
	return result, nil
}
