package argocd

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"kmt/internal/app"
	"kmt/internal/argocd/appset"
	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
)

// The limits on one entry point.
const (
	maxApps   = 20_000
	maxDepth  = 20
	maxPasses = 5
)

// A pass goes down from one entry point, a level at a time.
//
// What it finds can change how it should have started: a cluster's Secret, argocd-cm, or an app that deploys the entry
// point's own apps. Another pass then follows. Builds are kept, so that costs little.
type pass struct {
	*side
	holder *holder
	knowledge
	top *node
	// nodes start with top. Each comes before those that it renders.
	nodes  []*node
	byName map[appName][]*node
	// deploys has the files of holders that its Applications read, and rendered the clusters that it has Secrets of.
	deploys  map[string]bool
	rendered []appset.Cluster
	notes    []diag.Diagnostic
}

// knowledge is what a pass starts with.
type knowledge struct {
	clusters []appset.Cluster
	settings settings
	// taken has the holder's apps that an app renders too. One that only leads to itself has that definition, which
	// replaces the holder's. Any other has nil, and is found below its parent.
	taken map[manifest.ID]*object
}

// An appName is unique in one Argo CD.
type appName struct {
	host string
	manifest.ID
}

// settle returns the last pass over a holder.
func (s *side) settle(h *holder) *pass {
	known := knowledge{clusters: s.clustersWith(nil), settings: s.fromFiles, taken: map[manifest.ID]*object{}}
	for passes := 1; ; passes++ {
		p := &pass{side: s, holder: h, knowledge: known, byName: map[appName][]*node{}, deploys: map[string]bool{}}
		p.run()
		var objects []*manifest.Object
		for _, n := range p.nodes {
			for i := 0; n.Destination == "" && i < len(n.held); i++ {
				objects = append(objects, n.held[i].Object)
			}
		}
		p.rendered = clustersIn(objects)
		known.clusters, known.settings = s.clustersWith(p.rendered), s.fromFiles.renderedIn(objects)
		isSettled := !p.takeOver() && p.knows(known.clusters) && known.settings == p.settings
		if isSettled || passes == maxPasses || len(p.nodes) > maxApps || s.ctx.Err() != nil {
			p.leaveToApps()
			return p
		}
	}
}

func (p *pass) knows(clusters []appset.Cluster) bool { return reflect.DeepEqual(p.clusters, clusters) }

func (p *pass) run() {
	p.top = p.topNode()
	p.nodes = []*node{p.top}
	for level := p.nodes; len(level) > 0 && p.ctx.Err() == nil; {
		done := len(p.nodes)
		for _, n := range level {
			p.adopt(n)
		}
		level = p.nodes[done:]
		p.each(level, (*node).prepare)
		for _, n := range level {
			for i := 0; n.Kind == app.Application && i < len(n.Reads); i++ {
				if path := n.Reads[i]; p.isLead(path) || n.mayLead && kustfile.IsKustomization(path) {
					p.deploys[path] = true
				}
			}
		}
	}
}

// isLead reports whether a file is one on either side.
func (d *discovery) isLead(path string) bool {
	return slices.ContainsFunc(d.sides, func(s *side) bool { return s.leads[path] != nil })
}

// each works on some apps at once. A panic is the error of its app.
func (d *discovery) each(nodes []*node, work func(*node)) {
	for i, err := range parallel.Each(d.ctx, d.workers, nodes, func(_ int, n *node) error {
		work(n)
		return nil
	}) {
		if err != nil {
			nodes[i].Err = err
		}
	}
}

// renderAll takes nil among the nodes too.
func (d *discovery) renderAll(nodes []*node) {
	d.each(slices.DeleteFunc(nodes, func(n *node) bool { return n == nil || n.isBuilt }), (*node).render)
}

// adopt adds the apps that one defines.
func (p *pass) adopt(n *node) {
	p.hold(n)
	for _, def := range n.definitions() {
		if own, isTaken := p.taken[def.ID()]; isTaken && n == p.top {
			def = own
		}
		switch {
		case def == nil:
		case len(p.nodes) > maxApps:
			n.fail(def, nil, invalid, "the entry point leads to more than the limit of %d apps", maxApps)
			return
		case n.depth >= maxDepth:
			n.fail(def, nil, invalid, "apps are nested more than the limit of %d deep", maxDepth)
			return
		default:
			p.add(def, n)
		}
	}
}

