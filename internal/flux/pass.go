package flux

import (
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/parallel"
)

// The limits on one cluster.
const (
	maxApps   = 10_000
	maxDepth  = 20
	maxPasses = 10
)

// A pass renders one cluster from the top, a level at a time.
//
// An app may need a source or a ConfigMap that a later one renders. So a pass answers such questions from the pass
// before, and is the last if no answer turns out to be wrong. Builds are kept, so that a further pass costs little.
type pass struct {
	*side
	entry *entry
	top   *node
	// nodes are the apps that objects define, by the ID of each.
	nodes map[manifest.ID]*node
	count int
	// releases are the HelmReleases that are yet to be rendered.
	releases []*node

	objects, earlier map[manifest.ID]*object
	generators       map[manifest.ID]bool
	mu               sync.Mutex
	answers          map[answer]bool
	// fewestGenerators is how many were known when they were first asked for, or -1.
	fewestGenerators int

	// sources and plans hold for one level.
	sources map[manifest.ID]source
	plans   map[*object]*plan
	assumed manifest.ID
	notes   []diag.Diagnostic
	byKind  map[string][]manifest.ID
	hints   memo.Map[manifest.ID, hint]

	// holder is set for an entry point that might turn out to be part of another cluster, and isDropped once it has.
	holder    *holder
	isDropped bool
}

type answer struct {
	id     manifest.ID
	object *object
}

// cluster renders all that an entry point leads to.
func (s *side) cluster(e *entry) *pass {
	last := &pass{}
	for passes := 1; ; passes++ {
		p := &pass{
			side: s, entry: e, nodes: map[manifest.ID]*node{}, objects: map[manifest.ID]*object{}, earlier: last.objects,
			generators: map[manifest.ID]bool{}, answers: map[answer]bool{}, fewestGenerators: -1,
		}
		maps.Copy(p.generators, last.generators)
		p.run()
		if isSettled := !p.followEntry() && p.isSettled(); isSettled || p.count > maxApps || s.ctx.Err() != nil {
			return p
		}
		if passes == maxPasses {
			p.top.Err = diag.Position{File: s.checkout.Show(e.file)}.Errorf(
				"the sources and variables of this cluster depend on each other in a ring, or more than %d deep", maxPasses)
			return p
		}
		last = p
	}
}

func (p *pass) run() {
	p.top = p.topNode()
	for level := []*node{p.top}; len(level) > 0 && p.ctx.Err() == nil; {
		p.sources, p.plans = map[manifest.ID]source{}, map[*object]*plan{}
		for _, n := range level {
			p.prepare(n)
		}
		for i, err := range parallel.Each(p.ctx, runtime.GOMAXPROCS(0), level, func(_ int, n *node) error {
			p.render(n)
			return nil
		}) {
			if err != nil {
				level[i].Err = err
			}
		}
		var next []*node
		for _, n := range level {
			next = append(next, p.adopt(n)...)
		}
		if level[0] == p.top && p.top.def == nil {
			p.assumeSource(next)
		}
		// A release waits for the sources and the values of all the Kustomizations.
		for len(next) == 0 && len(p.releases) > 0 {
			next = p.renderReleases()
		}
		level = next
	}
}

