// Package argocd finds what Argo CD deploys from a repository, and renders it as the repo server does.
//
// It goes down from each entry point through rendered output. On the way it builds only the apps whose files could
// define others, and the rest once they are asked for.
package argocd

import (
	"context"
	"runtime"
	"slices"
	"sync"

	apischema "k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/argocd/appset"
	"kmt/internal/config"
	"kmt/internal/diag"
	"kmt/internal/helm"
	"kmt/internal/kinds"
	"kmt/internal/kustomize"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/repo"
	"kmt/internal/schema"
	"kmt/internal/source"
)

// Words returns those that Options.Search must know.
func Words() []string {
	return append([]string{api.APIVersion, api.SecretType, repoURLWord, kinds.CRD.Kind}, settingKeys...)
}

// Options say how to render apps.
type Options struct {
	// Flags are the user's. They add to what argocd-cm says, and only they let a program run.
	Flags kustomize.Options
	// Schema is for the overlays that are entry points. Argo CD's own builds have none.
	Schema   *schema.Set
	Fetchers source.Sides
	// ShowSecrets lets a git generator read a Secret. Otherwise each value is a token of package mask.
	ShowSecrets bool
	// Old and New are the .kmt.yaml of each side. They are the same if there is no base revision.
	Old, New *config.Config
	Search   *repo.Search
	Builder  *kustomize.Builder
	// Helm is nil unless charts are to be rendered.
	Helm *helm.Renderer
	// Wanted chooses the apps whose objects are needed. It sees each before it is built.
	Wanted app.Wanted
}

// A discovery is what the sides of one run share.
type discovery struct {
	Options
	ctx      context.Context
	checkout *repo.Checkout
	sides    []*side // the base revision first
	vault    mask.Vault
	// root is where the paths of sources start. assumed is the URL that is taken for this repository, if one is.
	root, assumed string
	opened        app.Opened
	// disk has what has been fetched.
	disk    *repo.Tree
	workers int

	files     memo.Map[fileKey, *file]
	indexes   memo.Map[fileKey, *index]
	revisions memo.Map[revisionKey, *revision]
	patterns  memo.Map[fileKey, []lead]
	builds    memo.Map[buildKey, *build]
}

// A fileKey has no tree for what is the same on both sides.
type fileKey struct {
	path string
	tree *repo.Tree
}

func (d *discovery) keyOf(tree *repo.Tree, path string) fileKey {
	if (tree == d.checkout.New || tree == d.checkout.Old) && !d.checkout.ChangedBelow(path) {
		tree = nil
	}
	return fileKey{path, tree}
}

// A side is the work tree, or the base revision.
type side struct {
	*discovery
	tree   *repo.Tree
	config *config.Config
	// base is set if this is the work tree, and there is a base revision.
	base *side

	// leads are the files that may define an app or a cluster, or settle a disagreement on the settings.
	leads map[string]*file
	// fromFiles are the settings that its files give.
	fromFiles settings
	// overlays has what each root overlay reads of leads.
	overlays map[string][]string
	scopes   memo.Map[apischema.GroupKind, bool]
	sets     memo.Map[string, *generation]

	passes map[entry]*pass
	// loose are the clusters that no entry point has, and spare those that plain files lead to.
	loose, spare []appset.Cluster
	undeployed   []string

	mu sync.Mutex
	// texts are the files that were read, by their names in positions.
	texts map[string][]byte
	notes []diag.Diagnostic
}

// Discover finds every app of a repository. before is empty if the checkout has no base revision.
func Discover(ctx context.Context, checkout *repo.Checkout, opts Options) (before, after *app.Set, _ error) {
	d := &discovery{Options: opts, ctx: ctx, checkout: checkout, root: checkout.Top, disk: &repo.Tree{}}
	work := &side{discovery: d, tree: checkout.New, config: opts.New}
	if checkout.Old != nil {
		work.base = &side{discovery: d, tree: checkout.Old, config: opts.Old}
		d.sides = []*side{work.base}
	}
	d.sides = append(d.sides, work)
	isUsed, err := parallel.Map(d.sides, func(s *side) (bool, error) { return s.scan(), nil })
	if err != nil || !slices.Contains(isUsed, true) {
		return &app.Set{}, &app.Set{}, err
	}
	go kinds.Preload()
	if _, err := parallel.Map(d.sides, func(s *side) (*side, error) { return s.survey(), nil }); err != nil {
		return nil, nil, err
	}
	for d.workers = runtime.GOMAXPROCS(0); ; d.workers = max(d.workers, app.Downloads) {
		d.findEntries()
		before, after = work.base.result(), work.result()
		groups := app.Pairs(before, after)
		d.buildWanted(groups)
		if !d.opened.Extend(ctx, groups, d.Wanted) {
			break
		}
		d.forget()
	}
	for _, s := range d.sides {
		for _, p := range s.passes {
			p.checkShared()
		}
	}
	after.Notes = work.notes
	return before, after, ctx.Err()
}

// forget prepares for another round, with more charts and sources. Builds are kept.
func (d *discovery) forget() {
	d.revisions = memo.Map[revisionKey, *revision]{}
	for _, s := range d.sides {
		s.sets, s.passes = memo.Map[string, *generation]{}, map[entry]*pass{}
		s.loose, s.spare, s.undeployed = nil, nil, nil
	}
}

// buildWanted also builds the other apps of an entry point in which an object comes or goes, since one may have it
// too. It leaves out those that would need a host or a program.
func (d *discovery) buildWanted(groups [][]app.Pair) {
	nodes := map[*app.App]*node{}
	for _, s := range d.sides {
		for _, p := range s.passes {
			for _, n := range p.nodes {
				nodes[n.App] = n
			}
		}
	}
	build := func(pairs []app.Pair) {
		var olds, news []*node
		for _, p := range pairs {
			olds, news = append(olds, nodes[p.Old]), append(news, nodes[p.New])
		}
		d.renderAll(olds) // first, since the hosts that it uses are then allowed
		d.renderAll(news)
	}
	var wanted, others []app.Pair
	for _, p := range slices.Concat(groups...) {
		if d.Wanted.Pair(p) {
			wanted = append(wanted, p)
		}
	}
	build(wanted)
	for i := 0; d.checkout.Old != nil && i < len(groups); i++ {
		if slices.ContainsFunc(groups[i], app.Pair.ShiftsObjects) {
			others = append(others, groups[i]...)
		}
	}
	build(slices.DeleteFunc(others, func(p app.Pair) bool { return nodes[p.Latest()].isCostly() }))
	for _, s := range d.sides {
		for _, p := range s.passes {
			p.buildCRDs()
		}
	}
}

// result takes nil too.
func (s *side) result() *app.Set {
	if s == nil {
		return &app.Set{}
	}
	set := &app.Set{Undeployed: s.undeployed, Redact: s.vault.Redact, File: func(name string) []byte {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.texts[name]
	}}
	for _, e := range sortedEntries(s.passes) {
		set.Clusters = append(set.Clusters, s.passes[e].result())
	}
	return set
}

func (s *side) fetcher() *source.Fetcher { return s.Fetchers.Of(s.tree == s.checkout.Old) }

// keep records a file that was read.
func (s *side) keep(name string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.texts[name] = data
}

// note adds one that holds whichever apps are chosen.
func (s *side) note(note diag.Diagnostic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}