// hold sets what an app has in the cluster. If it is broken, or updates nothing, that includes what it has applied
// before.
func (p *pass) hold(n *node) {
	n.held = n.objects
	if n.IsRendered() && n.Freeze == nil {
		return
	}
	old := n.atBase()
	if n == p.top && p.holder.isOverlay && (old == nil || !old.IsRendered()) {
		n.held = p.asWritten()
		return
	} else if old == nil {
		return
	}
	had := map[manifest.ID]*object{}
	for _, o := range old.held {
		had[o.ID()] = o
	}
	n.held = slices.Clone(n.objects)
	for i, o := range n.held {
		if n.Freeze != nil {
			n.held[i] = cmp.Or(had[o.ID()], o)
		}
		delete(had, o.ID())
	}
	for _, o := range old.held {
		if had[o.ID()] != nil && !n.IsRendered() {
			n.held = append(n.held, o)
		}
	}
}

// atBase returns the same app at the base revision, or nil.
func (n *node) atBase() *node {
	if n.base == nil || n.base.passes[n.holder.entry] == nil {
		return nil
	}
	old := n.base.passes[n.holder.entry]
	if n.def == nil {
		return old.top
	}
	namesakes := old.byName[appName{n.parent.Destination, n.ID}]
	if i := slices.IndexFunc(namesakes, func(other *node) bool { return other.Qualifier == n.Qualifier }); i >= 0 {
		return namesakes[i]
	}
	return nil
}

// add makes an app of a definition. One of two with the same name is kept as well, so that a change to it shows.
func (p *pass) add(def *object, parent *node) {
	name := appName{parent.Destination, def.ID()}
	namesakes := p.byName[name]
	for above := parent; above != nil; above = above.parent {
		if slices.Contains(namesakes, above) { // it keeps itself up to date
			return
		}
	}
	for _, other := range namesakes {
		if other.def.standIn == def.standIn || other.def.standIn == "" || def.standIn == "" {
			parent.reportDuplicate(def, other)
			break
		}
	}
	if slices.ContainsFunc(namesakes, func(other *node) bool {
		return other.def.hasSpecOf(def) || other.parent == parent && parent.Kind == app.ApplicationSet
	}) {
		return
	}
	n := p.newNode(def, parent)
	if name.host != "" {
		n.Qualifier = strings.TrimPrefix(strings.TrimPrefix(parent.Target, "https://"), "http://")
	}
	isTaken := func(other *node) bool { return other.Qualifier == n.Qualifier }
	for first, count := n.Qualifier, 1; slices.ContainsFunc(namesakes, isTaken); count++ {
		n.Qualifier = strings.TrimPrefix(first+"-"+parent.Name, "-")
		if count > 1 {
			n.Qualifier += "-" + strconv.Itoa(count)
		}
	}
	p.nodes, p.byName[name], parent.children = append(p.nodes, n), append(namesakes, n), append(parent.children, n)
}

func (p *pass) result() *app.Cluster {
	e := p.holder.entry
	name, _ := filepath.Rel(p.root, e.path()) // both are absolute
	if !filepath.IsLocal(name) && name != "." {
		name, _ = filepath.Rel(p.checkout.Top, e.path())
	}
	cluster := &app.Cluster{Name: filepath.ToSlash(name), Entry: app.ArgoCD, Dir: e.dir, File: e.path()}
	var visit func(n *node)
	visit = func(n *node) {
		n.Cluster, cluster.Apps = cluster, append(cluster.Apps, n.App)
		if n.onClusters != "" {
			p.note(diag.Notef("%s", n.onClusters))
		}
		for _, note := range n.notes {
			if !slices.Contains(p.notes, note) {
				p.notes = append(p.notes, note)
			}
		}
		slices.SortStableFunc(n.children, func(a, b *node) int {
			return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
		})
		for _, child := range n.children {
			visit(child)
		}
	}
	visit(p.top)
	cluster.Notes = p.notes
	return cluster
}
