package flux

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/provenance"
)

// ordered returns the apps of a pass, each before those that it renders.
func (p *pass) ordered() (nodes []*node) {
	var visit func(n *node)
	visit = func(n *node) {
		nodes = append(nodes, n)
		slices.SortStableFunc(n.children, func(a, b *node) int {
			return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
		})
		for _, child := range n.children {
			visit(child)
		}
	}
	visit(p.top)
	return nodes
}

// result turns the last pass into a cluster. It finds the line of each fault.
func (p *pass) result() *app.Cluster {
	e, nodes := p.entry, p.ordered()
	cluster := &app.Cluster{Name: e.name, Entry: e.kind, Dir: e.dir, File: e.file}
	if p.top.def == nil {
		p.top.Pruning = app.Pruning{Stale: keeping(""), Cascade: keeping("")}
		p.top.objects = slices.DeleteFunc(p.top.objects, func(o *object) bool { return e.takenOver[o.ID()] })
	}
	for _, n := range nodes {
		n.Cluster, cluster.Apps = cluster, append(cluster.Apps, n.App)
	}
	p.check(nodes)
	for _, n := range nodes {
		if n.Kind == app.ResourceSet {
			n.NotRendered = "kmt does not render a ResourceSet's templates"
		}
		p.noteUnseen(n)
		if n.fault != nil {
			n.Err = n.fault.problem().Sentence()
			if n.fault.code != "" && n.fault.code != diag.HostRefused {
				n.faults = append(n.faults, n.fault)
			}
		}
		for _, f := range n.faults {
			n.Problems = append(n.Problems, f.problem())
		}
		if n.IsRendered() {
			p.publish(n)
		}
	}
	cluster.Notes = slices.Concat(e.notes, p.notes)
	return cluster
}

func (p *pass) publish(n *node) {
	for _, o := range n.objects {
		n.Objects = append(n.Objects, o.Object)
	}
	n.Trace = func() *provenance.Trace {
		trace := n.trace()
		if len(trace.Objects) > len(n.Objects) { // an app of this entry point has taken some over
			trace.Objects = slices.DeleteFunc(trace.Objects, func(o *provenance.Object) bool {
				return !slices.Contains(n.Objects, o.Object)
			})
		}
		// The patches beside bootstrap's empty files are for the objects that it will put there.
		trace.Matches = slices.DeleteFunc(trace.Matches, func(m provenance.Match) bool {
			return p.entry.isStub && m.In.Dir() == filepath.Dir(p.entry.file)
		})
		return trace
	}
	if n.build == nil {
		return
	}
	for _, k := range n.build.result.Inputs.Kustomizations() {
		n.Affixes.Add(k.Namespace, k.NamePrefix, k.NameSuffix)
	}
}
