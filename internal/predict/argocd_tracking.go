package predict

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/argocd/api"
	"kmt/internal/cluster"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

const installationID = "argocd.argoproj.io/installation-id"

// argoSettings are those of the cluster's argocd-cm.
type argoSettings struct {
	namespace string
	// data is nil if that cannot be read.
	data manifest.Fields
}

func (p *predictor) argoSettings(ctx context.Context) argoSettings {
	settings, _ := p.argo.Get(struct{}{}, func() (argoSettings, error) {
		const name, usual = "argocd-cm", "argocd"
		resource, err := p.Client.AnyVersion(ctx, kinds.ConfigMap)
		if err != nil {
			return argoSettings{namespace: usual}, nil
		}
		found, _ := p.Client.List(ctx, resource, cluster.Query{Name: name}) // the live objects then show the settings
		if len(found) != 1 {
			own, _ := p.get(ctx, collection{resource, usual}, name)
			found = []*manifest.Object{own}
		}
		if found[0] == nil {
			return argoSettings{namespace: usual}, nil
		}
		settings := argoSettings{found[0].GetNamespace(), manifest.Fields{}}
		maps.Copy(settings.data, manifest.Get[manifest.Fields](found[0].Object, "data"))
		return settings, nil
	})
	return settings
}

func (s argoSettings) text(key string) string { return manifest.Get[string](s.data, key) }

// labelKeys returns the labels that may track an object.
func (s argoSettings) labelKeys() []string {
	const usual = "app.kubernetes.io/instance"
	if s.data != nil {
		return []string{cmp.Or(s.text("application.instanceLabelKey"), usual)}
	}
	return []string{"argocd.argoproj.io/instance", usual}
}

// trackedName returns the app that a live object's marks name, or "".
func (s argoSettings) trackedName(live *manifest.Object) string {
	method := s.text("application.resourceTrackingMethod")
	if name, own, isTracked := strings.Cut(live.Annotation(api.TrackingID), ":"); isTracked && method != "label" {
		// Controllers copy annotations to what they make.
		if id := live.ID(); !strings.HasPrefix(own, id.Group+"/"+id.Kind+":") || !strings.HasSuffix(own, "/"+id.Name) {
			return ""
		}
		return name
	}
	for _, key := range s.labelKeys() {
		if name := live.Label(key); name != "" && !strings.HasPrefix(method, "annotation") {
			return name
		}
	}
	return ""
}

// tracking is how Argo CD marks the objects of one app.
type tracking struct {
	// name is the app's, after its namespace if that is not Argo CD's own.
	name          string
	hasAnnotation bool
	label         string // the key, or ""
	installation  string
	// isAssumed says that no live object in the input shows how it is marked, as when the app is deleted.
	isAssumed bool
}

// findTracking goes by the settings and, for what those leave to a default that has changed, by the live objects.
func (a *application) findTracking() tracking {
	s := a.settings
	t := tracking{name: a.name, installation: s.text("installationID")}
	objects := slices.DeleteFunc(a.liveObjects(), func(o *manifest.Object) bool { return s.trackedName(o) == "" })
	qualified := a.namespace + "_" + a.name
	if a.namespace != "" && (a.input == nil || s.data != nil && a.namespace != s.namespace ||
		slices.ContainsFunc(objects, func(o *manifest.Object) bool { return s.trackedName(o) == qualified })) {
		t.name = qualified
	}
	t.hasAnnotation, t.isAssumed = len(objects) == 0, len(objects) == 0
	for _, o := range objects {
		t.hasAnnotation = t.hasAnnotation || o.Annotation(api.TrackingID) != ""
		t.installation = cmp.Or(t.installation, o.Annotation(installationID))
	}
	switch method := s.text("application.resourceTrackingMethod"); {
	case method != "":
		t.hasAnnotation = method != "label"
		if method != "annotation" {
			t.label = s.labelKeys()[0]
		}
	case len(objects) > 0 && (s.data == nil || !t.hasAnnotation):
		for _, key := range slices.Backward(s.labelKeys()) {
			lacksIt := func(o *manifest.Object) bool { return o.Label(key) != asLabel(s.trackedName(o)) }
			if !slices.ContainsFunc(objects, lacksIt) {
				t.label = key
			}
		}
	}
	return t
}

func asLabel(name string) string {
	const longest = 63
	return strings.TrimRight(name[:min(len(name), longest)], "-._")
}

func (a *application) mark(_ context.Context, it *item) {
	t, live := a.tracking(), it.liveOrPrevious()
	// Whether a CRD is marked depends on the release of Argo CD.
	if t.name == "" || it.Desired.Is(kinds.CRD) && (live == nil || a.settings.trackedName(live) == "") {
		return
	}
	if t.label != "" {
		if t.hasAnnotation && a.settings.data == nil && it.Desired.Label(t.label) != asLabel(t.name) {
			a.p.record(diag.Note, "Took the label %s for Argo CD's own, as each object has it, and argocd-cm cannot be read.",
				t.label)
		}
		it.setMetadata("labels", map[string]string{t.label: asLabel(t.name)})
	}
	id, destination := "", manifest.Get[string](a.spec("destination", "namespace"))
	if t.hasAnnotation {
		id = fmt.Sprintf("%s:%s/%s:%s/%s", t.name, it.ID.Group, it.ID.Kind, cmp.Or(it.ID.Namespace, destination),
			it.Desired.GetName())
	}
	if t.hasAnnotation && a.definition == nil && it.Live != nil && a.settings.trackedName(it.Live) == t.name {
		id = cmp.Or(it.Live.Annotation(api.TrackingID), id) // that of a cluster-scoped object has the app's namespace
	}
	it.setMetadata("annotations", map[string]string{api.TrackingID: id, installationID: t.installation})
}

func (a *application) marks(context.Context) (string, bool) { return a.tracking().label, a.name != "" }

func (a *application) owns(_ context.Context, live *manifest.Object) bool {
	t := a.tracking()
	name := a.settings.trackedName(live)
	if t.isAssumed {
		mayBeBare := a.settings.data == nil || cmp.Or(a.namespace, a.settings.namespace) == a.settings.namespace ||
			a.status("resources") != nil
		return (name == a.name && mayBeBare || name == a.namespace+"_"+a.name) &&
			(a.settings.data == nil || live.Annotation(installationID) == t.installation)
	}
	return name == t.name && (!t.hasAnnotation || live.Annotation(api.TrackingID) != "") &&
		live.Annotation(installationID) == t.installation
}
