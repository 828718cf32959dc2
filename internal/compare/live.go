package compare

import (
	"context"
	"errors"
	"slices"
	"sync"

	"kmt/internal/cluster"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/target"
)

// A liveCluster answers what rendering needs to know of one.
type liveCluster struct {
	*cluster.Connection
	ctx     context.Context
	objects memo.Map[manifest.ID, *manifest.Object]

	mu sync.Mutex
	// read and unread are the ConfigMaps and Secrets that have been asked for.
	read, unread []string
}

// get returns an object, or nil if there is none.
func (l *liveCluster) get(id manifest.ID) (*manifest.Object, error) {
	return l.objects.Get(id, func() (o *manifest.Object, _ error) {
		resource, err := l.Client.AnyVersion(l.ctx, id.GroupKind())
		if errors.Is(err, cluster.ErrNotServed) {
			return nil, nil
		} else if err == nil {
			o, err = l.Client.Get(l.ctx, resource, id.Namespace, id.Name)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		switch {
		case id.GroupKind() != kinds.ConfigMap && id.GroupKind() != kinds.Secret:
		case err != nil:
			l.unread = append(l.unread, id.Qualified())
		case o != nil:
			l.read = append(l.read, id.Qualified())
		}
		return o, err
	})
}

func (l *liveCluster) notes() (notes []diag.Diagnostic) {
	some := func(names []string) string { return diag.Some(slices.Sorted(slices.Values(names)), 5) }
	if l.read != nil {
		notes = append(notes, diag.Notef("Took values from the cluster's %s. If the repository has those "+
			"encrypted, an edit to them does not show.", some(l.read)))
	}
	if l.unread != nil {
		notes = append(notes, diag.Notef("Could not read values from the cluster's %s.", some(l.unread)))
	}
	return notes
}

// forCharts gives helm the cluster's release and APIs, unless there are flags for those.
func (l *liveCluster) forCharts(build target.Options) (_ target.Options, err error) {
	if !build.RunsHelm() {
		return build, nil
	}
	if build.KubeVersion == "" && build.Helm.KubeVersion == "" {
		build.KubeVersion, err = l.Client.Version(l.ctx)
		if err != nil {
			return build, err
		}
	}
	if build.Helm.ApiVersions != nil {
		return build, nil
	}
	resources, _, err := l.Client.AllResources(l.ctx)
	for _, r := range resources {
		if version := r.GroupVersion().String(); !kinds.IsBuiltin(r.Group) { // the release implies the others
			build.ClusterAPIs = append(build.ClusterAPIs, version, version+"/"+r.Kind)
		}
	}
	slices.Sort(build.ClusterAPIs)
	build.ClusterAPIs = slices.Compact(build.ClusterAPIs)
	return build, err
}
