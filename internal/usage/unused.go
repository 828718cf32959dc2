package usage

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/config"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/repo"
)

// An Item is a file, or a directory with all that is in it.
type Item struct {
	Path string `json:"path"`
	Kind Kind   `json:"kind"`

	abs string
}

// Unused is what no target reads in a scope.
type Unused struct {
	Items []Item
	// Undecided are the files that no target is known to read, but that one of Doubts may.
	Undecided []Item
	Doubts    []Doubt
	// Undeployed are the root overlays that no app deploys, if there are apps. Their files count as used.
	Undeployed []string
	// IsRepository is false outside a git work tree, where no target outside the scope is known.
	IsRepository bool
}

// Broken returns the apps among the doubts on which their controller would fail.
func (u *Unused) Broken() []*app.App { return brokenAmong(u.Doubts) }

// Unused finds the manifests, patches and kustomizations in the scope that no target of the work tree reads.
func (x *Index) Unused() (*Unused, error) {
	s, used := x.selection, x.usedPaths()
	u := &Unused{IsRepository: config.WorkTree(s.Dir) != ""}
	for _, t := range x.targets {
		if t.App == nil && t.IsChosen && x.HasApps() {
			u.Undeployed = append(u.Undeployed, t.Name)
		}
	}
	used = append(used, x.copiedOnly(repo.NewPathSet(used...))...)
	unread, err := x.unread(repo.NewPathSet(used...))
	if err != nil {
		return nil, err
	}
	var doubted []string
	for _, d := range x.doubts() {
		paths := repo.NewPathSet(d.paths...)
		if d.isGuess || slices.ContainsFunc(unread.items, func(item Item) bool { return paths.Covers(item.abs) }) {
			u.Doubts = append(u.Doubts, d)
		}
		doubted = append(doubted, d.paths...)
	}
	u.Doubts = firstOfEach(u.Doubts, nil)
	isDoubted := repo.NewPathSet(doubted...).Covers
	for _, item := range unread.items {
		if isDoubted(item.abs) {
			u.Undecided = append(u.Undecided, item)
		} else {
			u.Items = append(u.Items, item)
		}
	}
	stays := slices.Concat(used, doubted, unread.kept, x.strangers(u.Items, unread.others))
	u.Items = x.asDirectories(u.Items, repo.NewPathSet(stays...))
	return u, nil
}

// usedPaths returns what the targets read, and what is needed to get them deployed or checked.
func (x *Index) usedPaths() (paths []string) {
	s := x.selection
	for _, t := range x.targets {
		paths = append(paths, t.reads...)
	}
	// An app may build a root overlay in part, or at another revision.
	overlays, _ := s.Overlays(s.New, s.Top) // New has had any error
	for _, needs := range overlays {
		paths = append(paths, needs.Paths...)
	}
	// Whatever applies the file of an entry point is likely to apply those beside it.
	for _, cluster := range s.Deployed.Clusters {
		dir := cluster.File
		if found, _ := s.New.Follow(dir); !found.Mode.IsDir() {
			dir = filepath.Dir(dir)
		}
		files, _ := s.New.List(dir) // it was listed to find the entry point
		for _, f := range files {
			if !f.Mode.IsDir() && !s.HasKustomization(dir) {
				paths = append(paths, f.Path)
			}
		}
	}
	for _, name := range s.Config.CRDs {
		paths = append(paths, s.Config.Join(name))
	}
	return paths
}

// copiedOnly returns the paths that an ArtifactGenerator copies or a GitRepository includes, and of which no app is
// known to read anything. The source would fail without them.
func (x *Index) copiedOnly(used repo.PathSet) (paths []string) {
	fields := map[string]string{"ArtifactGenerator": "spec/artifacts/copy/from", "GitRepository": "spec/include/fromPath"}
	for _, a := range x.selection.Deployed.Apps() {
		for _, o := range a.Objects {
			field, isSource := fields[o.GetKind()]
			if !isSource {
				continue
			}
			for _, from := range manifest.Find[string](o.Object, nil, field) {
				name := strings.TrimSuffix(from, "/**")
				if strings.HasPrefix(name, "@") { // an alias comes first
					_, name, _ = strings.Cut(name, "/")
				}
				if copied := x.matching(patternsIn("path: " + name)); !slices.ContainsFunc(copied, used.Touches) {
					paths = append(paths, copied...)
				}
			}
		}
	}
	return paths
}

// strangers returns those of some files that are no documentation, and that no unused kustomization reads.
func (x *Index) strangers(items []Item, files []string) []string {
	var paths []string
	for _, item := range items {
		if kustfile.IsKustomization(item.abs) {
			paths = append(paths, x.selection.Kustomization(filepath.Dir(item.abs)).Paths...)
		}
	}
	isRead := repo.NewPathSet(paths...).Covers
	return slices.DeleteFunc(files, func(path string) bool { return filepath.Ext(path) == ".md" || isRead(path) })
}

// asDirectories names a kustomization by its directory, in the place of all its files, if nothing there must stay.
func (x *Index) asDirectories(items []Item, stays repo.PathSet) []Item {
	var dirs []string
	for i, item := range items {
		if dir := filepath.Dir(item.abs); kustfile.IsKustomization(item.abs) && !stays.Touches(dir) {
			items[i], dirs = Item{Path: x.selection.Show(dir), Kind: item.Kind, abs: dir}, append(dirs, dir)
		}
	}
	whole := repo.NewPathSet(dirs...)
	items = slices.DeleteFunc(items, func(item Item) bool { return whole.Covers(filepath.Dir(item.abs)) })
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(items, func(a, b Item) bool { return a.Path == b.Path })
}
