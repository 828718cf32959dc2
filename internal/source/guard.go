package source

import (
	"errors"
	"strings"
	"sync"

	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/kustfile"
)

// A guard keeps a change to the hosts that its base revision uses.
type guard struct {
	// checkout is the directory of the repository under review.
	checkout string
	// sparesBuilds lets a kustomization name any host.
	sparesBuilds bool

	mu sync.Mutex
	// locations are the files and repositories that the base revision names. They are trusted wherever they lead.
	hosts, locations map[string]bool
	expanded         bool
}

// Sides fetch for the base revision, and for the work tree.
type Sides struct{ Old, New *Fetcher }

// Of returns one of them.
func (s Sides) Of(isBase bool) *Fetcher {
	if isBase {
		return s.Old
	}
	return s.New
}

// Guarded returns the sides of a change to a checkout. The new one may use only the hosts of the trusted URLs, and
// those that the old one uses. With sparesBuilds, that does not hold for what kustomizations name.
func (f *Fetcher) Guarded(checkout string, trusted []string, sparesBuilds bool) Sides {
	g := &guard{checkout: checkout, sparesBuilds: sparesBuilds, hosts: map[string]bool{}, locations: map[string]bool{}}
	sides := Sides{&Fetcher{f.run, g, true}, &Fetcher{f.run, g, false}}
	for _, url := range trusted {
		sides.Old.Trust(url)
		if remote, isRepository := kustfile.ParseRemote(url); isRepository {
			sides.Old.Trust(remote.Repo)
		}
	}
	g.expanded = false
	return sides
}

// ForBuild returns the fetcher for what a kustomization names. It takes nil too.
func (f *Fetcher) ForBuild() *Fetcher {
	switch {
	case f == nil:
		return New(nil)
	case f.guard != nil && f.guard.sparesBuilds && !f.isBase:
		return &Fetcher{run: f.run}
	}
	return f
}

// IsRestricted reports whether there is any host that it would not contact.
func (f *Fetcher) IsRestricted() bool { return f.Offline || f.guard != nil && !f.isBase }

func locationOf(url string) string { return kustfile.Host(url) + " " + git.Identity(url) }

// Trust records that a side names a URL. That counts only for the base revision.
func (f *Fetcher) Trust(url string) {
	g := f.guard
	if g == nil || !f.isBase {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.expanded = g.expanded || !g.locations[locationOf(url)]
	g.hosts[kustfile.Host(url)], g.locations[locationOf(url)] = true, true
}

// Trusts reports whether a URL may lead anywhere.
func (f *Fetcher) Trusts(url string) bool {
	if f.guard == nil || f.isBase {
		return true
	}
	f.guard.mu.Lock()
	defer f.guard.mu.Unlock()
	return f.guard.locations[locationOf(url)]
}

// AllowlistExpanded reports whether the base revision has led to more URLs, so that a refused build may now pass.
func (f *Fetcher) AllowlistExpanded() bool {
	if f.guard == nil {
		return false
	}
	f.guard.mu.Lock()
	defer f.guard.mu.Unlock()
	return f.guard.expanded
}

// admit refuses a URL that this side may not use, whether or not the cache has it. from is the URL that has led there,
// or the same one.
func (f *Fetcher) admit(from, url string) error {
	g := f.guard
	if g == nil {
		return nil
	}
	f.Trust(from)
	host, isTrusted := kustfile.Host(url), f.Trusts(from)
	g.mu.Lock()
	defer g.mu.Unlock()
	if isTrusted {
		g.expanded, g.hosts[host] = g.expanded || !g.hosts[host], true
	}
	if g.hosts[host] {
		return nil
	}
	d := refusal("", url, "the base revision does not use it; pass --allow-remote if you trust this change")
	d.Cause = errNewHost
	return d
}

var errNewHost = errors.New("the base revision does not use this host")

// Permit is for a URL that another program is about to fetch.
func (f *Fetcher) Permit(url string) error {
	err := f.admit(url, url)
	if err == nil && f.Offline {
		return refusal("", url, "of --offline")
	}
	return err
}

// passOf returns the key of the entry which says that a review of this checkout has itself been given what is at a URL.
//
// One host has public and private repositories, and another run may have filled the cache with other credentials. So
// the cache serves a change only what its base revision names, or what has a pass.
func (g *guard) passOf(url string) string { return "pass " + g.checkout + " " + locationOf(url) }

func refusal(start, url, why string) diag.Diagnostic {
	host := kustfile.Host(url)
	if at := strings.LastIndex(host, "@"); at >= 0 { // what comes before may be a password
		host = "…" + host[at:]
	}
	return diag.Diagnostic{
		Severity: diag.Error, Code: diag.HostRefused, Message: start + host + " was not contacted, because " + why,
	}
}

// IsRefusal reports whether an error comes of the guard or of --offline, and not of a host.
func IsRefusal(err error) bool { return err != nil && diag.Of(err).Code == diag.HostRefused }
