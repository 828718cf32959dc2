package predict

import (
	"cmp"
	"reflect"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/manifest"
)

// These are the steps that Flux adds to an upgrade.

// installed returns the release that the cluster has, which an edit to a HelmRelease may give up.
func (r *release) installed() flux.Release {
	if r.live != nil {
		return flux.ReleaseOf(r.live)
	}
	return r.helm()
}

// deployed returns a field of the last release in a HelmRelease's status, or "".
func (r *release) deployed(key string) string {
	if history := manifest.Get[[]any](r.status("history")); len(history) > 0 {
		return manifest.Get[string](history[0], key)
	}
	return ""
}

// reinstallFor returns what Flux uninstalls the release for a change of, or "".
func (r *release) reinstallFor() string {
	if r.live == nil || r.rules.Charts == nil {
		return ""
	}
	was := r.installed()
	return r.rules.Charts[0].ReinstallFor(map[string]string{
		"name": was.Name, "namespace": was.Namespace, "storageNamespace": was.StorageNamespace,
		"chart": cmp.Or(r.deployed("chartName"), r.rules.Charts[0].Name),
	})
}

// finish says if nothing makes Flux deploy the changes.
func (r *release) finish() {
	if r.live == nil || r.rules.Charts == nil {
		return
	}
	chart := r.rules.Charts[0]
	changes := func(it *item) bool { return it.After != nil && it.Hook == "" && diff.Differ(it.Live, it.After) }
	hasSameValues := reflect.DeepEqual(r.spec("values"), manifest.Get[any](r.live.Object, "spec", "values"))
	if chart.Packaging != "" && chart.Version == r.deployed("chartVersion") && hasSameValues && r.reinstallFor() == "" &&
		slices.ContainsFunc(r.items, changes) {
		r.p.record(diag.Note, "If %s changes by an edit to its chart, Flux does not deploy that while the version stays %s.",
			r.ownerKey, chart.Version)
	}
}
