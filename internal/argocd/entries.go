package argocd

import (
	"path/filepath"
	"slices"

	"kmt/internal/app"
	"kmt/internal/repo"
)

// candidates have each side's holder of each entry, or nil.
type candidates map[entry][]*holder

func (d *discovery) candidates() candidates {
	all := candidates{}
	for i, s := range d.sides {
		for e, h := range s.holders() {
			if all[e] == nil {
				all[e] = make([]*holder, len(d.sides))
			}
			all[e][i] = h
		}
	}
	for _, holders := range all {
		for i, h := range holders {
			holders[i] = h.keeping(func(unit string) bool { return h.isOverlay || !d.isListed(unit) })
		}
		for i, other := range slices.Backward(slices.Clone(holders)) {
			if own := len(holders) - 1 - i; own != i && other != nil {
				holders[own] = d.sides[own].counterpart(holders[own], other)
			}
		}
	}
	return all
}

// isListed reports whether an overlay that both sides have reads a file on either.
func (d *discovery) isListed(path string) bool {
	for i, s := range d.sides {
		for dir, leads := range s.overlays {
			if _, stays := d.sides[len(d.sides)-1-i].overlays[dir]; stays && slices.Contains(leads, path) {
				return true
			}
		}
	}
	return false
}

// findEntries leaves each side with a pass for each entry point. What either side deploys as an app is an entry point
// on neither.
func (d *discovery) findEntries() {
	all := d.candidates()
	d.assumeRepository(all)
	// It saves work to start with those that no app seems to lead to.
	order, named := sortedEntries(all), d.namedDirs()
	isNamed := func(e entry) bool {
		return slices.ContainsFunc(named, func(n entry) bool {
			return filepath.Dir(n.file) != e.dir && repo.Within(n.dir, e.dir)
		})
	}
	order = slices.Concat(slices.DeleteFunc(slices.Clone(order), isNamed),
		slices.DeleteFunc(order, func(e entry) bool { return !isNamed(e) }))
	for i := 0; i < len(order) && d.ctx.Err() == nil; i++ {
		if e := order[i]; d.expand(e, all[e]) && slices.ContainsFunc(d.sides, func(s *side) bool {
			return s.passes[e].hasRivals()
		}) {
			order = append(order, d.split(e, all)...)
		}
	}
	d.shareClusters(order, all)
	for _, e := range slices.Backward(order) {
		if slices.ContainsFunc(d.sides, func(s *side) bool {
			return s.passes[e] != nil && slices.ContainsFunc(s.passes[e].holder.units, d.isDeployedBeside(e))
		}) {
			d.expand(e, all[e])
		}
		d.dropIfIdle(e)
	}
}

// namedDirs returns the directories that sources name, each with the file that does.
func (d *discovery) namedDirs() (named []entry) {
	for _, f := range d.sides[len(d.sides)-1].sortedLeads() {
		for _, doc := range f.definitions() {
			for _, use := range usesIn(doc.Object) {
				if dir := certainPart(use.path); dir != "." {
					named = append(named, entry{filepath.Join(d.root, dir), f.path})
				}
			}
		}
	}
	return named
}

// isDeployedBeside returns a test of whether an app of another entry point reads a file.
func (d *discovery) isDeployedBeside(e entry) func(unit string) bool {
	return func(unit string) bool {
		for _, s := range d.sides {
			for other, p := range s.passes {
				if other != e && p.deploys[unit] {
					return true
				}
			}
		}
		return false
	}
}

// expand renders on each side what is left of an entry, and reports whether anything is.
func (d *discovery) expand(e entry, holders []*holder) (isLeft bool) {
	isDeployed := d.isDeployedBeside(e)
	for i, s := range d.sides {
		delete(s.passes, e)
		if h := holders[i].keeping(func(unit string) bool { return !isDeployed(unit) }); h != nil {
			s.passes[e], isLeft = s.settle(h), true
			s.dropAbandoned(e)
		}
	}
	return isLeft
}

// hasRivals reports whether two plain files each lead to mostly the same apps, as those of staging and production do.
// It takes nil too.
func (p *pass) hasRivals() bool {
	if p == nil || p.holder.isOverlay || len(p.holder.units) < 2 {
		return false
	}
	trees := map[string]map[appName]bool{}
	for _, n := range p.nodes[1:] {
		if root := n.root(); root.Kind == app.Application && len(root.definitions()) > 0 {
			file := root.def.Pos.File
			if trees[file] == nil {
				trees[file] = map[appName]bool{}
			}
			trees[file][appName{ID: root.ID}] = true
			for _, o := range n.definitions() {
				trees[file][appName{n.Destination, o.ID()}] = true
			}
		}
	}
	for file, tree := range trees {
		for other, theirs := range trees {
			shared := 0
			for id := range tree {
				if theirs[id] {
					shared++
				}
			}
			if file != other && 2*shared >= len(tree) {
				return true
			}
		}
	}
	return false
}

// split makes an entry of each file of a directory.
func (d *discovery) split(e entry, all candidates) []entry {
	parts := candidates{}
	for i, h := range all[e] {
		for j := 0; h != nil && j < len(h.units); j++ {
			part := entry{e.dir, h.units[j]}
			if parts[part] == nil {
				parts[part] = make([]*holder, len(d.sides))
			}
			parts[part][i], all[part] = &holder{entry: part, units: h.units[j : j+1]}, parts[part]
		}
		delete(d.sides[i].passes, e)
	}
	return sortedEntries(parts)
}

// dropIfIdle drops an entry that has no app. So it does plain files that a kustomization has left out of a collection
// of apps, unless they lead to others, as one that starts a cluster does.
func (d *discovery) dropIfIdle(e entry) {
	isActive := func(s *side) bool {
		p := s.passes[e]
		switch {
		case p == nil:
			return false
		case !p.holder.isOverlay && s.isCollection(e.dir):
			return len(p.nodes) > 1+len(p.top.children)
		}
		return len(p.nodes) > 1 || !p.holder.isOverlay && p.top.Err != nil
	}
	if slices.ContainsFunc(d.sides, isActive) {
		return
	}
	for _, s := range d.sides {
		if p := s.passes[e]; p != nil && len(p.nodes) > 1 {
			s.undeployed = slices.Concat(p.holder.units, s.undeployed)
		}
		delete(s.passes, e)
	}
}

// isCollection reports whether a directory's kustomization has apps, or any has some of those in the directory.
func (s *side) isCollection(dir string) bool {
	hasApps := func(path string) bool { return s.leads[path] != nil && s.leads[path].definitions() != nil }
	for _, leads := range s.overlays {
		if slices.ContainsFunc(leads, func(path string) bool { return filepath.Dir(path) == dir && hasApps(path) }) {
			return true
		}
	}
	return slices.ContainsFunc(s.checkout.NeedsOf(s.tree, dir).Paths, hasApps)
}
