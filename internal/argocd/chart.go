package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/diag"
	"kmt/internal/helm"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
	"kmt/internal/repo"
	"kmt/internal/source"
)

// A chart is the Helm source of a part that is to be rendered.
type chart struct {
	key string
	// refs are all the app's sources, of which some may hold its values.
	refs []*part
}

// prepareChart leaves it unrendered, unless an earlier round has opened it or it may define apps.
func (p *part) prepareChart(refs []*part) {
	n := p.node
	p.findChartLeads(refs)
	p.omitted = app.ChartNotRendered
	if n.Helm == nil {
		return
	} else if n.isUnknown(p.RepoURL + p.Chart + p.TargetRevision) {
		p.omitted = "its chart depends on a value that only a real cluster has"
		return
	}
	if p.Chart != "" {
		c := p.packaged()
		n.fetcher().Trust(c.Repository)
		n.fetcher().Trust(c.Repository + "/" + c.Name)
	}
	key, count := app.Fingerprint(n.holder.path(), n.ID, n.Qualifier, p.at), len(n.Deferred)
	for _, name := range p.valuesNames() {
		if ref := refOf(refs, name); ref != nil {
			n.await(ref.revision)
		}
	}
	switch {
	case len(n.Deferred) > count:
		n.Deferred = append(n.Deferred, key)
	case !n.opened.Has(key) && !p.chartMayLead():
		n.Deferred = append(n.Deferred, key)
		if len(n.parts) == 1 {
			n.Peek = func() *helm.Chart {
				c, _ := p.loadChart() // it is reported once the app is opened
				return c
			}
		}
	default:
		p.omitted, p.chart, n.mayLead = "", &chart{key, refs}, true
	}
}

// chartMayLead reports whether a chart of this repository, or the values of any, could define an app. Such a chart is
// always rendered, since a change may reach the apps below it.
func (p *part) chartMayLead() bool {
	n := p.node
	for _, word := range []string{api.APIVersion, repoURLWord} {
		if p.Helm != nil && strings.Contains(p.inlineValues(), word) {
			return true
		}
		for _, path := range n.Search.Files(n.tree, word) {
			if slices.ContainsFunc(p.leads, func(l lead) bool { return l.covers(path) }) &&
				(word == repoURLWord || n.leads[path] != nil) {
				return true
			}
		}
	}
	return p.Chart == "argocd-apps"
}

const repoURLWord = "repoURL"

// packaged takes a source that names a chart. A URL with no scheme is that of a registry.
func (p *part) packaged() source.Chart {
	c := source.Chart{Repository: strings.TrimRight(p.RepoURL, "/"), Name: p.Chart, Version: p.TargetRevision}
	if strings.HasPrefix(c.Version, "sha256:") {
		c.Version = "@" + c.Version
	}
	if strings.HasPrefix(c.Repository, "oci://") { // it is the artifact itself, whatever the chart is called
		dir, name := path.Split(c.Repository)
		c.Repository, c.Name = strings.TrimSuffix(dir, "/"), name
	} else if !strings.Contains(c.Repository, "://") {
		c.Repository = "oci://" + c.Repository
	}
	return c
}

func (p *part) loadChart() (*helm.Chart, error) {
	n := p.node
	if p.Chart == "" {
		return helm.Load(n.ctx, n.fetcher(), p.filesBelow, repo.Relative(p.revision.root, p.dir), helm.LockMustFit)
	}
	archive, err := n.fetcher().Chart(n.ctx, p.packaged())
	if err != nil {
		return nil, err
	}
	return n.Helm.Unpack(archive)
}

// filesBelow follows the links that stay in the repository, as helm does.
func (p *part) filesBelow(dir string) (source.Files, error) {
	const deepest = 8
	n, r, files := p.node, p.revision, source.Files{}
	var add func(abs, name string, depth int) error
	add = func(abs, name string, depth int) error {
		target, _ := r.tree.Follow(abs)
		switch {
		case target.Err != nil || n.checkout.IsIgnored(r.tree, target.Path):
			return nil
		case !target.Mode.IsDir() || !repo.Within(r.root, target.Path):
			if err := r.confine(target, n.checkout.Show(abs)); err != nil {
				return err
			}
			data, err := r.tree.ReadFound(target.Path, true)
			files[name] = source.File{Data: data}
			return err
		case depth > deepest:
			return diag.Position{File: n.checkout.Show(abs)}.Errorf("too many links")
		}
		for _, f := range n.checkout.Walk(r.tree, target.Path) {
			err := f.Err
			if below := path.Join(name, repo.Relative(target.Path, f.Path)); !f.Mode.IsDir() {
				err = add(f.Path, below, depth+int(f.Mode&fs.ModeSymlink/fs.ModeSymlink))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return files, add(filepath.Join(r.root, filepath.FromSlash(dir)), ".", 0)
}

// chartOutput runs helm. It returns the zero value if that fails.
func (p *part) chartOutput(controller *provenance.Controller) output {
	n, options, at := p.node, cmp.Or(p.Helm, &api.Helm{}), manifest.Keys("path")
	if p.Chart != "" {
		at = manifest.Keys("chart")
	}
	release := helm.Release{
		Name: cmp.Or(options.ReleaseName, n.ID.Name), Namespace: cmp.Or(options.Namespace, n.spec.Destination.Namespace),
		KubeVersion: options.KubeVersion, ReleaseAPIs: options.APIVersions, SkipsSchema: options.SkipSchemaValidation,
		Vault: &n.vault, IsUnknown: n.HoldsUnresolved, KnowsOldAPIs: true,
	}
	if len(release.ReleaseAPIs) == 0 {
		release.ClusterAPIs = n.opened.APIs(p.chart.key, n.tree == n.checkout.Old)
	}
	var out *helm.Output
	var v *values
	var err error
	release.Chart, err = p.loadChart()
	if err == nil {
		v = p.readValues(release.Chart)
		if v == nil {
			return output{}
		}
		release.Values, release.LacksValues = v.all, v.lacksKeys
		out, err = n.Helm.Render(n.ctx, n.fetcher(), release)
		n.AddChart(p.chart.key, release, out, v.unknown, n.changesTo(p.leads))
	}
	failure, _ := errors.AsType[helm.Failure](err)
	switch d := diag.Of(err); {
	case failure.IsKmts:
		n.NotRendered = failure.Message
	case failure.Message != "" && failure.Path == nil && n.Placeholder != "" &&
		n.isUnknown(fmt.Sprint(release.Name, release.Values)):
		n.NotRendered = "helm fails, and its values depend on some that only a real cluster has"
	case err != nil && d.Pos.File != "":
		n.failWith(err)
	case err != nil:
		d.Pos = cmp.Or(v.placeOf(failure.Path), p.definition(at).Written())
		id, _ := mask.Identity(n.def.Object)
		d.Message = id.String() + ": " + mask.Message(d.Message)
		n.failWith(d)
	}
	if err != nil {
		return output{}
	}
	kept := slices.DeleteFunc(slices.Clone(out.Objects), func(o helm.Object) bool {
		return options.SkipCrds && o.IsInCRDs() || options.SkipTests && helm.IsTest(o.Object)
	})
	var objects []*manifest.Object
	for _, o := range kept {
		objects = append(objects, o.Object)
	}
	return output{objects, func() *provenance.Trace {
		trace := &provenance.Trace{}
		for _, o := range kept {
			trace.Objects = append(trace.Objects, provenance.Charted(o.Object, o.Template, at, controller))
		}
		return trace
	}}
}
