// Package source decides which hosts a build may contact.
package source

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
)

// A Guard keeps builds of untrusted files to the hosts that trusted ones use.
type Guard struct {
	offline bool

	mu       sync.Mutex
	hosts    map[string]bool
	urls     map[string]bool // trusted wherever they redirect
	expanded bool
}

// NewGuard returns a guard that allows the hosts of the trusted URLs or, offline, none.
func NewGuard(trusted []string, offline bool) *Guard {
	g := &Guard{offline: offline, hosts: map[string]bool{}, urls: map[string]bool{}}
	for _, url := range trusted {
		g.trust(url)
	}
	g.expanded = false
	return g
}

func (g *Guard) trust(url string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	host := kustfile.Host(url)
	g.expanded = g.expanded || !g.hosts[host]
	g.hosts[host], g.urls[url] = true, true
}

func (g *Guard) trusts(url string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.urls[url]
}

// AllowlistExpanded reports whether trusted builds have led to further hosts, so that a refused build may now pass.
func (g *Guard) AllowlistExpanded() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.expanded && !g.offline
}

// Check refuses a URL that may not be fetched.
func (g *Guard) Check(url string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	host, why := kustfile.Host(url), "of --offline"
	if !g.offline && g.hosts[host] {
		return nil
	} else if !g.offline {
		why = "the base revision does not use it; pass --allow-remote if you trust this change"
	}
	if at := strings.LastIndex(host, "@"); at >= 0 { // what comes before may be a password
		host = "…" + host[at:]
	}
	return diag.Diagnostic{
		Severity: diag.Error, Code: diag.HostRefused, Message: host + " was not contacted, because " + why,
	}
}

// Hook returns the hook for a build with opts. It stops git and helm; Watch stops HTTP.
// What a trusted build names is allowed from then on, in remote bases too.
func (g *Guard) Hook(opts kustomize.Options, trusted bool) kustomize.Hook {
	return func(file *kustfile.File, _ func(string, []byte)) (bool, error) {
		admit := func(url string, field manifest.Path) error {
			if trusted {
				g.trust(url)
			}
			if err := g.Check(url); err != nil {
				return diag.Of(err).At(file.Pos(field))
			}
			return nil
		}
		edited, files := false, opts.Files()
		for _, ref := range slices.DeleteFunc(file.Refs(), func(e kustfile.Entry) bool { return !e.IsRemote() }) {
			// kustomize reads a local file first, but clones the URL that its name reads as if it does not parse.
			if path := file.Join(ref.Target); ref.TriesFileFirst() && files.Exists(path) && !files.IsDir(path) {
				ref.Set("./" + ref.Target)
				edited = true
			} else if err := admit(ref.Target, ref.Field); err != nil {
				return false, err
			}
		}
		for _, chart := range file.Charts() {
			if opts.RunsHelm() && mustPull(file, chart) {
				if err := admit(chart.Repo, manifest.Keys("helmCharts")); err != nil {
					return false, err
				}
			}
		}
		return edited, nil
	}
}

func mustPull(file *kustfile.File, chart kustfile.Chart) bool {
	info, err := os.Stat(file.Join(chart.Dir()))
	return chart.Repo != "" && (err != nil || !info.IsDir())
}

// Watch puts the guard before all the engine's HTTP requests. krusty takes no client, so this is
// the one place where kmt reassigns http.DefaultTransport.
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
		// Given an error, the engine would hand the URL to git, which follows redirects by itself. The engine recovers.
		panic(err)
	}
	return t.next.RoundTrip(request)
}
