package flux

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"

	"kmt/internal/app"
	"kmt/internal/config"
	"kmt/internal/helm"
	"kmt/internal/kinds"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/repo"
	remote "kmt/internal/source"
)

// Options say how to render apps. Flux takes none of kustomize's flags.
type Options struct {
	Engine   kustomize.EngineChoice
	Fetchers remote.Sides
	// Helm is nil unless charts are to be rendered.
	Helm *helm.Renderer
	// Wanted chooses the apps that are worth a download or a run of helm.
	Wanted app.Wanted
	// ShowSecrets substitutes the values of Secrets. Otherwise each is a token of package mask.
	ShowSecrets bool
	// Old and New are the .kmt.yaml of each side. They are the same if there is no base revision.
	Old, New *config.Config
	// Search has Word among its words.
	Search  *repo.Search
	Builder *kustomize.Builder
}

// A discovery is what the sides of one run share.
type discovery struct {
	Options
	ctx      context.Context
	checkout *repo.Checkout
	root     string // where the paths of Kustomizations start
	sides    []*side
	vault    *mask.Vault
	// trusted is the .kmt.yaml that may reach outside the repository.
	trusted *config.Config

	opened app.Opened
	// disk has what has been fetched.
	disk *repo.Tree

	indexes memo.Map[scanKey, *index]
	scanned memo.Map[scanKey, *fluxFile]
}

// A side is the work tree, or the base revision.
type side struct {
	*discovery
	tree   *repo.Tree
	isBase bool
	// other is the base revision, if this is the work tree. It is rendered first, and this takes over its builds.
	other  *side
	config *config.Config
	// settings stands for .kmt.yaml in the history of a variable.
	settings *object

	files      []*fluxFile
	whole      func() *artifact
	overlaysOf func() map[string][]string
	appDirs    func() map[string]bool
	artifacts  memo.Map[string, *artifact]
	builds     memo.Map[string, *build]

	clusters []*pass
	byName   map[string]*pass
	claims   claims
}

// Discover renders every app of a repository. before is empty if the checkout has no base revision.
func Discover(ctx context.Context, checkout *repo.Checkout, opts Options) (before, after *app.Set, _ error) {
	d := &discovery{
		Options: opts, ctx: ctx, checkout: checkout, vault: &mask.Vault{}, trusted: opts.Old, disk: &repo.Tree{},
	}
	if !d.isUsed(checkout.New) && !d.isUsed(checkout.Old) {
		return &app.Set{}, &app.Set{}, nil
	}
	d.root = d.findRoot()
	var base *side
	if checkout.Old != nil {
		base = d.newSide(checkout.Old, opts.Old, nil)
		base.isBase = true
	}
	work := d.newSide(checkout.New, opts.New, base)
	if len(work.files) > 0 {
		go kinds.Preload() // the first levels of apps leave a core idle
	}
	for {
		before, after, err := d.round(base, work)
		if err != nil || !d.opened.Extend(ctx, app.Pairs(before, after), d.Wanted) {
			return before, after, cmp.Or(err, ctx.Err())
		}
	}
}

// round renders both sides, with the charts and the sources that have been opened so far. base may be nil.
func (d *discovery) round(base, work *side) (before, after *app.Set, _ error) {
	for _, s := range d.sides {
		s.clusters, s.byName, s.claims = nil, map[string]*pass{}, claims{}
		for _, e := range s.declaredEntries() {
			s.add(s.cluster(e))
		}
		s.addUnrendered()
	}
	if base == nil {
		return &app.Set{}, work.result(), nil
	}
	base.agreeWith(work)
	work.agreeWith(base)
	sets, err := parallel.Map(d.sides, func(s *side) (*app.Set, error) { return s.result(), nil })
	return sets[0], sets[1], err
}

func (d *discovery) newSide(tree *repo.Tree, settings *config.Config, other *side) *side {
	s := &side{discovery: d, tree: tree, other: other, config: settings}
	s.settings = plainObject(manifest.Document{Chunk: settings.Chunk, Object: manifest.New(nil)})
	s.files = d.scan(tree, d.root)
	s.whole = sync.OnceValue(func() *artifact {
		return &artifact{index: d.index(tree, d.root), root: d.root, id: "whole", ignored: noIgnores()}
	})
	s.overlaysOf, s.appDirs = sync.OnceValue(s.findOverlays), sync.OnceValue(s.findAppDirs)
	d.sides = append(d.sides, s)
	return s
}

func (s *side) fetcher() *remote.Fetcher { return s.Fetchers.Of(s.isBase) }

func (d *discovery) index(tree *repo.Tree, dir string) *index {
	x, _ := d.indexes.Get(scanKey{dir, tree}, func() (*index, error) { return indexOf(d.checkout, tree, dir), nil })
	return x
}

func (s *side) add(p *pass) {
	s.clusters, s.byName[p.entry.name] = append(s.clusters, p), p
	s.claims.add(p)
	p.trustSources()
}

// node returns one app of a side, or nil. The side may be nil too.
func (s *side) node(cluster string, id manifest.ID) *node {
	if s == nil || s.byName[cluster] == nil {
		return nil
	} else if p := s.byName[cluster]; id == p.top.ID {
		return p.top
	}
	return s.byName[cluster].nodes[id]
}

func (s *side) result() *app.Set {
	slices.SortStableFunc(s.clusters, func(a, b *pass) int { return strings.Compare(a.entry.name, b.entry.name) })
	set := &app.Set{Redact: s.vault.Redact}
	var nodes []*node
	read := map[string]bool{}
	for _, p := range s.clusters {
		set.Clusters, nodes = append(set.Clusters, p.result()), append(nodes, p.ordered()...)
	}
	for _, n := range nodes {
		for _, path := range n.Reads {
			read[path] = true
		}
	}
	for _, f := range s.files {
		if !read[f.path] && f.kustomizations() != nil {
			set.Undeployed = append(set.Undeployed, f.path)
		}
	}
	if len(nodes) > 0 {
		for _, name := range s.whole().ignoreFiles(".") {
			set.Settings = append(set.Settings, s.whole().abs(name))
		}
		set.Settings = append(set.Settings, filepath.Join(s.root, sourceignore.IgnoreFile))
	}
	set.File = inputs(nodes)
	return set
}
