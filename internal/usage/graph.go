package usage

import (
	"cmp"
	"slices"

	"kmt/internal/app"
	"kmt/internal/mask"
	"kmt/internal/repo"
	"kmt/internal/target"
)

// A Node is a cluster, an app, a kustomization or something that one of those names. It is fit to show.
// A node can have many parents, and kustomizations can form a ring.
type Node struct {
	Name     string
	Role     Role
	Remarks  []string
	Children []*Node
	// Entry is set for a cluster.
	Entry app.EntryKind

	// dir is that of a kustomization. reads are what the node reads itself, and not through a child.
	dir   string
	reads []string
	app   *app.App
}

// A Role is the part that a node plays in the graph.
type Role int

// The roles.
const (
	OverlayNode Role = iota // or a base
	ComponentNode
	RemoteNode
	ClusterNode
	AppNode
	PathNode // a chart's directory, or a path that was asked about
)

// A graph makes each node once.
type graph struct {
	*repo.Checkout
	roots    []*Node
	dirs     map[string]*Node
	leaves   map[string]*Node
	apps     map[*app.App]*Node
	clusters map[*app.Cluster]*Node
}

func newGraph(c *repo.Checkout) *graph {
	return &graph{
		Checkout: c, dirs: map[string]*Node{}, leaves: map[string]*Node{}, apps: map[*app.App]*Node{},
		clusters: map[*app.Cluster]*Node{},
	}
}

// Graph returns the roots of what the targets of a selection include. Each app is below those that lead to it.
func Graph(s *target.Selection) []*Node {
	g := newGraph(s.Checkout)
	for _, p := range s.Pairs {
		switch a := p.Latest().App; {
		case p.New == nil:
			g.addDeleted(p)
		case a != nil:
			g.addApp(a)
		default:
			g.addOverlay(p.Abs)
		}
	}
	return g.roots
}

func (g *graph) addDeleted(p target.Pair) {
	n := &Node{Name: p.Old.Name, Remarks: []string{"deleted"}}
	if p.Old.App != nil {
		n.Role = AppNode
	}
	g.roots = append(g.roots, n)
}

func (g *graph) addOverlay(path string) {
	n := g.kustomization(path)
	if n.dir != path {
		_, links := g.New.Follow(path)
		n = &Node{Name: g.Show(path), Remarks: []string{"link"}, Children: []*Node{n}, reads: links}
	}
	g.roots = append(g.roots, n)
}

func (g *graph) kustomization(path string) *Node {
	if n := g.dirs[path]; n != nil {
		return n
	}
	k := g.Kustomization(path)
	if k.Dir != path {
		return g.kustomization(k.Dir)
	}
	n := &Node{Name: g.Show(k.Dir), dir: k.Dir, reads: k.Paths}
	g.dirs[k.Dir] = n
	if k.IsComponent {
		n.Role, n.Remarks = ComponentNode, []string{"Component"}
	}
	if fault := faultOf(g.Checkout, k); fault != "" {
		n.Remarks = append(n.Remarks, fault)
	}
	for _, dir := range k.Includes {
		n.add(g.kustomization(dir))
	}
	for _, dir := range k.ChartDirs {
		n.add(g.leaf(g.Show(dir), PathNode, "chart"))
	}
	for _, url := range k.URLs {
		n.add(g.leaf(mask.URLs(url), RemoteNode, "remote"))
	}
	return n
}

func (g *graph) leaf(name string, role Role, remarks ...string) *Node {
	g.leaves[name] = cmp.Or(g.leaves[name], &Node{Name: name, Role: role, Remarks: remarks})
	return g.leaves[name]
}

func (n *Node) add(child *Node) {
	if !slices.Contains(n.Children, child) {
		n.Children = append(n.Children, child)
	}
}

// addApp takes each app before those that it renders.
func (g *graph) addApp(a *app.App) {
	n := g.app(a)
	if a.Pin != "" {
		return
	}
	reads := readsOf(g.Checkout, a)
	var dirs []string
	if a.Kind != app.HelmRelease {
		dirs = g.KustomizationsAmong(reads)
	}
	// The app builds its own directory, and whatever else it reads and none of its kustomizations includes.
	isIncluded, isReadBelow := map[string]bool{}, map[string]bool{}
	for _, k := range g.Included(dirs...) {
		for _, dir := range k.Includes {
			isIncluded[dir] = true
		}
		for _, path := range k.Paths {
			isReadBelow[path] = true
		}
	}
	if slices.Contains(dirs, a.Dir) {
		n.add(g.kustomization(a.Dir))
	}
	for _, dir := range dirs {
		if !isIncluded[dir] {
			n.add(g.kustomization(dir))
		}
	}
	n.reads = slices.DeleteFunc(reads, func(path string) bool { return isReadBelow[path] })
}

// app returns the node of an app, below those of its cluster and of the apps that lead to it.
func (g *graph) app(a *app.App) *Node {
	if g.apps[a] != nil {
		return g.apps[a]
	}
	n := &Node{Name: appName(a), Role: AppNode, Remarks: []string{string(a.Kind)}, app: a}
	showsPath := a.Dir != "" && a.Pin == "" && g.HasKustomization(a.Dir) // as its child
	if a.Path != "" && !showsPath && a.IsDefined() && a.Kind != app.HelmRelease {
		n.Remarks = append(n.Remarks, "path "+a.Path)
	}
	switch {
	case a.Err != nil:
		n.Remarks = append(n.Remarks, "broken")
	case a.NotRendered != "":
		n.Remarks = append(n.Remarks, "not rendered")
	}
	if a.Pin != "" {
		n.Remarks = append(n.Remarks, "pinned to "+a.Pin)
	}
	g.apps[a] = n
	parent := g.cluster(a.Cluster)
	if a.Parent != nil {
		parent = g.app(a.Parent)
	}
	parent.Children = append(parent.Children, n)
	return n
}

func appName(a *app.App) (name string) {
	for _, part := range []string{a.Qualifier, a.Namespace} {
		if part != "" {
			name += part + "/"
		}
	}
	return name + a.Name
}

func (g *graph) cluster(c *app.Cluster) *Node {
	if g.clusters[c] == nil {
		g.clusters[c] = &Node{Name: c.Name, Role: ClusterNode, Entry: c.Entry}
		g.roots = append(g.roots, g.clusters[c])
	}
	return g.clusters[c]
}
