package test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// A proxy stands on loopback before the real server, as its administrator.
// It records requests, and may answer them itself.
type proxy struct {
	url      string
	mu       sync.Mutex
	requests []*http.Request
}

// A fault answers a request and returns true, or lets it through.
type fault func(w http.ResponseWriter, r *http.Request) (answered bool)

func newProxy(t *testing.T, interfere fault) *proxy {
	t.Helper()
	s, err := server()
	if err != nil {
		t.Fatal(err)
	}
	target, err := url.Parse(s.Admin.Host)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(s.Admin)
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.requests = append(p.requests, r.Clone(t.Context()))
		p.mu.Unlock()
		if interfere == nil || !interfere(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	p.url = front.URL
	return p
}

func (p *proxy) seen() []*http.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}
