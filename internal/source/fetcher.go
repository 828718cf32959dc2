// Package source downloads remote files, git repositories, OCI artifacts and charts. Each passes one guard on hosts,
// and one cache.
package source

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"oras.land/oras-go/v2/registry/remote"

	"kmt/internal/cache"
	"kmt/internal/diag"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// The limits on one download.
const (
	maxDownload = 256 << 20
	maxTime     = 5 * time.Minute
)

// A Fetcher downloads for one side of a run, from any number of goroutines.
type Fetcher struct {
	*run
	// guard is nil if any host may be contacted.
	guard  *guard
	isBase bool
}

// A run is what the sides share.
type run struct {
	// Offline keeps to the cache. It is set before the first download.
	Offline bool

	store     *cache.Store
	transport func() *http.Transport
	slots     memo.Map[string, *slot]
	// checkouts has the directory of each that has been written, and commits says whether the cache had each.
	checkouts  memo.Map[string, string]
	commits    memo.Map[string, bool]
	registries memo.Map[string, remote.Client]

	mu sync.Mutex
	// stale has the time of each answer that was taken from the cache, and may have changed since.
	stale    map[string]time.Time
	storeErr error
}

// New returns a fetcher that may contact any host. With no store, it keeps downloads only for this run.
func New(store *cache.Store) *Fetcher {
	return &Fetcher{run: &run{store: store, transport: sync.OnceValue(newTransport), stale: map[string]time.Time{}}}
}

// A lifetime says how long a download stays true.
type lifetime int

const (
	// changing is asked for once in each run. The cache serves it only offline.
	changing lifetime = iota
	pinned
	// unstored never reaches the cache.
	unstored
)

// A request names one thing to download.
type request struct {
	// url is the file or the repository, and detail tells apart what is asked of it.
	url, detail string
	// name is for messages.
	name string
	lifetime
}

func (r request) key() string { return r.detail + " " + r.url }

// A slot is the outcome of a request in this run.
type slot struct {
	sync.Mutex
	isDone bool
	entry  any
	err    error
}

// An entry is what the cache has for a request.
type entry[T any] struct {
	Value T
	// Via are the other hosts that the download led to, as URLs. The guard sees them each time that it is used.
	Via  []string
	Time time.Time
}

// A contact is one download in progress.
type contact struct {
	*Fetcher
	ctx  context.Context
	from string
	via  []string
}

// leadTo is called before each further URL is contacted.
func (c *contact) leadTo(url string) error {
	if !slices.Contains(c.via, url) {
		c.via = append(c.via, url)
	}
	return c.admit(c.from, url)
}

// fetch is the one way to a host or to the cache. It calls download at most once in a run for each request.
func fetch[T any](ctx context.Context, f *Fetcher, r request, download func(*contact) (T, error)) (value T, _ error) {
	if err := f.admit(r.url, r.url); err != nil {
		return value, r.failure(err)
	}
	s, _ := f.slots.Get(r.key(), func() (*slot, error) { return &slot{}, nil })
	s.Lock()
	defer s.Unlock()
	if !s.isDone {
		s.entry, s.err = obtain(ctx, f, r, download)
		s.isDone = !IsRefusal(s.err) // another side may be allowed more
	}
	e, err := s.entry.(entry[T]), s.err
	for i := 0; err == nil && i < len(e.Via); i++ {
		err = f.admit(r.url, e.Via[i])
	}
	if err != nil {
		return value, r.failure(err)
	}
	return e.Value, nil
}

func obtain[T any](ctx context.Context, f *Fetcher, r request, download func(*contact) (T, error)) (entry[T], error) {
	var e entry[T]
	data, isKept := f.kept(r)
	isKept = isKept && gob.NewDecoder(bytes.NewReader(data)).Decode(&e) == nil
	switch {
	case isKept && f.mayUseCache(r.url):
		if r.lifetime == changing {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.stale[r.name] = e.Time
		}
		return e, nil
	case isKept && f.Offline:
		return e, refusal("the base revision does not use it, so the cache serves it only with --allow-remote; ", r.url,
			"of --offline")
	case f.Offline:
		return e, refusal("it is not in the cache, and ", r.url, "of --offline")
	}
	limited, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	c := &contact{Fetcher: f, ctx: limited, from: r.url}
	value, err := download(c)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		err = fmt.Errorf("it takes more than the limit of %s", maxTime)
	}
	e = entry[T]{value, c.via, time.Now()}
	if err == nil && r.lifetime != unstored {
		var encoded bytes.Buffer
		err = gob.NewEncoder(&encoded).Encode(e)
		f.keep(r.key(), encoded.Bytes())
	}
	if err == nil && !f.Trusts(r.url) {
		f.keep(f.guard.passOf(r.url), nil)
	}
	return e, err
}

// kept returns the entry for a request, if the cache has one and it could serve.
func (f *Fetcher) kept(r request) (data []byte, found bool) {
	if f.store == nil || r.lifetime == unstored || r.lifetime == changing && !f.Offline {
		return nil, false
	}
	return f.store.Get(r.key())
}

func (f *Fetcher) mayUseCache(url string) bool {
	if f.Trusts(url) {
		return true
	}
	_, hasPass := f.store.Get(f.guard.passOf(url))
	return hasPass
}

// keep fails no download.
func (f *Fetcher) keep(key string, data []byte) {
	if f.store == nil {
		return
	}
	if err := f.store.Put(key, data); err != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.storeErr = err
	}
}

// A failure is a download that went wrong, and reason is why.
type failure struct{ reason diag.Diagnostic }

func (f failure) Error() string { return f.reason.Message }
func (f failure) Unwrap() error { return f.reason.Cause }

// failure words an error. If a request within this one has failed, it takes that one's reason.
func (r request) failure(err error) error {
	d := Reason(err)
	if errors.Is(d.Cause, errNewHost) { // it names the host, and the rest of the URL is of no account
		return d
	}
	d.Message, d.Cause = "cannot fetch "+r.name+": "+d.Message, failure{d}
	return d
}

// Reason returns why a download has failed, without the words that name it.
func Reason(err error) diag.Diagnostic {
	d := diag.Of(err)
	if inner, isNested := errors.AsType[failure](d.Cause); isNested {
		return inner.reason
	}
	d.Message = mask.URLs(d.Message)
	return d
}

// Notes returns, once, what there is to say of the cache.
func (f *Fetcher) Notes() (notes []diag.Diagnostic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var names []string
	for _, name := range slices.Sorted(maps.Keys(f.stale)) {
		names = append(names, name+" (as of "+f.stale[name].UTC().Format(time.DateOnly)+")")
	}
	if names != nil {
		notes = append(notes, diag.Notef("Taken from the cache because of --offline, and may be stale: %s.",
			diag.Some(names, 8)))
	}
	if f.storeErr != nil {
		first, _, _ := strings.Cut(f.storeErr.Error(), "\n")
		notes = append(notes, diag.Notef("Downloads were not cached: %s.", first))
	}
	clear(f.stale)
	f.storeErr = nil
	return notes
}
