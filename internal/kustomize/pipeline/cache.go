package pipeline

import (
	"slices"
	"sync"

	"k8s.io/utils/lru"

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

	mu     sync.Mutex
	bases  *lru.Cache // of []*base by baseKey, the newest first
	size   int
	claims map[baseKey]*claim
	waits  map[*build]*claim
	// unshared are the bases that could not be kept, and so are not worth waiting for.
	unshared map[baseKey]bool
}

// The cache keeps about maxCached bytes, and one base of any size. Two variants serve the two sides of a review.
const maxCached, maxVariants, nodeSize = 128 << 20, 2, 200

// NewCache returns a Cache for one build or, if forMany is set, for several.
func NewCache(forMany bool) *Cache {
	c := &Cache{configs: newConfigs(), eager: forMany, claims: map[baseKey]*claim{}, waits: map[*build]*claim{}}
	c.unshared = map[baseKey]bool{}
	c.bases = lru.NewWithEvictionFunc(0, func(_ lru.Key, variants any) { c.size -= sizeOf(variants.([]*base)) })
	return c
}

// A baseKey is all that a base's result depends on, apart from its files.
type baseKey struct {
	dir, schema           string
	loadAnywhere, history bool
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
}

// A read is one call on a loader: for a file or, if entered is set, for the loader of a directory.
type read struct {
	loader int
	target string
	data   []byte
	failed bool

	entered int
	root    string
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

func (c *Cache) giveUpOn(key baseKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unshared[key] = true
}

// A claim says that one build is building a base.
type claim struct {
	owner *build
	done  chan struct{}
}

// claim waits until no other build is at a base, and then holds the others off until release is called.
// It does not wait for a build that is itself waiting for this one, as happens if bases include each other.
func (c *Cache) claim(key baseKey, b *build) (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for other := c.claims[key]; other != nil; other = c.claims[key] {
		last := other
		for last.owner != b && c.waits[last.owner] != nil {
			last = c.waits[last.owner]
		}
		if last.owner == b || c.unshared[key] || !b.files.MayWait() {
			return func() {}
		}
		c.waits[b] = other
		c.mu.Unlock()
		<-other.done
		c.mu.Lock()
		delete(c.waits, b)
	}
	own := &claim{b, make(chan struct{})}
	c.claims[key] = own
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.claims, key)
		close(own.done)
	}
}
