package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A fileHost is a loopback server that counts its requests.
type fileHost struct {
	*httptest.Server
	requests atomic.Int64
}

func newFileHost(t *testing.T, handler http.Handler) *fileHost {
	h := &fileHost{}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(h.Close)
	return h
}

// mapsAndRedirects answers /VALUE with a ConfigMap that holds it, and /to/HOST/VALUE with a redirect.
func mapsAndRedirects() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if target, ok := strings.CutPrefix(r.URL.Path, "/to/"); ok {
			http.Redirect(w, r, "http://"+target, http.StatusFound)
		} else {
			fmt.Fprint(w, configMap("m", path.Base(r.URL.Path)))
		}
	})
}

func (h *fileHost) via(other *fileHost) string {
	return other.URL + "/to/" + h.Listener.Addr().String()
}

func TestReviewContactsNoNewHost(t *testing.T) {
	t.Parallel()
	known, unknown := newFileHost(t, mapsAndRedirects()), newFileHost(t, mapsAndRedirects())
	c := newCheckout(t, "app/kustomization.yaml", "resources: [m.yaml]", "app/m.yaml", configMap("m", "local"),
		"other/kustomization.yaml", "resources: ["+known.URL+"/v1]")
	const patcher = `{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: "URL"}`
	for way, kustomization := range map[string]string{
		"resource":        `resources: ["URL"]`,
		"patch":           `{resources: [m.yaml], patches: [{path: "URL"}]}`,
		"generator file":  `configMapGenerator: [{name: m, files: ["k=URL"]}]`,
		"inline plugin":   `{resources: [m.yaml], transformers: ['` + patcher + `']}`,
		"plugin file":     `{resources: [m.yaml], transformers: [patcher.yaml]}`,
		"capital letters": `Resources: ["URL"]`,
	} {
		use := func(url string) {
			c.write("app/kustomization.yaml", strings.ReplaceAll(kustomization, "URL", url+"/fetched"),
				"app/patcher.yaml", strings.ReplaceAll(patcher, "URL", url+"/fetched"))
		}
		for _, url := range []string{unknown.URL, unknown.via(known)} {
			use(url)
			c.expect(2, "kmt diff --base main", "error: app: ", unknown.Listener.Addr().String()+" was not contacted",
				"--allow-remote", "1 not built")
			if n := unknown.requests.Load(); n != 0 {
				t.Fatalf("%s: the new host got %d requests", way, n)
			}
			c.expect(1, "kmt diff --base main --allow-remote", "fetched")
			unknown.requests.Store(0)
		}
		use(known.URL)
		c.expect(1, "kmt diff --base main", "fetched")
		known.requests.Store(0)
		c.expect(1, "kmt diff --base main --offline", "fetched", "may be stale")
		c.expect(2, "kmt cache clean; kmt diff --base main --offline", "error: app: ", "--offline")
		if n := known.requests.Load(); n != 0 {
			t.Fatalf("%s: %d requests under --offline", way, n)
		}
	}
	// These go straight to git.
	for _, kustomization := range []string{`components: ["URL/a/b"]`, `resources: ["URL/a/b?x=\n1"]`,
		`resources: ["git::URL/a/b"]`,
		`{components: ["URL/a/b"], configMapGenerator: [{name: m, files: [kustomization.yaml]}]}`} {
		c.write("app/kustomization.yaml", strings.ReplaceAll(kustomization, "URL", unknown.URL))
		c.expect(2, "kmt diff --base main", "was not contacted")
		c.expect(0, "cd app && mv kustomization.yaml target && ln -s target kustomization.yaml")
		c.expect(2, "kmt diff --base main", "was not contacted")
		c.expect(0, "rm app/kustomization.yaml")
		if n := unknown.requests.Load(); n != 0 {
			t.Fatalf("%s: the new host got %d requests", kustomization, n)
		}
	}
}

