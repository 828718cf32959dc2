package pipeline

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/utils/lru"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/history"
)

// A Cache holds the bases that have been built, for any number of builds to use again.
//
// A base is used again only after its files have been read again and found the same. So each build still sees
// every file, with its own limits, hooks and checks for cycles, and two revisions share what they have in common.
type Cache struct {
	configs *configs
	// eager keeps a base the first time that it is built, and not only once it has come up again.
	eager bool

	mu    sync.Mutex
	bases *lru.Cache // of []*base by baseKey, the newest first
	size  int
}

// The cache keeps about maxCached bytes, and one base of any size. Two variants serve the two sides of a review.
const maxCached, maxVariants, nodeSize = 128 << 20, 2, 200

// NewCache returns a Cache for one build or, if forMany is set, for several.
func NewCache(forMany bool) *Cache {
	c := &Cache{configs: newConfigs(), eager: forMany}
	c.bases = lru.NewWithEvictionFunc(0, func(_ lru.Key, variants any) { c.size -= sizeOf(variants.([]*base)) })
	return c
}

// A baseKey is all that a base's result depends on, apart from its files.
type baseKey struct {
	dir, helmNamespace, helm, schema string
	loadAnywhere, history            bool
}

// A base is what a kustomization accumulated, and what it read to do so. It never changes.
type base struct {
	loader  int
	reads   []read
	objects []*object
	config  *config
	vars    map[string]variable
	history history.Build
	size    int
	// A chart with no namespace takes the nearest one above it.
	hasCharts     bool
	helmNamespace string
}

// A read is one call on a loader: for a file or, if entered is set, for the loader of a directory.
type read struct {
	loader int
	target string
	data   []byte
	failed bool

	entered int
	root    string
	remote  bool
}

func sizeOf(variants []*base) (size int) {
	for _, b := range variants {
		size += b.size
	}
	return size
}

// variants returns what is kept under a key, and whether the key has come up before.
func (c *Cache) variants(key baseKey) (variants []*base, isKnown bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept, isKnown := c.bases.Get(key); isKnown {
		return kept.([]*base), true
	}
	c.bases.Add(key, variants)
	return nil, false
}

func (c *Cache) keep(key baseKey, b *base) {
	c.mu.Lock()
	defer c.mu.Unlock()
	variants := []*base{b}
	if kept, isKnown := c.bases.Get(key); isKnown {
		variants = append(variants, kept.([]*base)...)
		c.bases.Remove(key)
	}
	variants = slices.Clone(variants[:min(len(variants), maxVariants)])
	c.bases.Add(key, variants)
	c.size += sizeOf(variants)
	for c.size > maxCached && c.bases.Len() > 1 {
		c.bases.RemoveOldest()
	}
}

// shared returns a copy of the base at a loader if one is kept, and otherwise what accumulate makes.
func (d *directory) shared(l *loader, accumulate func() (*accumulation, error)) (*accumulation, error) {
	// Origins depend on the way to a base, and a new schema on which kinds were met before it.
	if d.origin != nil || d.schemas > 0 || l.clone != nil {
		return accumulate()
	}
	key := baseKey{dir: l.Root(), schema: d.Schema, loadAnywhere: d.LoadAnywhere, history: d.History}
	if helm := d.Plugins.HelmConfig; helm.Enabled {
		key.helm = fmt.Sprintf("%#v", helm)
	}
	inNamespace := key
	inNamespace.helmNamespace = d.helmNamespace
	variants, isKnown := d.Cache.variants(key)
	if key.helm != "" && inNamespace != key {
		charts, _ := d.Cache.variants(inNamespace)
		variants = slices.Concat(charts, variants)
	}
	for _, b := range variants {
		if (!b.hasCharts || b.helmNamespace == d.helmNamespace) && d.readsAgain(b, l) {
			return d.restore(b), nil
		}
	}
	reads, before, charts := len(d.reads), d.history, d.charts
	made, err := accumulate()
	isRemote := func(r read) bool { return r.remote }
	if err != nil || !isKnown && !d.Cache.eager || d.schemas > 0 || slices.ContainsFunc(d.reads[reads:], isRemote) {
		return made, err
	}
	b := &base{
		loader: l.id, reads: slices.Clone(d.reads[reads:]), config: made.config, vars: maps.Clone(made.vars),
		hasCharts: d.charts > charts, helmNamespace: d.helmNamespace,
	}
	b.history.Removed = slices.Clone(d.history.Removed[len(before.Removed):])
	b.history.Matches = slices.Clone(d.history.Matches[len(before.Matches):])
	b.objects, b.size = cloneAll(made.all())
	for _, r := range b.reads {
		b.size += len(r.data)
	}
	if b.hasCharts {
		key = inNamespace
	}
	d.Cache.keep(key, b)
	return made, nil
}

// readsAgain repeats a base's reads, and reports whether each gave the same. If not, the build forgets them.
func (b *build) readsAgain(kept *base, l *loader) bool {
	restore, reads := b.files.Checkpoint(), len(b.reads)
	loaders := map[int]*loader{kept.loader: l}
	for _, r := range kept.reads {
		isSame := false
		if r.entered == 0 {
			data, err := loaders[r.loader].Load(r.target)
			isSame = r.failed == (err != nil) && bytes.Equal(data, r.data)
		} else if sub, err := loaders[r.loader].enter(r.target); err == nil {
			loaders[r.entered], isSame = sub, sub.Root() == r.root
		}
		if !isSame {
			restore()
			b.reads = b.reads[:reads]
			return false
		}
	}
	return true
}

func (b *build) restore(kept *base) *accumulation {
	b.history.Removed = append(b.history.Removed, kept.history.Removed...)
	b.history.Matches = append(b.history.Matches, kept.history.Matches...)
	if kept.hasCharts {
		b.charts++
	}
	made := &accumulation{set: b.newSet(), config: kept.config, vars: kept.vars}
	made.objects, _ = cloneAll(kept.objects)
	return made
}

// cloneAll copies objects, and returns about how much memory the copies take.
//
// A transformer may have put one node in several places of an object, such as its labels and its selector. A later
// one that sets one of them then sets them all, so the copy must share that node too.
func cloneAll(objects []*object) (clones []*object, size int) {
	var copies map[*yaml.Node]*yaml.Node
	var clone func(*yaml.Node) *yaml.Node
	clone = func(node *yaml.Node) *yaml.Node {
		if copied := copies[node]; copied != nil {
			return copied
		}
		copied := new(*node)
		copies[node], size = copied, size+nodeSize
		copied.Content = slices.Clone(node.Content)
		for i, child := range copied.Content {
			copied.Content[i] = clone(child)
		}
		return copied
	}
	for _, o := range objects {
		copies = map[*yaml.Node]*yaml.Node{}
		copied := &object{
			Resource: &resource.Resource{RNode: *yaml.NewRNode(clone(o.Document()))},
			ids:      o.ids, versions: slices.Clip(o.versions),
		}
		cloneVarNames(copied, o)
		clones = append(clones, copied)
	}
	return clones, size
}
