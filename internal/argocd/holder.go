package argocd

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/repo"
)

// An entry is a root overlay, the plain files of a directory, or one such file. Its apps are taken for one Argo CD's.
type entry struct{ dir, file string }

func (e entry) path() string { return cmp.Or(e.file, e.dir) }

func sortedEntries[V any](entries map[entry]V) []entry {
	return slices.SortedFunc(maps.Keys(entries), func(a, b entry) int { return strings.Compare(a.path(), b.path()) })
}

// A holder is what one side has of an entry.
type holder struct {
	entry
	isOverlay bool
	// units are its plain files, or its kustomization. It is no entry point if apps deploy them all.
	units []string
}

// kustomizationIn returns the path of a directory's kustomization, or "".
func kustomizationIn(tree *repo.Tree, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if found, _ := tree.Follow(filepath.Join(dir, name)); found.Mode.IsRegular() {
			return found.Path
		}
	}
	return ""
}

// isAside reports whether a directory is hidden, or part of a chart.
func (s *side) isAside(dir string) bool {
	for ; dir != s.checkout.Top && repo.Within(s.checkout.Top, dir); dir = filepath.Dir(dir) {
		chart, _ := s.tree.Follow(filepath.Join(filepath.Dir(dir), "Chart.yaml"))
		name := filepath.Base(dir)
		if name[0] == '.' && name != ".argocd" || chart.Mode.IsRegular() && (name == "templates" || name == "charts") {
			return true
		}
	}
	return false
}

// holders returns all that has, or may have, an app or a cluster.
func (s *side) holders() map[entry]*holder {
	holders, isRead := map[entry]*holder{}, map[string]bool{}
	for dir, leads := range s.overlays {
		for _, path := range leads {
			isRead[path] = true
		}
		if len(leads) > 0 && !s.isAside(dir) {
			holders[entry{dir: dir}] = s.overlayAt(dir)
		}
	}
	for _, f := range s.sortedLeads() {
		e := entry{dir: filepath.Dir(f.path)}
		if isRead[f.path] || s.isAside(e.dir) || !f.isHeld() {
			continue
		}
		if kustomizationIn(s.tree, e.dir) != "" {
			e.file = f.path
			if slices.Contains(s.checkout.NeedsOf(s.tree, e.dir).Paths, f.path) {
				continue // it belongs to a Component that nothing includes
			}
		}
		if holders[e] == nil {
			holders[e] = &holder{entry: e}
		}
		holders[e].units = append(holders[e].units, f.path)
	}
	return holders
}

// isHeld reports whether a plain file has an app or a cluster, or would if it parsed.
func (f *file) isHeld() bool {
	docs, err := f.docs()
	if err == nil {
		return f.definitions() != nil || clustersIn(manifest.Objects(docs)) != nil
	}
	has := func(text string) bool { return strings.Contains(f.text.Text, text) }
	// A tag is at home in an ApplicationSet, where it may only lack its quotes.
	isTemplate := has("{%") || has(".Values") || has("{{") && !has("generators")
	return f.definitions() != nil ||
		!isTemplate && (f.mayDefineApps() && has("repoURL") || has("metadata") && clusterSecret().MatchString(f.text.Text))
}

func (s *side) overlayAt(dir string) *holder {
	return &holder{entry: entry{dir: dir}, isOverlay: true, units: []string{kustomizationIn(s.tree, dir)}}
}

// counterpart returns what a side has in the place of the other's holder, since that may have lost its last app.
func (s *side) counterpart(own, other *holder) *holder {
	_, isRoot := s.overlays[other.dir]
	switch {
	case own == nil && other.isOverlay && isRoot:
		return s.overlayAt(other.dir)
	case other.isOverlay || own != nil && own.isOverlay:
		return own
	}
	h := &holder{entry: other.entry}
	if own != nil {
		h.units = slices.Clone(own.units)
	}
	for _, path := range other.units {
		found, _ := s.tree.Follow(path)
		if f := s.leads[path]; found.Mode.IsRegular() && (f == nil || !f.isHeld()) {
			h.units = append(h.units, path)
		}
	}
	slices.Sort(h.units)
	return h.keeping(func(string) bool { return true })
}

// keeping returns the holder with only some of its units, or nil if that leaves none. It takes nil too.
func (h *holder) keeping(keep func(unit string) bool) *holder {
	if h == nil || !slices.ContainsFunc(h.units, keep) {
		return nil
	}
	kept := *h
	kept.units = slices.DeleteFunc(slices.Clone(h.units), func(unit string) bool { return !keep(unit) })
	return &kept
}

// topNode renders a holder, which something outside the repository applies.
func (p *pass) topNode() *node {
	h, shown := p.holder, p.checkout.Show(p.holder.path())
	n := &node{pass: p, App: &app.App{
		Kind: app.Directory, Name: path.Base(shown), Path: shown, Dir: h.dir,
		Pos: func() diag.Position { return diag.Position{File: shown} },
	}}
	n.Pruning = app.Pruning{Stale: p.byHand, Cascade: p.byHand}
	whole := &part{node: n, revision: p.workTree(), dir: h.dir, files: h.units}
	n.parts, n.Reads = []*part{whole}, h.units
	if h.isOverlay {
		n.Kind, whole.isKustomize, whole.needs = app.Overlay, true, p.checkout.NeedsOf(p.tree, h.dir)
		n.Reads, n.NotRendered = whole.needs.Paths, p.missingFlag(whole.needs)
	}
	n.render()
	if n.NotRendered != "" { // it stays a root overlay, which the review of those accounts for
		n.Reads = nil
	}
	return n
}

// asWritten returns the apps in the files of an overlay that does not build.
func (p *pass) asWritten() (objects []*object) {
	seen := map[string]bool{}
	for _, path := range p.overlays[p.holder.dir] {
		for _, doc := range p.read(p.tree, path, false).definitions() {
			if name := doc.Object.ID().String(); !seen[name] { // a later one is a patch
				seen[name] = true
				objects = append(objects, &object{Object: doc.Object, traced: sync.OnceValue(func() *provenance.Object {
					return provenance.Plain(doc)
				})})
			}
		}
	}
	if objects != nil {
		p.notes = append(p.notes, diag.Notef("Took the apps of %s as they are written, since it was not built.", p.top.Path))
	}
	return objects
}
