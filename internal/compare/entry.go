package compare

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
	"kmt/internal/predict"
)

// choose keeps the apps that go to this cluster, since a repository may have an entry point for each of several.
func (l *liveCluster) choose(
	apps []*app.App, all []*app.Cluster, result *diff.Result, log *diag.Log,
) ([]*app.App, error) {
	var wanted []*app.Cluster
	for _, a := range apps {
		if !slices.Contains(wanted, a.Cluster) {
			wanted = append(wanted, a.Cluster)
		}
	}
	synced := slices.DeleteFunc(slices.Clone(all), func(c *app.Cluster) bool { return !l.syncs(c) })
	synced = l.withoutRemnants(synced)
	if len(synced) == 0 {
		if remote := l.asDestination(apps); remote != nil {
			result.Notes = append(result.Notes, diag.Notef("Took this cluster for the destination %s.", remote[0].Target))
			return remote, nil
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(wanted), func(c *app.Cluster) bool { return !slices.Contains(synced, c) })
	switch {
	case len(wanted) == 1 && len(chosen) == 0 && len(synced) > 0:
		log.Add(diag.Position{}.Warningf("other-entry-point", "the cluster syncs %s, and not %s", namesOf(synced),
			wanted[0].Name))
		chosen = wanted
	case len(wanted) == 1:
		chosen = wanted
	case len(chosen) == 0 || haveSameRoot(chosen):
		return nil, fmt.Errorf("kmt cannot tell which entry point this cluster syncs, of %s; name one, as in --app '%s/**'",
			namesOf(wanted), wanted[0].Name)
	case len(chosen) < len(wanted):
		result.Notes = append(result.Notes, diag.Notef("Chose %s, which the cluster syncs, and left out %s.", namesOf(chosen),
			namesOf(slices.DeleteFunc(wanted, func(c *app.Cluster) bool { return slices.Contains(chosen, c) }))))
	}
	return slices.DeleteFunc(apps, func(a *app.App) bool {
		if slices.Contains(chosen, a.Cluster) && a.Destination != "" && !l.isTarget(a) {
			result.Skipped = append(result.Skipped, diag.Skipped{
				Path: a.FullName(), Reason: strings.TrimSuffix("it deploys to another cluster, "+a.Target, ", "),
			})
			return true
		}
		return !slices.Contains(chosen, a.Cluster)
	}), nil
}

func namesOf(clusters []*app.Cluster) string {
	var names []string
	for _, c := range clusters {
		names = append(names, c.Name)
	}
	return diag.Some(names, 8)
}

// roots returns the apps of an entry point that no other app defines.
func roots(c *app.Cluster) []*app.App {
	return slices.DeleteFunc(slices.Clone(c.Apps), func(a *app.App) bool {
		return !a.IsDefined() || a.Parent != nil && a.Parent.IsDefined()
	})
}

// syncs reports whether the cluster has some of an entry point's first apps, and none from another path.
func (l *liveCluster) syncs(c *app.Cluster) (does bool) {
	for _, a := range roots(c) {
		live, _ := l.get(liveID(a)) // one that cannot be read tells nothing
		if live != nil && !slices.Equal(pathsOf(live), pathsOf(a.Definition)) {
			return false
		}
		does = does || live != nil
	}
	return does
}

func liveID(a *app.App) manifest.ID {
	id := a.ID
	id.Namespace = cmp.Or(id.Namespace, "argocd") // it is applied with -n
	return id
}

// withoutRemnants leaves out the directory of an app that has been removed. Nothing leads to it any more, so it looks
// like an entry point, and its apps would seem to stay.
func (l *liveCluster) withoutRemnants(synced []*app.Cluster) []*app.Cluster {
	definedIn := map[manifest.ID]*app.Cluster{}
	for _, c := range synced {
		for _, a := range c.Apps {
			definedIn[liveID(a)] = c
		}
	}
	return slices.DeleteFunc(synced, func(c *app.Cluster) bool {
		return slices.ContainsFunc(roots(c), func(a *app.App) bool {
			isRemoved := map[manifest.ID]bool{}
			above := l.applierOf(liveID(a))
			for ; above.Name != "" && definedIn[above] == nil && !isRemoved[above]; above = l.applierOf(above) {
				isRemoved[above] = true
			}
			return len(isRemoved) > 0 && above.Name != "" && cmp.Or(definedIn[above], c) != c
		})
	})
}

// applierOf returns the app whose marks a live definition has, or an ID with no name.
func (l *liveCluster) applierOf(id manifest.ID) manifest.ID {
	live, _ := l.get(id) // one that cannot be read tells nothing
	if live == nil {
		return manifest.ID{}
	}
	return predict.AppThatApplied(live)
}

// pathsOf returns what tells the definitions of an app for two clusters apart.
func pathsOf(definition *manifest.Object) (paths []string) {
	for _, pattern := range []string{
		"path", "source/path", "sources/path", "template/spec/source/path", "generators/git/directories/path",
		"generators/git/files/path", "source/helm/valueFiles", "sources/helm/valueFiles",
	} {
		for _, text := range manifest.Find[string](definition.Object["spec"], nil, pattern) {
			paths = append(paths, path.Join("/", text))
		}
	}
	return slices.DeleteFunc(paths, func(text string) bool { return text == "/" })
}

// haveSameRoot reports whether two entry points have an app of one name, and so cannot both be synced.
func haveSameRoot(clusters []*app.Cluster) bool {
	seen := map[manifest.ID]*app.Cluster{}
	for _, c := range clusters {
		for _, a := range roots(c) {
			if other := seen[a.ID]; other != nil && other != c {
				return true
			}
			seen[a.ID] = c
		}
	}
	return false
}

// isTarget reports whether an Application names this cluster, by its server or as the context does.
func (l *liveCluster) isTarget(a *app.App) bool {
	return a.Target != "" && (a.Target == l.Context || a.Target == strings.TrimRight(l.Client.Host(), "/") ||
		a.Definition != nil && manifest.Get[string](a.Definition.Object, "spec", "destination", "server") == l.Client.Host())
}

// asDestination is for a cluster that runs none of the entry points. It returns the Applications that go to it from
// elsewhere: those that name it, or all if they have one destination.
func (l *liveCluster) asDestination(apps []*app.App) []*app.App {
	if named := slices.DeleteFunc(slices.Clone(apps), func(a *app.App) bool { return !l.isTarget(a) }); len(named) > 0 {
		return named
	}
	if apps[0].Target == "" || slices.ContainsFunc(apps, func(a *app.App) bool {
		return a.Destination != apps[0].Destination
	}) {
		return nil
	}
	return apps
}
