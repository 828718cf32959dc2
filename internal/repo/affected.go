package repo

import "slices"

// Sides returns what a root reads on each side. A side on which it has no kustomization is nil.
func (c *Checkout) Sides(root Root) (before, after *Needs) {
	if c.Old != nil && c.then.hasKustomization(root.Abs) {
		before = new(c.then.needs(root.Abs))
	}
	if c.now.hasKustomization(root.Abs) || before == nil { // a dangling link is for the build to report
		after = new(c.now.needs(root.Abs))
	}
	return before, after
}

// Affects reports whether the changes may alter the build of a root.
func (c *Checkout) Affects(root Root) bool {
	// If nothing that one side looks at has changed, the other side looks at just the same.
	needs := c.now.needs(root.Abs)
	return c.changed.touchesAny(needs.Paths) || c.base.Plugins && needs.Plugins && len(c.changes) > 0
}

// adopt takes over the nodes of the other side that no change touches, to save reading them again.
func (g *graph) adopt(other *graph, candidates []candidate, changed PathSet) {
	for _, c := range candidates {
		n := other.node(other.tree.resolve("", c.path).path)
		if !changed.touchesAny(n.Paths) && !slices.ContainsFunc(n.includes, changed.Covers) {
			g.nodes.Set(n.dir, n)
		}
	}
}
