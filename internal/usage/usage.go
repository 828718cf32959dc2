// Package usage says which targets read a file, which files no target reads, and what includes what.
//
// It keeps apart what a target is known to read, and what it may read where kmt cannot render it to find out.
package usage

import (
	"maps"
	"path/filepath"
	"slices"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/provenance"
	"kmt/internal/repo"
	"kmt/internal/target"
)

// A Target is an app, or a root overlay that no app deploys.
type Target struct {
	Name string
	// App is nil for an overlay.
	App *app.App
	// IsChosen says that it is in the scope, and is not excluded.
	IsChosen bool

	dir string
	// reads are absolute. A directory stands for all that is in it.
	reads []string
}

// An Index is all the targets of a work tree. Those outside the scope count, since they can read files inside it.
type Index struct {
	selection *target.Selection
	targets   []*Target

	// These are filled as they are needed.
	byName   map[string][]string
	matches  memo.Map[pattern, []string]
	patterns memo.Map[string, []pattern]
	owners   memo.Map[*app.Cluster, map[manifest.ID]*app.App]
	traces   memo.Map[*app.App, *provenance.Trace]
}

// New takes a selection from target.SelectForFiles.
func New(s *target.Selection) (*Index, error) {
	overlays, err := s.Overlays(s.New, s.Top)
	if err != nil {
		return nil, err
	}
	x, chosenApps, chosenDirs := &Index{selection: s}, map[*app.App]bool{}, map[string]bool{}
	for _, p := range s.Pairs {
		if p.New.App != nil {
			chosenApps[p.New.App] = true
		} else {
			chosenDirs[p.Abs], overlays[p.Abs] = true, *p.New.Needs
		}
	}
	deployed := map[string]bool{}
	for _, a := range s.Deployed.Apps() {
		t := &Target{Name: a.FullName(), App: a, IsChosen: chosenApps[a], dir: a.Dir}
		if a.Pin == "" {
			t.reads = readsOf(s.Checkout, a)
		}
		for _, dir := range s.KustomizationsAmong(slices.Concat(t.reads, a.Reads)) {
			deployed[dir] = deployed[dir] || dir == a.Dir || !chosenDirs[dir]
		}
		x.targets = append(x.targets, t)
	}
	for _, dir := range slices.Sorted(maps.Keys(overlays)) {
		if !deployed[dir] {
			x.targets = append(x.targets, &Target{
				Name: s.Show(dir), IsChosen: chosenDirs[dir], dir: dir, reads: overlays[dir].Paths,
			})
		}
	}
	return x, nil
}

// readsOf adds to an app's own record the file of its entry point, and what an Argo CD source that is not built names.
func readsOf(c *repo.Checkout, a *app.App) []string {
	reads := slices.Clone(a.Reads)
	if file, _ := c.New.Follow(a.Cluster.File); a.Parent == nil && file.Mode.IsRegular() &&
		!kustfile.IsKustomization(file.Path) {
		reads = append(reads, file.Path)
	}
	switch {
	case a.Cluster.Entry != app.ArgoCD || a.Dir == "" || a.NotRendered+a.Omitted == "":
	case hasPlugin(a):
		reads = append(reads, c.NeedsBelow(c.New, a.Dir).Paths...)
	case c.HasKustomization(a.Dir) && a.Kind != app.Directory:
		dirs := []string{a.Dir}
		for _, name := range textsAt(a, "source/kustomize/components", "source/kustomize/patches/path") {
			dirs = append(dirs, filepath.Join(a.Dir, name))
		}
		reads = append(reads, c.NeedsOf(c.New, dirs...).Paths...)
	}
	return reads
}

func hasPlugin(a *app.App) bool {
	return a.Kind == app.Application && valuesAt(a, "source/plugin", "sources/plugin") != nil
}

// valuesAt returns what an app's spec has at some paths, as manifest.Find takes them.
func valuesAt(a *app.App, paths ...string) (values []any) {
	for i := 0; a.Definition != nil && i < len(paths); i++ {
		for _, value := range manifest.Find[any](a.Definition.Object["spec"], nil, paths[i]) {
			values = append(values, value)
		}
	}
	return values
}

// textsAt is valuesAt for strings, and for lists of them.
func textsAt(a *app.App, paths ...string) (texts []string) {
	for _, text := range manifest.Find[string](valuesAt(a, paths...), nil, "") {
		texts = append(texts, text)
	}
	return texts
}

// HasApps reports whether the work tree has any.
func (x *Index) HasApps() bool { return len(x.selection.Deployed.Clusters) > 0 }

// Assumptions returns what was assumed in finding the apps.
func (x *Index) Assumptions() []diag.Diagnostic {
	var notes []diag.Diagnostic
	for _, t := range x.targets {
		for i := 0; t.IsChosen && t.App != nil && i < len(t.App.Cluster.Notes); i++ {
			if note := t.App.Cluster.Notes[i]; !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return append(notes, x.selection.Notes...)
}

// Names returns those of some targets.
func Names(targets []*Target) []string {
	names := []string{}
	for _, t := range targets {
		names = append(names, t.Name)
	}
	return names
}
