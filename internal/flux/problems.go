package flux

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/suggest"
)

// check finds the faults in how the apps of a cluster fit together.
func (p *pass) check(nodes []*node) {
	var opaque []*node
	for _, n := range nodes {
		if n.Kind == app.ResourceSet || n.Kind != app.HelmRelease && !n.isRendered() && !n.source.isMissing {
			opaque = append(opaque, n)
		}
	}
	for _, n := range nodes {
		if n.def == nil {
			continue
		}
		p.checkSource(n, opaque)
		p.checkVariableSources(n)
		for field, id := range dependencies(n) {
			if p.nodes[id] == nil && !p.isElsewhere(n, id) {
				n.report(p.absent(n, id, field, opaque), app.MissingDependency)
			}
		}
		for _, o := range n.objects {
			if n.Kind == app.Kustomization && n.spec.Decryption == nil && n.def.impliedBy == nil &&
				o.Is(kinds.Secret) && IsEncrypted(o.Object) &&
				!HasMark(o.Object, "decrypt", "disabled") {
				n.report(o.faultf(manifest.Keys("sops"), "is encrypted, and Flux fails on it, as %s has no spec.decryption",
					n.ID), app.NotDecrypted)
			}
		}
	}
	p.checkCycles(nodes)
	checkShared(nodes)
}

// report takes a fault that may be nil.
func (n *node) report(f *fault, code diag.Code) {
	if f != nil {
		n.faults = append(n.faults, f.as(code))
	}
}

func (p *pass) checkSource(n *node, opaque []*node) {
	if id, field := chartSource(n.def); n.Kind == app.HelmRelease && id.Name != "" {
		isKnown := p.lookup(id) != nil || id == p.entry.source || isSystem(id) || id == p.assumed ||
			id.Kind == externalArtifact && !p.source(id).isMissing
		// Without an entry point that says what the cluster syncs, much of it may be set up from elsewhere.
		if !isKnown && !p.isElsewhere(n, id) {
			n.report(p.absent(n, id, field, opaque), app.MissingSource)
		}
	}
	if !n.source.isMissing || n.Kind == app.HelmRelease {
		return
	}
	id := n.spec.SourceRef.in(n.def.GetNamespace())
	if f := p.absent(n, id, inSpec("sourceRef"), opaque); f != nil && f.severity == diag.Error {
		n.fault = f.as(app.MissingSource)
	} else {
		n.report(f, app.MissingSource)
		n.NotRendered = "its source, " + mask.Tokens(id.String()) + ", is in no app that kmt can render"
	}
}

// checkVariableSources warns of a required ConfigMap or Secret that no app renders. Many exist only in the cluster, so
// it takes a further sign of a mistake.
func (p *pass) checkVariableSources(n *node) {
	for i := 0; n.spec.PostBuild != nil && i < len(n.spec.PostBuild.SubstituteFrom); i++ {
		from := n.spec.PostBuild.SubstituteFrom[i]
		id := manifest.ID{Kind: from.Kind, Namespace: n.ID.Namespace, Name: from.Name}
		if from.Optional || p.lookup(id) != nil || p.lookup(madeBy(id)) != nil {
			continue
		}
		sign := ""
		if id.GroupKind() != kinds.Secret { // those that are made by hand are many, and have names like the others
			sign = p.hint(id).spelling
		}
		if base := p.other; base != nil && base.byName[p.entry.name] != nil && base.byName[p.entry.name].objects[id] != nil {
			sign = " any more"
		}
		if sign != "" {
			f := n.def.faultf(inSpec("postBuild", "substituteFrom").Item(i, nil),
				"no app renders %s%s, so Flux fails unless something else makes it", id, sign)
			f.severity = diag.Warning
			n.report(f, app.MissingSource)
		}
	}
}

// isElsewhere reports whether a missing object is in another entry point that may be part of the same cluster.
// Two that have the same app are two clusters.
func (p *pass) isElsewhere(n *node, id manifest.ID) bool {
	return p.entry.kind == app.Unrendered && slices.ContainsFunc(p.clusters, func(other *pass) bool {
		return other.entry.kind == app.Unrendered && other.objects[id] != nil && other.nodes[n.ID] == nil
	})
}

