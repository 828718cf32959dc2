package argocd

import (
	"cmp"
	"slices"

	"kmt/internal/app"
	"kmt/internal/manifest"
)

// takeOver adds to taken, and reports whether that changes anything.
func (p *pass) takeOver() (changed bool) {
	held := map[string][]*object{}
	for _, def := range p.top.definitions() {
		held[def.ID().String()] = append(held[def.ID().String()], def)
	}
	origin := func(root *node) manifest.ID {
		for id, def := range p.taken {
			if def == root.def {
				return id
			}
		}
		return root.ID
	}
	origins := map[*node]manifest.ID{}
	for _, root := range p.top.children {
		origins[root] = origin(root)
	}
	for _, n := range p.nodes[1:] {
		from := origins[n.root()]
		if def, isTaken := p.taken[from]; isTaken && def == nil || n.Kind != app.Application || n.Destination != "" {
			continue
		}
		for _, o := range n.definitions() {
			for _, def := range held[o.ID().String()] {
				id := def.ID()
				switch before, isTaken := p.taken[id]; {
				case id.Namespace != "" && id.Namespace != o.GetNamespace():
				case id != from:
					p.taken[id], changed = nil, changed || !isTaken || before != nil
				case !cmp.Or(before, def).hasSpecOf(o) || cmp.Or(before, def).ID() != o.ID():
					p.taken[id], changed = o, true
				}
			}
		}
	}
	return changed
}

// leaveToApps takes from the holder what its own apps deploy, so that a change to that is shown once.
func (p *pass) leaveToApps() {
	top := p.top
	if h := p.holder.keeping(func(unit string) bool { return !p.deploys[unit] }); h == nil {
		top.parts, top.Reads = nil, nil
	} else if len(h.units) < len(p.holder.units) {
		top.parts[0].files, top.Reads = h.units, h.units
	} else {
		return
	}
	top.Err, top.NotRendered, top.Problems, top.Warnings, top.isBuilt = nil, "", nil, nil, false
	top.render()
}

// dropAbandoned takes from a holder what its own app deployed at the base revision, and no longer does. Nothing else
// begins to apply that. It keeps the apps with which the entry point started.
func (s *side) dropAbandoned(e entry) {
	if s.base == nil || s.base.passes[e] == nil {
		return
	}
	old, p := s.base.passes[e], s.passes[e]
	h := p.holder.keeping(func(unit string) bool {
		return !old.deploys[unit] || p.deploys[unit] || slices.ContainsFunc(p.top.children, func(n *node) bool {
			isHere := p.holder.isOverlay || n.def.Pos.File == s.read(s.tree, unit, false).name
			return isHere && slices.ContainsFunc(old.top.children, func(root *node) bool { return root.Name == n.Name })
		})
	})
	if h == nil {
		delete(s.passes, e)
	} else if len(h.units) < len(p.holder.units) {
		s.passes[e] = s.settle(h)
	}
}
