package build

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// A Guard keeps builds of untrusted files to the hosts that trusted ones use.
type Guard struct {
	offline bool

	mu    sync.Mutex
	hosts map[string]bool
	urls  map[string]bool // trusted wherever they redirect
	grew  bool
}

// NewGuard returns a guard that allows the hosts of the trusted URLs or, offline, none.
func NewGuard(trusted []string, offline bool) *Guard {
	g := &Guard{offline: offline, hosts: map[string]bool{}, urls: map[string]bool{}}
	for _, url := range trusted {
		g.trust(url)
	}
	g.grew = false
	return g
}

// The two refusals. The engine flattens errors to text, so IsRefusal goes by these words.
const (
	refusedOffline = "not contacted, because of --offline"
	refusedUnknown = "not contacted, because the base revision does not use it; pass --allow-remote if you trust this change"
)

// IsRefusal reports whether a build failed because a guard stopped it.
func IsRefusal(err error) bool {
	return err != nil && (strings.Contains(err.Error(), refusedOffline) || strings.Contains(err.Error(), refusedUnknown))
}

func (g *Guard) trust(url string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	host := kustfile.Host(url)
	g.grew = g.grew || !g.hosts[host]
	g.hosts[host], g.urls[url] = true, true
}

func (g *Guard) trusts(url string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.urls[url]
}

// Grew reports whether trusted builds have led to further hosts, so that a refused build may now pass.
func (g *Guard) Grew() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.grew
}

// Check refuses a URL that may not be fetched.
func (g *Guard) Check(url string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	host, why := kustfile.Host(url), refusedOffline
	if !g.offline {
		if why = refusedUnknown; g.hosts[host] {
			return nil
		}
	}
	if at := strings.LastIndex(host, "@"); at >= 0 { // what comes before may be a password
		host = "…" + host[at:]
	}
	return fmt.Errorf("%s was %s", host, why)
}

// Hook returns the hook for a build with opts. It stops git and helm; Watch stops HTTP.
// What a trusted build names is allowed from then on, in remote bases too.
func (g *Guard) Hook(opts Options, trusted bool) Hook {
	return func(file *kustfile.File, _ func(string, []byte)) (bool, error) {
		admit := func(url string, field manifest.Path) error {
			if trusted {
				g.trust(url)
			}
			if err := g.Check(url); err != nil {
				return &manifest.Error{Pos: file.Pos(field), Err: err}
			}
			return nil
		}
		edited := keepLocal(file, opts.files())
		for _, ref := range file.Refs() {
			if ref.IsRemote() {
				if err := admit(ref.Target, ref.Field); err != nil {
					return false, err
				}
			}
		}
		for _, chart := range file.Charts() {
			if (opts.Helm.Enabled || opts.Plugins) && mustPull(file, chart) {
				if err := admit(chart.Repo, manifest.Keys("helmCharts")); err != nil {
					return false, err
				}
			}
		}
		return edited, nil
	}
}

// keepLocal puts ./ before each local file whose name reads as a git URL. The engine reads the file first,
// but clones that URL if the file does not parse.
func keepLocal(file *kustfile.File, files filesys.FileSystem) (edited bool) {
	//nolint:staticcheck // kustomize still reads bases
	for _, targets := range [][]string{file.Resources, file.Bases, file.Generators, file.Transformers, file.Validators} {
		for i, target := range targets {
			if path := relativeTo(file, target); kustfile.IsRemote(target) && !kustfile.IsHTTP(target) && files.Exists(path) && !files.IsDir(path) {
				targets[i], edited = "./"+target, true
			}
		}
	}
	return edited
}

func mustPull(file *kustfile.File, chart kustfile.Chart) bool {
	info, err := os.Stat(relativeTo(file, chart.Dir()))
	return chart.Repo != "" && (err != nil || !info.IsDir())
}

// Watch puts the guard before all the engine's HTTP requests, which go through http.DefaultTransport.
// That catches what no kustomization shows: redirects, and URLs in a builtin plugin's configuration.
func (g *Guard) Watch() (stop func()) {
	next := http.DefaultTransport
	http.DefaultTransport = guardedTransport{g, next}
	return func() { http.DefaultTransport = next }
}

type guardedTransport struct {
	guard *Guard
	next  http.RoundTripper
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	first := request
	for first.Response != nil {
		first = first.Response.Request
	}
	target := request.URL.Scheme + "://" + request.URL.Host
	if t.guard.trusts(first.URL.String()) {
		t.guard.trust(target)
	}
	if err := t.guard.Check(target); err != nil {
		// Given an error, the engine would hand the URL to git, which follows redirects by itself. Run recovers.
		panic(err)
	}
	return t.next.RoundTrip(request)
}