// absent returns the fault of a reference to an object that nothing renders. It is nil if an opaque app seems to have
// the object, and a warning if one might.
func (p *pass) absent(n *node, id manifest.ID, field manifest.Path, opaque []*node) *fault {
	if text := id.Qualified(); mask.HasToken(text) || strings.Contains(text, "${") {
		return nil
	}
	h := p.hint(id)
	f := n.def.faultf(field, "the cluster has no %s in namespace %q%s", id, id.Namespace, h.namespace+h.spelling)
	for _, other := range opaque {
		mentions := func(text string) bool { return strings.Contains(text, id.Kind) && strings.Contains(text, id.Name) }
		switch {
		case other == n:
		case other.Kind == app.ResourceSet:
			text := fmt.Sprint(other.def.spec())
			if mentions(text) || strings.Contains(text, id.Kind) && strings.Contains(text, "<<") {
				return nil
			}
		case other.build != nil && (slices.ContainsFunc(other.build.texts, mentions) ||
			slices.ContainsFunc(other.build.objects, func(o *manifest.Object) bool { return o.ID() == id })):
			return nil
		case other.NotRendered != "" && f.severity == diag.Error:
			f.severity, f.message = diag.Warning, f.message+", unless "+other.FullName()+" renders it"
		}
	}
	return f
}

// A hint ends a message about a missing object. At most one of its fields is set.
type hint struct{ namespace, spelling string }

// hint keeps its answers, since every app may ask about one ConfigMap.
func (p *pass) hint(id manifest.ID) hint {
	h, _ := p.hints.Get(id, func() (hint, error) { return p.nearest(id), nil })
	return h
}

func (p *pass) nearest(id manifest.ID) hint {
	var names, namespaces []string
	for _, other := range p.idsOf(id.Kind) {
		if other.Name == id.Name {
			namespaces = append(namespaces, other.Namespace)
		} else if other.Namespace == id.Namespace {
			names = append(names, other.Name)
		}
	}
	if len(namespaces) > 0 {
		return hint{namespace: fmt.Sprintf(" (did you mean to add namespace: %s?)", slices.Min(namespaces))}
	}
	return hint{spelling: suggest.Hint(id.Name, names)}
}

func (p *pass) idsOf(kind string) []manifest.ID {
	if p.byKind == nil {
		p.byKind = map[string][]manifest.ID{p.entry.source.Kind: {p.entry.source}}
		for id := range p.objects {
			p.byKind[id.Kind] = append(p.byKind[id.Kind], id)
		}
	}
	return p.byKind[kind]
}

// dependencies yields the apps that one waits for, which are of its own kind.
func dependencies(n *node) func(yield func(manifest.Path, manifest.ID) bool) {
	return func(yield func(manifest.Path, manifest.ID) bool) {
		if n.Kind != app.Kustomization && n.Kind != app.HelmRelease {
			return
		}
		for i, item := range manifest.Get[[]any](n.def.spec("dependsOn")) {
			id := referenceAt(item).in(n.ID.Namespace)
			id.Group, id.Kind = n.ID.Group, n.ID.Kind
			if id.Name != "" && !yield(inSpec("dependsOn").Item(i, item), id) {
				return
			}
		}
	}
}

// checkCycles reports each cycle once, at the entry that closes it.
func (p *pass) checkCycles(nodes []*node) {
	var chain []*node
	isOpen, isDone := map[*node]bool{}, map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		chain, isOpen[n] = append(chain, n), true
		for field, id := range dependencies(n) {
			if next := p.nodes[id]; isOpen[next] {
				names := []string{n.Name}
				for _, link := range chain[slices.Index(chain, next):] {
					names = append(names, link.Name)
				}
				n.report(n.def.faultf(field, "these wait for each other, so none starts: %s", strings.Join(names, " → ")),
					app.DependencyCycle)
			} else if next != nil && !isDone[next] {
				visit(next)
			}
		}
		chain, isOpen[n], isDone[n] = chain[:len(chain)-1], false, true
	}
	for _, n := range nodes {
		if !isDone[n] {
			visit(n)
		}
	}
}

// checkShared finds the objects that two apps both apply.
func checkShared(nodes []*node) {
	first := map[app.Place]*object{}
	for _, n := range nodes {
		for _, o := range n.objects {
			place := n.PlaceOf(o.Object)
			other := first[place]
			switch {
			case n.def == nil || freeze(o.Object) != "" || o.isUnowned:
			case other == nil:
				first[place] = o
			case other.owner == n && n.release != nil:
				n.report(o.faultf(manifest.Keys("metadata", "name"), "the chart has two objects of this name"), app.SharedObject)
			case other.owner == n:
				n.report(o.faultf(manifest.Keys("metadata", "name"), "the app has two objects of this name once its "+
					"variables are filled in"), app.SharedObject)
			default:
				n.report(o.faultf(nil, "both %s and %s apply this, so each takes it from the other, and either can "+
					"prune it; keep it in one", other.owner.FullName(), n.FullName()), app.SharedObject)
			}
		}
	}
}
