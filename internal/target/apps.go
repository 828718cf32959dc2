package target

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"kmt/internal/app"
	"kmt/internal/argocd"
	"kmt/internal/config"
	"kmt/internal/diag"
	"kmt/internal/flux"
	"kmt/internal/helm"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/repo"
)

// discover finds the apps of both controllers, on each side.
func (s *Selection) discover(
	ctx context.Context, scope Scope, opts Options, current *config.Config,
) (before, after *app.Set, _ error) {
	const many = 2
	search, builder := s.Search(append(argocd.Words(), flux.Word)...), kustomize.NewBuilder(many)
	places := map[*app.App]place{}
	wanted := app.Wanted{Pair: func(p app.Pair) bool {
		isInScope := max(s.placeOf(p.Old, places), s.placeOf(p.New, places)) >= partly
		return scope.NeedsAll || isInScope && p.IsAffected(s.ChangedBelow) &&
			(scope.Apps == nil || slices.ContainsFunc(scope.Apps, p.Latest().Matches))
	}, Globs: scope.Apps, Live: scope.Live}
	var renderer *helm.Renderer
	if opts.RunsHelm() {
		renderer = helm.New(helm.Options{
			Command: opts.Helm.Command, Timeout: opts.HelmTimeout, KubeVersion: cmp.Or(opts.KubeVersion, opts.Helm.KubeVersion),
			APIVersions: slices.Concat(opts.Helm.ApiVersions, opts.ClusterAPIs), ShowSecrets: scope.ShowSecrets,
		})
	}
	before, after, err := flux.Discover(ctx, s.Checkout, flux.Options{
		Engine: opts.Engine, Fetchers: s.Fetchers, ShowSecrets: scope.ShowSecrets, Old: s.Config, New: current,
		Search: search, Builder: builder, Helm: renderer, Wanted: wanted,
	})
	if err != nil {
		return nil, nil, err
	}
	wanted.Globs = slices.DeleteFunc(slices.Clone(wanted.Globs), func(glob string) bool {
		return slices.ContainsFunc(after.Apps(), func(a *app.App) bool { return a.Matches(glob) })
	})
	argoBefore, argoAfter, err := argocd.Discover(ctx, s.Checkout, argocd.Options{
		Flags: opts.Options, Schema: opts.Schema, Fetchers: s.Fetchers, ShowSecrets: scope.ShowSecrets, Old: s.Config,
		New: current, Search: search, Builder: builder, Helm: renderer, Wanted: wanted,
	})
	if err != nil {
		return nil, nil, err
	}
	s.Groups = slices.Concat(app.Pairs(before, after), app.Pairs(argoBefore, argoAfter))
	return before.Join(argoBefore), after.Join(argoAfter), nil
}

// addApps renders the apps of each side, and returns the roots that none of them deploys.
func (s *Selection) addApps(
	ctx context.Context, scope Scope, opts Options, current *config.Config, roots []repo.Root,
) ([]repo.Root, error) {
	before, after, err := s.discover(ctx, scope, opts, current)
	if err != nil {
		return nil, err
	}
	s.deployedBefore, s.Deployed, s.Notes = before, after, append(s.Notes, after.Notes...)
	if s.Groups == nil {
		return roots, nil
	}
	s.coverage.Compared = append(s.coverage.Compared, &repo.Needs{Paths: slices.Concat(before.Settings, after.Settings)})
	places := map[*app.App]place{}
	var broken []string
	for _, p := range slices.Concat(s.Groups...) {
		where := max(s.placeOf(p.Old, places), s.placeOf(p.New, places))
		isAffected := p.IsAffected(s.ChangedBelow)
		if where >= partly {
			s.add(Pair{Old: ofApp(p.Old), New: ofApp(p.New)}, isAffected)
		}
		if where >= partly && !isAffected && p.New.Err != nil {
			broken = append(broken, p.New.FullName())
		}
		s.cover(p, where)
	}
	if broken != nil {
		s.Notes = append(s.Notes, diag.Notef("Broken on both sides, and not touched by the change: %s. "+
			"kmt list --apps says why.", diag.Some(broken, 5)))
	}
	return s.undeployed(roots, before, after)
}

// A place says whether an app is in the scope.
type place int

const (
	outside place = iota
	excluded
	partly // it reads something there
	wholly // its cluster or its path is there, and so are the apps that it renders
)

// placeOf takes nil, or an app whose parent is among places. It adds the app to them.
func (s *Selection) placeOf(a *app.App, places map[*app.App]place) (where place) {
	if a == nil {
		return outside
	}
	isWithin := func(path string) bool { return path != "" && repo.Within(s.Dir, path) }
	switch above := places[a.Parent]; {
	case above == wholly || isWithin(a.Cluster.Dir) || isWithin(a.Dir):
		where = wholly
	case slices.ContainsFunc(a.Reads, isWithin) || above == partly && isWithin(a.Pos().Abs()):
		where = partly
	}
	dirs := []string{a.Cluster.Dir}
	for owner := a; owner != nil && len(dirs) == 1; owner = owner.Parent { // one with no directory goes with its parent
		if owner.Dir != "" {
			dirs = append(dirs, owner.Dir)
		}
	}
	if where > excluded && s.Excludes(s.rules, dirs...) {
		where = excluded
	}
	places[a] = where
	return where
}

