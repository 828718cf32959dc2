package usage

import (
	"cmp"
	"path/filepath"

	"kmt/internal/app"
	"kmt/internal/history"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// valuesFiles returns the files that a generator has put in the ConfigMaps and Secrets of a HelmRelease's valuesFrom.
// It is the app that renders those which reads the files, but they are the release's values.
func (x *Index) valuesFiles(release *app.App) (files []string) {
	if release.Kind != app.HelmRelease {
		return nil
	}
	for _, from := range manifest.Find[manifest.Fields](valuesAt(release, "valuesFrom"), nil, "") {
		get := func(key string) string { return manifest.Get[string](from, key) }
		o := x.traced(release.Cluster, manifest.ID{Kind: get("kind"), Namespace: release.ID.Namespace, Name: get("name")})
		if o == nil {
			continue
		}
		for _, change := range o.History(manifest.Keys("data", cmp.Or(get("valuesKey"), "values.yaml"))) {
			if start, isKnown := o.FirstLine(change); isKnown && change.Step.Kind == history.Generator {
				abs, _ := filepath.Abs(start.File) // the selection has needed the working directory too
				found, _ := x.selection.New.Follow(abs)
				files = append(files, found.Path)
			}
		}
	}
	return files
}

// traced returns an object that an app of a cluster renders from the work tree, with its history, or nil.
func (x *Index) traced(cluster *app.Cluster, id manifest.ID) *provenance.Object {
	owners, _ := x.owners.Get(cluster, func() (map[manifest.ID]*app.App, error) {
		owners := map[manifest.ID]*app.App{}
		for _, a := range cluster.Apps {
			for i := 0; a.Pin == "" && i < len(a.Objects); i++ {
				owners[a.Objects[i].ID()] = a
			}
		}
		return owners, nil
	})
	owner := owners[id]
	if owner == nil {
		return nil
	}
	trace, _ := x.traces.Get(owner, func() (*provenance.Trace, error) { return owner.Trace(), nil })
	for _, o := range trace.Objects {
		if o.ID() == id {
			return o
		}
	}
	return nil
}
