package usage

import (
	"path/filepath"
	"slices"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/repo"
)

// Users are the targets that read some files or directories.
type Users struct {
	// Targets are those in the scope, and Others the rest.
	Targets, Others []*Target
	// Doubts are about the targets that may read one of the paths. Unknown are about those that kmt could not render,
	// and in which nothing points to one.
	Doubts, Unknown []Doubt

	paths []askedPath
}

// An askedPath is one from the command line.
type askedPath struct {
	shown string
	abs   string // where it leads
}

func (p askedPath) holds(dir string) bool { return dir != "" && repo.Within(p.abs, dir) }

// isAmong reports whether a build that reads some paths reads this one, or something below it.
func (p askedPath) isAmong(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return repo.Within(p.abs, path) || repo.Within(path, p.abs)
	})
}

// Users takes paths from the working directory. One that does not exist is an error, unless a target names it.
func (x *Index) Users(paths []string) (*Users, error) {
	users := &Users{}
	for _, path := range paths {
		asked, err := x.find(path)
		if err != nil {
			return nil, err
		}
		users.paths = append(users.paths, asked)
	}
	isUser := map[string]bool{}
	for _, t := range x.targets {
		if !slices.ContainsFunc(users.paths, func(p askedPath) bool { return x.reads(t, p) }) {
			continue
		}
		isUser[t.Name] = true
		if t.IsChosen {
			users.Targets = append(users.Targets, t)
		} else {
			users.Others = append(users.Others, t)
		}
	}
	doubts := slices.DeleteFunc(x.doubts(), func(d Doubt) bool { return isUser[d.Name] })
	for _, d := range doubts {
		if slices.ContainsFunc(users.paths, func(p askedPath) bool { return p.isAmong(d.paths) }) {
			users.Doubts = append(users.Doubts, d)
		} else if d.isGuess {
			users.Unknown = append(users.Unknown, d)
		}
	}
	users.Doubts = firstOfEach(users.Doubts, nil)
	users.Unknown = firstOfEach(users.Unknown, users.Doubts)
	return users, nil
}

// firstOfEach keeps one doubt about each target that the others do not name.
func firstOfEach(doubts, others []Doubt) []Doubt {
	seen := map[string]bool{}
	for _, d := range others {
		seen[d.Name] = true
	}
	return slices.DeleteFunc(doubts, func(d Doubt) bool {
		isRepeat := seen[d.Name]
		seen[d.Name] = true
		return isRepeat
	})
}

func (x *Index) find(path string) (askedPath, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return askedPath{}, err
	}
	s := x.selection
	found, _ := s.New.Follow(abs)
	isNamed := func(t *Target) bool { return t.dir == found.Path || slices.Contains(t.reads, found.Path) }
	// A build looks for each name that a kustomization can have, but names none of them.
	isOtherName := kustfile.IsKustomization(found.Path) && s.HasKustomization(filepath.Dir(found.Path))
	if found.Err != nil && (isOtherName || !slices.ContainsFunc(x.targets, isNamed)) {
		return askedPath{}, diag.FileError(path, found.Err)
	}
	return askedPath{shown: s.Show(found.Path), abs: found.Path}, nil
}

func (x *Index) reads(t *Target, p askedPath) bool {
	return p.isAmong(t.reads) || t.App != nil && x.usesOutsideBuild(t.App, p)
}

// usesOutsideBuild holds for an app's directory, even an empty one, for the files that shape Flux's sources, and for
// the values that reach a release through another object.
func (x *Index) usesOutsideBuild(a *app.App, p askedPath) bool {
	isSetting := a.Cluster.Entry != app.ArgoCD && slices.Contains(x.selection.Deployed.Settings, p.abs)
	return a.Dir != "" && a.Pin == "" && (p.holds(a.Dir) || isSetting) || p.isAmong(x.valuesFiles(a))
}

// KeepApps drops the overlays from Targets, and returns them.
func (u *Users) KeepApps() (overlays []*Target) {
	if i := slices.IndexFunc(u.Targets, func(t *Target) bool { return t.App == nil }); i >= 0 {
		u.Targets, overlays = u.Targets[:i], u.Targets[i:]
	}
	return overlays
}

// Apps returns those among Targets.
func (u *Users) Apps() (apps []*app.App) {
	for _, t := range u.Targets {
		if t.App != nil {
			apps = append(apps, t.App)
		}
	}
	return apps
}

// Broken returns the apps that read a path, or may, and on which their controller would fail.
func (u *Users) Broken() []*app.App {
	return append(slices.DeleteFunc(u.Apps(), func(a *app.App) bool { return a.Err == nil }), brokenAmong(u.Doubts)...)
}

func brokenAmong(doubts []Doubt) (apps []*app.App) {
	for _, d := range doubts {
		if d.IsBroken() {
			apps = append(apps, d.App)
		}
	}
	return apps
}