// A release page redirects to a store, so the store is a host that the base revision uses, whichever overlay
// is built first.
func TestReviewAllowsWhereTheBaseRedirects(t *testing.T) {
	t.Parallel()
	releases, store := newFileHost(t, mapsAndRedirects()), newFileHost(t, mapsAndRedirects())
	c := newCheckout(t, "z/kustomization.yaml", "resources: ["+store.via(releases)+"/v1]")
	c.write("z/kustomization.yaml", "resources: ["+store.via(releases)+"/v2]", "a/kustomization.yaml",
		"resources: ["+store.via(releases)+"/v3]")
	c.expect(1, "GOMAXPROCS=1 kmt diff --base main", "-  k: v1\n+  k: v2", "+  k: v3")
}

func TestChartsArePulledSafely(t *testing.T) {
	t.Parallel()
	source := newCheckout(t, "web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}", "web/values.yaml",
		"k: default",
		"web/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: m}\ndata:\n  k: {{ .Values.k }}\n")
	source.expect(0, "helm package web -d site && helm repo index site")
	site := http.FileServer(http.Dir(filepath.Join(source.dir, "site")))
	known, unknown := newFileHost(t, site), newFileHost(t, site)
	chart := func(host *fileHost, value string) string {
		return fmt.Sprintf(`name: web, releaseName: web, version: 1.0.0, repo: "%s", valuesInline: {k: %s}`, host.URL, value)
	}
	c := newCheckout(t, "base/kustomization.yaml", "helmCharts: [{"+chart(known, "one")+"}]",
		"a/kustomization.yaml", "resources: [../base]", "b/kustomization.yaml", "resources: [../base]")

	for _, kustomization := range []string{
		"helmCharts: [{" + chart(unknown, "two") + "}]",
		"generators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, " +
			chart(unknown, "two") + "}']",
	} {
		c.write("base/kustomization.yaml", kustomization)
		c.expect(2, "kmt diff --base main --enable-helm", "was not contacted", "2 not built")
		if n := unknown.requests.Load(); n != 0 {
			t.Fatalf("the new host got %d requests", n)
		}
	}

	c.write("base/kustomization.yaml", "helmCharts: [{"+chart(known, "two")+"}]")
	before := c.snapshot()
	c.expect(1, "kmt diff --base main --enable-helm", "# In a, b\n", "-  k: one\n+  k: two")
	if difference := cmp.Diff(before, c.snapshot()); difference != "" {
		t.Error(difference)
	}
	// Both overlays need the chart in one directory, and helm refuses to unpack over another.
	c.expect(0, "kmt build --all --enable-helm", "# Source: a", "# Source: b")
}

func TestAURLThatCannotBeFetchedIsNamed(t *testing.T) {
	t.Parallel()
	missing, closed := newFileHost(t, http.NotFoundHandler()), httptest.NewServer(nil)
	closed.Close()
	c := newCheckout(t, "m.yaml", configMap("m", "local"))
	for server, cause := range map[string]string{missing.URL: "404", closed.URL: "connection refused"} {
		url := strings.Replace(server, "://", "://ci:hunter2@", 1) + "/a.json?hunter2"
		for kustomization, shown := range map[string]string{
			`resources: ["URL"]`: "/a.json?***",
			`configMapGenerator: [{name: m, files: [m.yaml, "k=URL"]}]`: "/a.json?***",
			`configMapGenerator: [{name: m, envs: ["URL"]}]`:            "/a.json?***",
			`{resources: [m.yaml], patches: [{path: "URL"}]}`:           "/a.json?***",
			`secretGenerator: [{name: m, files: ["k=URL"]}]`:            "/…",
		} {
			c.write("kustomization.yaml", strings.ReplaceAll(kustomization, "URL", url))
			c.expect(2, "kmt build", "kustomization.yaml:1: ", "cannot fetch "+server+shown+": ", cause)
			c.expect(1, "kmt check -o json 2>&1 | grep hunter2")
		}
	}
}
