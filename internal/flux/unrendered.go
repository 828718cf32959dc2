package flux

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/manifest"
	"kmt/internal/repo"
)

// A holder is a root overlay, or a plain directory, that has Kustomizations. If no app renders them, something outside
// the repository applies them, and it is an entry point.
type holder struct {
	side *side
	dir  string
	// files are its kustomization, or else the files that have the Kustomizations.
	files []string
	// leadsTo are the directories that those name.
	leadsTo []string
}

func (s *side) holders() []*holder {
	byDir, whole := map[string]*holder{}, s.whole()
	for _, f := range s.files {
		var leadsTo []string
		for _, o := range f.kustomizations() {
			leadsTo = append(leadsTo, whole.abs(inside(manifest.Get[string](o.Object, "spec", "path"))))
		}
		dirs := s.overlaysOf()[f.path]
		// A file that the kustomization beside it does not list is not deployed.
		if dir := filepath.Dir(f.path); dirs == nil && whole.kustomizationIn(repo.Relative(s.root, dir)) == "" {
			dirs = []string{dir}
		}
		for _, dir := range dirs {
			name := repo.Relative(s.root, dir)
			if leadsTo == nil || name != "." && strings.Contains("/"+name, "/.") {
				continue
			}
			if byDir[dir] == nil {
				byDir[dir] = &holder{side: s, dir: dir}
			}
			h, file := byDir[dir], f.path
			if own := whole.kustomizationIn(name); own != "" {
				file = whole.abs(own)
			}
			h.files, h.leadsTo = append(h.files, file), append(h.leadsTo, leadsTo...)
		}
	}
	return slices.SortedFunc(maps.Values(byDir), func(a, b *holder) int { return strings.Compare(a.dir, b.dir) })
}

// claims say which clusters have a hold on each path.
type claims struct {
	// read are files, and below directories with all that is in them.
	read, below map[string][]*pass
	// among are the directories in which a cluster picks the apps that it wants from a collection.
	among map[string][]*pass
}

func (c *claims) add(p *pass) {
	if c.read == nil {
		c.read, c.below, c.among = map[string][]*pass{}, map[string][]*pass{}, map[string][]*pass{}
	}
	claim := func(paths map[string][]*pass, path string) {
		if own := paths[path]; len(own) == 0 || own[len(own)-1] != p {
			paths[path] = append(own, p)
		}
	}
	for _, n := range p.ordered() {
		if n.Dir != "" && n.Dir != p.root && n.Kind != app.Directory {
			claim(c.below, n.Dir)
		}
		for _, path := range n.Reads {
			claim(c.read, path)
			if _, definesApps := p.overlaysOf()[path]; definesApps && !repo.Within(p.entry.dir, path) {
				for dir := filepath.Dir(path); dir != p.root && repo.Within(p.root, dir); dir = filepath.Dir(dir) {
					claim(c.among, dir)
				}
			}
		}
	}
}

// covers reports whether a holder belongs to a cluster other than its own, be it deployed there or switched off.
func (c *claims) covers(h *holder, root string) bool {
	isOther := func(p *pass) bool {
		return !p.isDropped && (p.entry.dir != h.dir || p.entry.kind != app.Unrendered && p.side == h.side)
	}
	isStranger := func(p *pass) bool { return isOther(p) && filepath.Dir(p.entry.dir) != filepath.Dir(h.dir) }
	for dir := h.dir; repo.Within(root, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(c.below[dir], isOther) {
			return true
		}
	}
	return slices.ContainsFunc(c.among[filepath.Dir(h.dir)], isStranger) ||
		!slices.ContainsFunc(h.files, func(file string) bool { return !slices.ContainsFunc(c.read[file], isOther) })
}

// addUnrendered adds a cluster for each holder that no other leads to.
func (s *side) addUnrendered() {
	declared := len(s.clusters)
	for left := s.holders(); s.ctx.Err() == nil; {
		left = slices.DeleteFunc(left, func(h *holder) bool { return s.claims.covers(h, s.root) })
		if len(left) == 0 {
			break
		}
		tried := map[*holder]bool{}
		for _, h := range topmost(left) {
			tried[h] = true
			// One above it has taken it in since.
			if s.claims.covers(h, s.root) {
				continue
			}
			p := s.cluster(s.newEntry(app.Unrendered, h.dir, h.dir))
			p.holder = h
			// Beside a cluster that is known, apps that all point nowhere have been retired.
			if declared == 0 || slices.ContainsFunc(p.top.children, func(n *node) bool { return n.job != nil }) {
				s.add(p)
			}
		}
		left = slices.DeleteFunc(left, func(h *holder) bool { return tried[h] })
	}
	s.dropCovered(&s.claims)
	// So have those whose sources only another cluster could give.
	isRetired := func(p *pass) bool {
		return p.holder != nil && p.top.isRendered() && !slices.ContainsFunc(p.top.children, func(n *node) bool {
			return n.Kind == app.Kustomization && !n.source.isMissing
		})
	}
	if slices.ContainsFunc(s.clusters, func(p *pass) bool { return !isRetired(p) }) {
		s.clusters = slices.DeleteFunc(s.clusters, func(p *pass) bool {
			p.isDropped = isRetired(p)
			return p.isDropped
		})
	}
}

// dropCovered drops the clusters that have turned out to be part of another.
func (s *side) dropCovered(c *claims) {
	for i, p := range slices.Backward(s.clusters) {
		if p.holder != nil && c.covers(p.holder, s.root) {
			p.isDropped, s.clusters = true, slices.Delete(s.clusters, i, i+1)
		}
	}
}

// topmost returns the holders to which no other seems to lead or, if they form a ring, the first.
func topmost(holders []*holder) (first []*holder) {
	leaders := map[string][]*holder{}
	for _, h := range holders {
		for _, dir := range h.leadsTo {
			leaders[dir] = append(leaders[dir], h)
		}
	}
	for _, h := range holders {
		isLed := false
		for dir := h.dir; dir != filepath.Dir(dir) && !isLed; dir = filepath.Dir(dir) {
			isLed = slices.ContainsFunc(leaders[dir], func(other *holder) bool { return other != h })
		}
		if !isLed {
			first = append(first, h)
		}
	}
	if first == nil {
		return holders[:1]
	}
	return first
}

// agreeWith makes the entry points of two sides match. What one side deploys as an app is no cluster on the other, and
// a directory does not stop being an entry point because its last app has gone.
func (s *side) agreeWith(other *side) {
	s.dropCovered(&other.claims)
	other.dropCovered(&s.claims)
	has := func(dir string) bool {
		return slices.ContainsFunc(s.clusters, func(p *pass) bool { return p.entry.dir == dir })
	}
	for _, p := range other.clusters {
		if h := p.holder; h != nil && !has(h.dir) &&
			s.whole().isDir(repo.Relative(s.root, h.dir)) && !s.claims.covers(h, s.root) {
			s.add(s.cluster(s.newEntry(app.Unrendered, h.dir, h.dir)))
		}
	}
}
