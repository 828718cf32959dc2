package flux

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/helm"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/parallel"
)

// A releaseSpec is what kmt needs of a HelmRelease, apart from where its chart is.
type releaseSpec struct {
	ReleaseName      string            `json:"releaseName"`
	TargetNamespace  string            `json:"targetNamespace"`
	StorageNamespace string            `json:"storageNamespace"`
	ValuesFrom       []valuesReference `json:"valuesFrom"`
	Values           manifest.Fields   `json:"values"`

	PostRenderers []struct {
		Kustomize *spec `json:"kustomize"`
	} `json:"postRenderers"`
	PostRenderStrategy string         `json:"postRenderStrategy"`
	CommonMetadata     commonMetadata `json:"commonMetadata"`

	Install action `json:"install"`
	Upgrade action `json:"upgrade"`
	Test    struct {
		Enable bool `json:"enable"`
	} `json:"test"`
	Suspend bool `json:"suspend"`
}

// An action is an install or an upgrade.
type action struct {
	CRDs                    string `json:"crds"`
	ChartNameChangeStrategy string `json:"chartNameChangeStrategy"`
	SkipCRDs                bool   `json:"skipCRDs"`
	DisableHooks            bool   `json:"disableHooks"`
	DisableSchemaValidation bool   `json:"disableSchemaValidation"`
}

// A release is a HelmRelease that is to be rendered.
type release struct {
	releaseSpec
	key    string
	chart  func() (*helm.Chart, error)
	values values
	// files differs wherever the change touches the chart's own.
	files string
	// packaging is that of an app.Chart.
	packaging string
	objects   []charted
	// crds are the names of those from a crds directory.
	crds         map[string]bool
	postRendered []postRendered
}

// renderReleases takes those that a pass has come to since it last did, and returns the Kustomizations in them.
func (p *pass) renderReleases() (next []*node) {
	releases := p.releases
	p.releases, p.sources, p.plans = nil, map[manifest.ID]source{}, map[*object]*plan{}
	for _, n := range releases {
		p.prepareRelease(n)
	}
	releases = slices.DeleteFunc(releases, func(n *node) bool { return n.release == nil })
	for i, err := range parallel.Each(p.ctx, app.Downloads, releases, func(_ int, n *node) error {
		p.renderRelease(n)
		return nil
	}) {
		if err != nil {
			releases[i].Err = err
		}
	}
	// Only a chart with Flux's objects counts for the other apps, as the rest are not always rendered.
	isFluxs := func(o *object) bool { return strings.Contains(o.GetAPIVersion(), "fluxcd.") }
	for _, n := range releases {
		if !n.isRendered() || slices.ContainsFunc(n.objects, isFluxs) {
			next = append(next, p.adopt(n)...)
		}
	}
	return next
}

// prepareRelease gives an app its release, unless that cannot be rendered or is not yet wanted.
func (p *pass) prepareRelease(n *node) {
	id, _ := chartSource(n.def)
	n.Source, n.Path = mask.Tokens(id.String()), mask.Tokens(n.def.text("chart", "spec", "chart"))
	n.NotRendered = app.ChartNotRendered
	if p.Helm == nil {
		return
	}
	r := &release{key: "chart " + p.entry.name + " " + n.ID.Qualified()}
	n.Destination = destinationOf(n.def)
	var why string
	r.chart, why = p.findChart(n)
	if r.chart == nil {
		n.NotRendered = why
		if n.Deferred != nil {
			n.Deferred = append(n.Deferred, r.key)
		}
		return
	}
	leads, used := p.leadsOf(n.def), p.usedBy(n)
	files := p.follow(leads)
	if !p.opened.Has(r.key) && !p.mayLead(n, used, files) {
		n.Deferred, n.Peek = []string{r.key}, func() *helm.Chart {
			chart, _ := r.chart() // it is reported once the release is opened
			return chart
		}
		return
	}
	n.NotRendered, n.Pin, n.Suspended = "", n.source.pin, n.Suspended || n.source.isSuspended
	if _, spec := p.chartOf(n.def); n.source.artifact != nil && n.source.standIns == nil &&
		manifest.Get[string](spec, "reconcileStrategy") != "Revision" {
		r.packaging = fingerprint(spec)
	}
	n.Spec, r.files = fingerprint(anyOf(used)...), p.changesTo(files)
	for _, f := range files {
		n.Reads = append(n.Reads, f.origins...)
	}
	for _, l := range leads { // a template can read any file of its chart
		n.Reads = append(n.Reads, l.origin(l.name))
	}
	for _, o := range slices.DeleteFunc(used, func(o *object) bool { return o == nil }) {
		n.inherit(o)
	}
	if n.source.standIns != nil {
		n.Unseen[standInChanged] = fingerprint(anyOf(n.source.standIns)...) + n.def.text("chart", "spec", "version")
	}
	if !n.decodeSpec(decodeInto(n.def, &r.releaseSpec)) {
		return
	}
	r.values, n.fault = p.valuesOf(n.def, r.ValuesFrom)
	if n.fault == nil {
		n.release = r
	}
}

