package argocd

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/argocd/appset"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/validate"
)

// A generation is what an ApplicationSet makes, and what that depends on. Passes and sides share it.
type generation struct {
	*appset.Result
	// reads are the files of the work tree that its git generators read, and listed the directories that they look in.
	reads, listed []string
	revisions     []*revision
}

// generate renders an ApplicationSet, whose objects are its Applications.
func (n *node) generate() {
	n.isBuilt = true
	var spec api.SetSpec
	if !decodeSpec(n, &spec) {
		return
	}
	n.Spec, n.Pruning, n.Freeze = app.Fingerprint(n.def.Object.Object["spec"]), n.setPruning(&spec), setFreeze(&spec)
	g := n.generation(&spec)
	n.Reads = g.reads
	if g.UsesStandIn {
		n.Placeholder = appset.StandIn
		n.onClusters = fmt.Sprintf("No cluster Secret is in the repository, so one cluster, %q, passes every selector, "+
			"and what only a real one has is a placeholder. To be exact, list clusters in .kmt.yaml.", appset.StandIn)
	} else if g.UsesClusters && n.config.Clusters == nil {
		names := namesOf(n.clusters, func(c appset.Cluster) string { return c.Name })
		n.onClusters = "Took the clusters from their Secrets: " + diag.Some(names, 5) + ". List any others in .kmt.yaml."
	}
	for _, r := range g.revisions {
		n.follow(r)
		n.await(r)
	}
	for _, f := range g.Faults {
		n.reportFault(f)
	}
	n.omit(g.Omitted, len(g.Apps) > 0, n.Spec+n.changesTo(n.leadsOfSet(g)))
	template := inSpec("template")
	traceOf := func(a appset.App) *provenance.Object {
		definition := func(field manifest.Path) provenance.Source {
			return n.def.field(a.Field(n.def.Object, field[len(template):]))
		}
		return provenance.Templated(a.Object, template, &provenance.Controller{Definition: definition})
	}
	for i, a := range g.Apps {
		o := &object{Object: a.Object, spec: &g.Apps[i].Spec, standIn: a.StandIn}
		o.traced = sync.OnceValue(func() *provenance.Object { return traceOf(a) })
		n.objects = append(n.objects, o)
	}
	// Two with one name are a problem, and one stands for both.
	seen, distinct := map[manifest.ID]bool{}, []appset.App{}
	for _, a := range g.Apps {
		if !seen[a.ID()] && n.IsRendered() {
			seen[a.ID()], distinct, n.Objects = true, append(distinct, a), append(n.Objects, a.Object)
		}
	}
	n.Trace = func() *provenance.Trace {
		trace := &provenance.Trace{}
		for _, a := range distinct {
			trace.Objects = append(trace.Objects, traceOf(a))
		}
		return trace
	}
}

// generation runs the generators, unless another pass or side has with the same inputs.
func (n *node) generation(spec *api.SetSpec) *generation {
	key := app.Fingerprint(n.Spec, n.ID, n.def.Pos, n.clusters, n.settings.newGlobbing)
	g, _ := n.sets.Get(key, func() (*generation, error) {
		if n.base != nil {
			if old, found := n.base.sets.Peek(key); found && n.stillHolds(old) {
				return old, nil
			}
		}
		g := &generation{}
		g.Result = appset.Generate(n.def.Object, spec, appset.Inputs{
			Clusters: n.clusters, NewGlobbing: n.settings.newGlobbing,
			Repository: func(url, revision string) (*appset.Repository, string) { return n.repository(g, url, revision) },
		})
		return g, nil
	})
	return g
}

// stillHolds reports whether the work tree would give what the base revision did.
func (s *side) stillHolds(old *generation) bool {
	return !s.checkout.ChangedBelow(old.reads...) && !slices.ContainsFunc(old.listed, func(root string) bool {
		return !slices.Equal(s.index(s.tree, root).Files, s.index(s.base.tree, root).Files)
	})
}

// repository serves a git generator, and records what it reads.
func (n *node) repository(g *generation, url, rev string) (_ *appset.Repository, why string) {
	r := n.revisionOf(url, rev, "", n.clusters == nil || n.Placeholder != "")
	if !slices.Contains(g.revisions, r) {
		g.revisions = append(g.revisions, r)
	}
	if r.tree == nil {
		return nil, strings.Replace(r.unavailable, "its source", "its git generator", 1)
	}
	if r.pin == "" && !slices.Contains(g.listed, r.root) {
		g.listed = append(g.listed, r.root)
	}
	repository := n.index(r.tree, r.root).Repository
	repository.Read = func(name string) (manifest.Chunk, error) {
		abs := filepath.Join(r.root, filepath.FromSlash(name))
		target, links := r.tree.Follow(abs)
		if r.pin == "" {
			g.reads = append(append(g.reads, links...), target.Path)
		}
		if err := r.confine(target, n.checkout.Show(abs)); err != nil {
			return manifest.Chunk{}, err
		}
		f := n.read(r.tree, target.Path, true)
		return n.hideSecret(f.text), f.readErr
	}
	return &repository, ""
}

// hideSecret puts tokens in the place of a Secret's values, which a template could copy anywhere. If they are to be
// shown, it only tells the vault of them.
func (d *discovery) hideSecret(text manifest.Chunk) manifest.Chunk {
	if !strings.Contains(strings.ToLower(text.Text), "data") {
		return text
	}
	for _, chunk := range manifest.Split(text.Pos.File, text.Text) {
		if value, _ := chunk.Decode(); value != nil {
			if hidden, isSecret := d.vault.HideSecrets(value); isSecret && !d.ShowSecrets {
				text.Text = hidden
			}
			break // Argo CD reads no further
		}
	}
	return text
}

func (n *node) reportFault(f appset.Fault) {
	if f.Err != nil {
		n.failWith(f.Err)
		return
	}
	code := invalid
	if f.IsKey {
		code = app.MissingKey
	} else if f.IsUnknownField {
		code = validate.UnknownField
	}
	n.report(n.def, f.Path, code, "%s", f.Message)
	problem := n.reported()
	if f.IsDoubtful {
		problem.Severity = diag.Warning
	}
	if f.Stops {
		n.failWith(problem.Sentence())
	}
}
