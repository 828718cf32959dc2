package flux

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/helm"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	remote "kmt/internal/source"
)

// A chartSpec is that of a HelmChart, or of the one that a HelmRelease asks for.
type chartSpec struct {
	Chart                    string   `json:"chart"`
	Version                  string   `json:"version"`
	ReconcileStrategy        string   `json:"reconcileStrategy"`
	ValuesFile               string   `json:"valuesFile"`
	ValuesFiles              []string `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool     `json:"ignoreMissingValuesFiles"`
}

// chartSource returns the source of a HelmRelease's chart, and the field that names it.
func chartSource(release *object) (manifest.ID, manifest.Path) {
	keys := []string{"chartRef"}
	if release.spec(keys...) == nil {
		keys = []string{"chart", "spec", "sourceRef"}
	}
	return referenceAt(release.spec(keys...)).in(release.GetNamespace()), inSpec(keys...)
}

// chartOf returns the source of a HelmRelease's chart, and the fields that say where the chart is in that.
func (p *pass) chartOf(release *object) (source manifest.ID, spec any) {
	id, _ := chartSource(release)
	if chart := p.lookup(id); chart != nil && id.Kind == "HelmChart" {
		return referenceAt(chart.spec("sourceRef")).in(id.Namespace), chart.spec()
	}
	return id, release.spec("chart", "spec")
}

// findChart returns the way to a release's chart, which any goroutine may take, or else says why there is none.
func (p *pass) findChart(n *node) (load func() (*helm.Chart, error), why string) {
	id, written := p.chartOf(n.def)
	def := p.lookup(id)
	var spec chartSpec
	text, _ := json.Marshal(written) // it was decoded from JSON
	if json.Unmarshal(text, &spec) != nil {
		return nil, "a field of its chart has the wrong type"
	}
	if mask.HasToken(string(text)) || strings.Contains(string(text), "${") || def != nil && isUnknown(def, "url", "ref") {
		return nil, "its chart depends on a variable that is unresolved or secret"
	}
	n.source = p.source(id)
	n.Deferred = append(n.Deferred, n.source.deferred...)
	switch isPackaged := id.Kind == "HelmRepository" || id.Kind == ociRepository; {
	case n.source.artifact != nil && (!isPackaged || n.source.standIns != nil):
		s := n.source
		return func() (*helm.Chart, error) { return p.chartIn(s, spec) }, ""
	case !isPackaged && (def != nil || !n.source.isMissing):
		return nil, cmp.Or(n.source.unavailable, "its source is broken")
	case def == nil:
		return nil, "its source, " + mask.Tokens(id.String()) + ", is in no app that kmt can render"
	}
	n.Deferred, n.source = nil, source{uses: n.source.uses, isSuspended: n.source.isSuspended}
	return func() (*helm.Chart, error) { return p.chartFrom(def, spec) }, ""
}

// chartFrom downloads one from a HelmRepository or an OCIRepository.
func (p *pass) chartFrom(def *object, spec chartSpec) (*helm.Chart, error) {
	var archive remote.Package
	var err error
	if def.GetKind() == ociRepository {
		a := artifactOf(def)
		a.IsChart = true
		archive, err = p.fetcher().Layer(p.ctx, a)
	} else {
		archive, err = p.fetcher().Chart(p.ctx, remote.Chart{
			Repository: def.text("url"), Name: spec.Chart, Version: spec.Version, Insecure: def.spec("insecure") == true,
		})
	}
	if err != nil {
		return nil, err
	}
	chart, err := p.Helm.Unpack(archive)
	if err != nil {
		return nil, err
	} else if _, digest, _ := strings.Cut(archive.Digest, ":"); def.GetKind() == ociRepository {
		return chart.WithBuild(shortRevision(digest))
	}
	return spec.withValuesFiles(chart, func(name string) (string, []byte, bool) {
		data, found := chart.File(name)
		return chart.Name + "/" + name, data, found
	})
}

func shortRevision(revision string) string { return revision[:min(len(revision), 12)] }

// chartIn returns one that is a directory or an archive in a source.
func (p *pass) chartIn(s source, spec chartSpec) (chart *helm.Chart, err error) {
	a, dir := s.artifact, inside(spec.Chart)
	if s.standIns != nil && !a.has(dir) { // .kmt.yaml has given the chart's own directory
		dir = "."
	}
	switch {
	case a.isFile(dir):
		var data []byte
		data, err = a.files[dir].read()
		if err == nil {
			chart, err = p.Helm.Unpack(remote.Package{Data: data})
		}
	case a.isDir(dir):
		chart, err = helm.Load(p.ctx, p.fetcher(), a.filesBelow, dir, helm.LockWins)
	default:
		return nil, diag.Diagnostic{
			Severity: diag.Error, Code: app.MissingPath, Message: spec.Chart + " " + a.whyAbsent(dir) + a.hint(dir),
		}
	}
	if err == nil && spec.ReconcileStrategy == "Revision" && s.revision != "" {
		chart, err = chart.WithBuild(shortRevision(s.revision))
	}
	if err != nil {
		return nil, err
	}
	return spec.withValuesFiles(chart, func(name string) (string, []byte, bool) {
		if !a.isFile(inside(name)) {
			return "", nil, false
		}
		data, err := a.files[inside(name)].read()
		return p.checkout.Show(a.origin(inside(name))), data, err == nil
	})
}

func (a *artifact) filesBelow(dir string) (remote.Files, error) {
	files := remote.Files{}
	for queue := a.list(dir); len(queue) > 0; queue = append(queue[1:], a.list(queue[0])...) {
		if name := queue[0]; a.isFile(name) {
			data, err := a.files[name].read()
			if err != nil {
				return nil, err
			}
			files[path.Join(".", strings.TrimPrefix(name, dir+"/"))] = remote.File{Data: data}
		}
	}
	return files, nil
}

// withValuesFiles puts them in the place of the chart's own values.yaml. read also gives a file's name for messages.
func (spec chartSpec) withValuesFiles(
	chart *helm.Chart, read func(name string) (shown string, data []byte, found bool),
) (*helm.Chart, error) {
	names := slices.Clone(spec.ValuesFiles)
	if spec.ValuesFile != "" {
		names = slices.Insert(names, 0, spec.ValuesFile)
	}
	if len(names) == 0 || len(names) == 1 && path.Clean(names[0]) == "values.yaml" {
		return chart, nil
	}
	var values helm.Values
	for _, name := range names {
		shown, data, found := read(name)
		if !found && !spec.IgnoreMissingValuesFiles {
			return nil, diag.Diagnostic{
				Severity: diag.Error, Code: app.MissingPath, Message: "valuesFiles: " + name + " " + doesNotExist,
			}
		}
		more, err := helm.ReadValues(manifest.Whole(shown, data))
		if err != nil {
			return nil, err
		}
		values = helm.Merge(values, more)
	}
	if len(values) == 0 {
		return chart, nil
	}
	return chart.WithDefaults(values)
}