// inherit takes over the unresolved variables of an object that a release uses, and what may have changed of them.
func (n *node) inherit(o *object) {
	names := inherited(o, fmt.Sprint(o.Object.Object))
	n.Unresolved = append(n.Unresolved, names...)
	slices.Sort(n.Unresolved)
	n.Unresolved = slices.Compact(n.Unresolved)
	for _, name := range names {
		if sealed, isSet := o.owner.Unseen[sealedChanged(name)]; isSet {
			n.Unseen[sealedChanged(name)] = sealed
		}
	}
}

// mayLead reports whether a chart of this repository, or the values of any, could define an app. Such a release is
// always rendered, since a change may reach the apps below it.
func (p *pass) mayLead(n *node, used []*object, files []file) bool {
	mentions := p.Search.Files(p.tree, Word)
	text := fmt.Sprint(n.def.spec("values"))
	for _, o := range used[1:] {
		if o != nil && o.GetKind() == "ConfigMap" {
			text += fmt.Sprint(o.Object.Object["data"])
		}
	}
	return strings.Contains(text, kustomizeGroup+"/v") || strings.Contains(text, HelmReleaseKind.Group+"/v") ||
		slices.ContainsFunc(files, func(f file) bool { return slices.Contains(mentions, f.origin()) })
}

// name is that of the Helm release.
func (r *release) name(def *object) string {
	const longest, hashLength = 53, 12
	name := cmp.Or(r.ReleaseName, strings.TrimPrefix(r.TargetNamespace+"-"+def.GetName(), "-"))
	if len(name) > longest {
		name = fmt.Sprintf("%s-%x", name[:longest-hashLength-1], sha256.Sum256([]byte(name)))[:longest]
	}
	return name
}

// target returns that of an app.Chart.
func (r *release) target(def *object, wanted helm.Release) map[string]string {
	target := map[string]string{
		"name": wanted.Name, "namespace": wanted.Namespace, "chart": wanted.Chart.Name,
		"storageNamespace": cmp.Or(r.StorageNamespace, def.GetNamespace()),
	}
	if r.Upgrade.ChartNameChangeStrategy == "InPlaceUpdate" {
		delete(target, "chart")
	}
	return target
}

// renderRelease runs helm. Any number can run at once.
func (p *pass) renderRelease(n *node) {
	r, at := n.release, chartField(n.def)
	if len(r.values.unknown) > 0 {
		n.Placeholder = helm.Placeholder
	}
	wanted := helm.Release{
		Name: r.name(n.def), Namespace: cmp.Or(r.TargetNamespace, n.def.GetNamespace()), Values: r.values.all,
		ClusterAPIs: p.opened.APIs(r.key, p.isBase), SkipsSchema: r.Install.DisableSchemaValidation,
		IsUpgrade: p.opened.IsUpgrade(r.key),
		Vault:     p.vault, IsUnknown: n.HoldsUnresolved, LacksValues: r.values.lacksKeys,
	}
	if n.HoldsUnresolved(wanted.Name) {
		n.NotRendered = "its name depends on a variable that is unresolved"
		return
	}
	var out *helm.Output
	var err error
	wanted.Chart, err = r.chart()
	if err == nil {
		n.Path = cmp.Or(n.Path, wanted.Chart.Name)
		out, err = p.Helm.Render(p.ctx, p.fetcher(), wanted)
		n.AddChart(r.key, wanted, out, r.values.unknown, r.files)
		n.Charts[0].Packaging, n.Charts[0].Target = r.packaging, r.target(n.def, wanted)
	}
	failure, _ := errors.AsType[helm.Failure](err)
	if _, steps := failure.Path.Lookup(n.def.spec("values")); failure.Path != nil && steps == len(failure.Path) {
		at = slices.Concat(inSpec("values"), failure.Path)
	}
	switch d := diag.Of(err); {
	case failure.IsKmts:
		n.NotRendered = failure.Message
	case err != nil && d.Pos.File != "":
		n.Err = err
	case err != nil:
		n.fault = n.def.faultf(at, "%s", d.Message).as(d.Code)
	default:
		p.finishRelease(n, out, wanted.Namespace)
	}
}

// chartField returns the one that names a HelmRelease's chart.
func chartField(def *object) manifest.Path {
	_, field := chartSource(def)
	return field[:2]
}