// lookup returns the object that the cluster has under an ID, or nil.
func (p *pass) lookup(id manifest.ID) *object {
	if given := p.entry.given[id]; given != nil {
		return given
	}
	o := p.objects[id]
	if o == nil {
		o = p.earlier[id]
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answers[answer{id, o}] = true
	return o
}

func (p *pass) generatorsIn(namespace string) (found []*object) {
	if p.fewestGenerators < 0 {
		p.fewestGenerators = len(p.generators)
	}
	for _, id := range slices.SortedFunc(maps.Keys(p.generators), manifest.ID.Compare) {
		if o := p.lookup(id); o != nil && id.Namespace == namespace {
			found = append(found, o)
		}
	}
	return found
}

func (p *pass) isSettled() bool {
	for a := range p.answers {
		now := p.objects[a.id]
		if now != a.object &&
			(now == nil || a.object == nil || !reflect.DeepEqual(now.Object.Object, a.object.Object.Object)) {
			return false
		}
	}
	return p.fewestGenerators < 0 || p.fewestGenerators == len(p.generators)
}

// followEntry lets an entry point that renders its own definition take that, patches and all, as Flux would. It reports
// whether that changes anything.
func (p *pass) followEntry() (changed bool) {
	e := p.entry
	for _, n := range append([]*node{p.top}, p.top.children...) {
		if !p.isTopmost(n) || n.Pin != "" {
			continue
		}
		own := n.objects
		if n == p.top {
			own = []*object{p.objects[n.ID], p.objects[e.source]}
		} else if !slices.ContainsFunc(own, func(o *object) bool { return o.ID() == n.ID }) {
			continue
		}
		for _, o := range own {
			if o == nil {
				continue
			}
			if given := e.given[o.ID()]; o.ID() == n.ID || n == p.top {
				changed = changed || fingerprint(given) != fingerprint(o)
				e.given[o.ID()] = o
			}
			changed = changed || n != p.top && !e.takenOver[o.ID()]
			e.takenOver[o.ID()] = true
		}
	}
	return changed
}

// isTopmost reports whether no other app renders the definition of a Kustomization.
func (p *pass) isTopmost(n *node) bool {
	return n.Kind == app.Kustomization && (n.parent == nil || n.parent.def == nil)
}

func (p *pass) note(note diag.Diagnostic) {
	if !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

// adopt takes in the objects of an app, and returns the Kustomizations among them.
func (p *pass) adopt(n *node) (next []*node) {
	if n.Destination != "" { // they are for the controllers of another cluster
		return nil
	}
	if fault := p.recursion(n); fault != nil {
		n.fail(fault)
	}
	objects := n.objects
	// Flux leaves in place what it last applied, and those apps carry on.
	if old := p.other.node(p.entry.name, n.ID); !n.isRendered() && old != nil {
		objects = old.objects
	}
	for _, o := range objects {
		id := o.ID()
		if secret, found := secretMadeBy(o); found {
			p.objects[madeBy(secret)] = o
		}
		isTakenOver := n.def == nil && p.entry.takenOver[id]
		if p.objects[id] == nil && !isTakenOver {
			p.objects[id] = o
		}
		if o.Is(generatorKind) {
			p.generators[id] = true
		}
		if isTakenOver {
			o = p.entry.given[id]
		}
		if o == nil || p.nodes[id] != nil || kindOfApp(o) == "" || n.def == nil && isBootstrap(o.Object, "") {
			continue
		}
		if o.Is(KustomizationKind) || n.release != nil {
			p.count++
			if p.count == maxApps+1 {
				n.fail(n.limitFault("the cluster has more than the limit of %d Kustomizations", maxApps))
			}
			if p.count > maxApps {
				break
			}
		}
		child := p.newNode(o, n)
		n.children = append(n.children, child)
		switch child.Kind {
		case app.Kustomization:
			next = append(next, child)
		case app.HelmRelease:
			p.releases = append(p.releases, child)
		}
	}
	return next
}

// recursion returns the fault of an app that leads back to itself.
func (p *pass) recursion(n *node) *fault {
	for _, o := range n.objects {
		if n.release != nil && kindOfApp(o) != "" && n.depth >= maxDepth {
			return n.limitFault("apps are nested more than the limit of %d deep", maxDepth)
		} else if !o.Is(KustomizationKind) || n.def == nil || n.release != nil {
			continue
		}
		var chain []string
		for above := n; above != nil && above.def != nil; above = above.parent {
			chain = slices.Insert(chain, 0, above.Name)
			isSame := above.ID == o.ID() && above != p.top && (above != n || !p.isTopmost(n))
			// With a prefix or a variable in their names, the same files could make new apps for ever.
			repeats := above != n && above.Kind == n.Kind && above.dir == n.dir &&
				above.source.artifact.root == n.source.artifact.root &&
				above.Pin == n.Pin
			if isSame || repeats {
				return n.def.faultf(inSpec("path"), "the apps include each other: %s",
					strings.Join(append(chain, above.Name), " → "))
			}
		}
		if n.depth >= maxDepth {
			return n.limitFault("apps are nested more than the limit of %d deep", maxDepth)
		}
	}
	return nil
}

func (n *node) limitFault(format string, limit int) *fault {
	if n.def == nil {
		return n.objects[0].faultf(nil, format, limit)
	}
	return n.def.faultf(inSpec("path"), format, limit)
}
