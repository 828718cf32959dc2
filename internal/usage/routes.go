package usage

import "slices"

// Routes returns the part of the graph that leads from some users to the paths that they use.
func (x *Index) Routes(users *Users) []*Node {
	g := newGraph(x.selection.Checkout)
	for _, t := range users.Targets {
		if t.App != nil {
			g.addApp(t.App)
		} else {
			g.addOverlay(t.dir)
		}
	}
	parents, ends := map[*Node][]*Node{}, []*Node{}
	isUser := map[*Node]bool{}
	for _, a := range users.Apps() {
		isUser[g.apps[a]] = true
	}
	var visit func(n *Node)
	visit = func(n *Node) {
		included := n.Children
		for _, p := range users.paths {
			switch {
			case p.holds(n.dir):
				ends = append(ends, n)
			case p.isAmong(n.reads) || isUser[n] && x.usesOutsideBuild(n.app, p) && !hasChildAt(n, p):
				end := g.leaf(p.shown, PathNode)
				n.add(end)
				parents[end], ends = append(parents[end], n), append(ends, end)
			}
		}
		for _, child := range included {
			parents[child] = append(parents[child], n)
			if len(parents[child]) == 1 {
				visit(child)
			}
		}
	}
	top := &Node{Children: g.roots}
	visit(top)

	leads := map[*Node]bool{}
	for ; len(ends) > 0; ends = ends[1:] {
		if !leads[ends[0]] {
			leads[ends[0]], ends = true, append(ends, parents[ends[0]]...)
		}
	}
	for n := range leads {
		n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool { return !leads[child] })
	}
	return top.Children
}

// hasChildAt reports whether one of a node's kustomizations is at or below a path.
func hasChildAt(n *Node, p askedPath) bool {
	return slices.ContainsFunc(n.Children, func(child *Node) bool { return p.holds(child.dir) })
}
