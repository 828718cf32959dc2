package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"kmt/internal/testenv"
)

// Target: 10 times as fast, from a cold cache.
func BenchmarkRemoteBase(b *testing.B) {
	library, f := newFleet(b, 5), fleet{b: b, dir: b.TempDir()}
	shell(library.dir, commitAll).run(b)
	for i := range 50 {
		f.write(fmt.Sprint("overlay", i, "/kustomization.yaml"),
			fmt.Sprintf("resources: ['file://%s//base?ref=main']\nnamespace: n%d\n", library.dir, i))
	}
	cold := shell(f.dir, `export KMT_CACHE_DIR=$(mktemp -d "$2/XXXXXX"); exec "$1" build --all`,
		kmt().args[0], b.TempDir())
	compare(b, 7, cold, kustomizeEach(b, f.dir))
}

// manyReleases writes HelmReleases of helm's starter chart, which a server has, and then edits the values of one.
func manyReleases(b *testing.B, count int, requests *atomic.Int64) string {
	site, f := b.TempDir(), fleet{b: b, dir: b.TempDir(), apps: count}
	shell(site, `"$1" create web; "$1" package web; "$1" repo index .`, testenv.Tool(b, "helm")).run(b)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.FileServer(http.Dir(site)).ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	f.write("cluster/sync.yaml", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, "+
		"metadata: {name: apps, namespace: a}, spec: {path: apps, sourceRef: {kind: GitRepository, name: flux-system}}}")
	f.write("apps/charts.yaml", "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, "+
		"metadata: {name: charts, namespace: a}, spec: {url: '"+server.URL+"'}}")
	f.write("apps/releases.yaml", f.each(`---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: APP, namespace: a}
spec:
  chart: {spec: {chart: web, version: 0.x, sourceRef: {kind: HelmRepository, name: charts}}}
  values: {image: {tag: APP-old}}
`))
	shell(f.dir, commitAll+`text=$(sed s/app7-old/new/ apps/releases.yaml); echo "$text" >apps/releases.yaml`).run(b)
	return f.dir
}

// Targets: a review runs helm only for the release that is edited, and with --offline it makes no request.
// The peer is helm template for each of 100 releases on both sides, two at a time.
func BenchmarkReviewOneRelease(b *testing.B) {
	const releases, rounds = 100, 7
	var requests atomic.Int64
	dir, tools := manyReleases(b, releases, &requests), fleet{b: b, dir: b.TempDir()}
	helm, log := testenv.Tool(b, "helm"), filepath.Join(tools.dir, "log")
	b.Setenv("KMT_CACHE_DIR", b.TempDir())
	tools.write("helm", fmt.Sprintf("#!/bin/sh\necho >>%q\nexec %q \"$@\"\n", log, helm))
	shell(tools.dir, `chmod +x helm; "$1" create web`, helm).run(b)
	review := kmt("diff", dir, "--base", "main", "--enable-helm",
		"--helm-command", filepath.Join(tools.dir, "helm")).finding()
	review.run(b)
	cold := requests.Swap(0)
	review.args = append(review.args, "--offline")
	report(b, byTurns(b, rounds, review)[0],
		shell(tools.dir, `seq $2 | xargs -P2 -I{} "$1" template app{} web`, helm, fmt.Sprint(2*releases)).run(b))
	lines, err := os.ReadFile(log)
	runs := float64(strings.Count(string(lines), "\n")) / (rounds + 1)
	if err != nil || runs != 2 || cold == 0 || requests.Load() > 0 {
		b.Errorf("%v runs of helm, %d requests when cold and %d offline: %v", runs, cold, requests.Load(), err)
	}
	b.ReportMetric(runs, "helm-runs")
	b.ReportMetric(float64(cold), "cold-requests")
	b.ReportMetric(float64(requests.Load()), "offline-requests")
}