// cover records which files an app answers for, and why a change to the others that it reads is not compared.
func (s *Selection) cover(p app.Pair, where place) {
	for _, a := range []*app.App{p.Old, p.New} {
		if a == nil {
			continue
		}
		why := ""
		switch {
		case where == outside:
			why = "is not under " + s.Show(s.Dir)
		case where == excluded:
			why = "is excluded"
		case a.Pin != "":
			why = "is pinned to " + a.Pin
		default:
			s.coverage.Compared = append(s.coverage.Compared, &repo.Needs{Paths: a.Reads})
			continue
		}
		s.coverage.Others = append(s.coverage.Others, repo.Reader{
			Paths: a.Reads, Reason: fmt.Sprintf("%s reads it, and %s", a.FullName(), why),
		})
	}
	if a := p.New; a != nil && a.Pin != "" && where >= partly &&
		(s.ChangedBelow(a.Reads...) || a.Dir != "" && s.ChangedBelow(a.Dir)) {
		s.Notes = append(s.Notes, diag.Notef("%s is pinned to %s, so it does not follow the work tree.", a.FullName(), a.Pin))
	}
}

// undeployed leaves out the roots that an app builds. The work tree decides, for a root that it has.
func (s *Selection) undeployed(roots []repo.Root, before, after *app.Set) ([]repo.Root, error) {
	natural, err := s.Roots(nil)
	isNatural := map[string]bool{}
	for _, root := range natural {
		isNatural[root.Abs] = true
	}
	// A base that a rule includes is said to be deployed by itself, whatever else builds on it.
	builders := func(set *app.Set) map[string]*app.App {
		builders := map[string]*app.App{}
		for _, a := range set.Apps() {
			for _, path := range a.Reads {
				dir := filepath.Dir(path)
				isBuilt := a.Kind != app.HelmRelease && kustfile.IsKustomization(path)
				if isBuilt && (isNatural[dir] || dir == a.Dir) && (builders[dir] == nil || a.Pin == "") {
					builders[dir] = a
				}
			}
		}
		return builders
	}
	then, now := builders(before), builders(after)
	return slices.DeleteFunc(roots, func(root repo.Root) bool {
		a := now[root.Abs]
		if a != nil && a.Pin == "" && then[root.Abs] != nil {
			s.coverage.Roots = append(s.coverage.Roots, root)
			return true
		}
		oldNeeds, newNeeds := s.Sides(root)
		if newNeeds == nil {
			a = then[root.Abs]
		}
		if a == nil {
			return false
		}
		s.coverage.Roots = append(s.coverage.Roots, root)
		if then[root.Abs] == nil && a.Pin == "" { // the app shows all that it now has
			s.coverage.Compared = append(s.coverage.Compared, oldNeeds)
		}
		return true
	}), err
}

func (s *Selection) noApps(dir string) error {
	if len(s.Groups) > 0 && s.rules != nil {
		return fmt.Errorf("no app under %s is left after --exclude", dir)
	}
	return fmt.Errorf("no app under %s: kmt found no Flux Kustomization, FluxInstance or Argo CD Application that "+
		"deploys from there; kmt list and kmt build --all take root overlays", dir)
}

// Matching returns the work tree's apps that any of some globs selects, or all of them if there is no glob.
func (s *Selection) Matching(globs []string) (apps []*app.App, _ error) {
	for _, t := range s.Current() {
		apps = append(apps, t.App)
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(apps, func(a *app.App) bool { return a.Matches(glob) }) {
			return nil, app.NoMatch(glob, apps)
		}
	}
	isUnwanted := func(a *app.App) bool { return globs != nil && !slices.ContainsFunc(globs, a.Matches) }
	return slices.DeleteFunc(apps, isUnwanted), nil
}

// Undeployed returns the files in the scope that define apps to which no entry point leads.
func (s *Selection) Undeployed() (files []string) {
	for _, path := range s.Deployed.Undeployed {
		if repo.Within(s.Dir, path) && !s.Excludes(s.rules, path) {
			files = append(files, s.Show(path))
		}
	}
	return files
}

// Assumptions returns the notes, and what was assumed about the chosen apps.
func (s *Selection) Assumptions() []diag.Diagnostic {
	var apps []*app.App
	for _, p := range s.Pairs {
		if a := p.Latest().App; a != nil {
			apps = append(apps, a)
		}
	}
	return slices.Concat(app.Notes(apps), s.Notes)
}
