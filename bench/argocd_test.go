package bench

import (
	"fmt"
	"strings"
	"testing"

	"kmt/internal/testenv"
)

// generatedApps writes an ApplicationSet that deploys each of the fleet's apps to each of some clusters.
// It then edits one app.
func generatedApps(b *testing.B, apps, clusters int) string {
	f := fleet{b: b, dir: b.TempDir(), apps: apps}
	for i := range apps {
		f.writeApp(fmt.Sprint("apps/app", i), fmt.Sprint("app", i), "", "")
	}
	const cluster = "- {name: cNUMBER, server: 'https://cNUMBER', labels: {a: b}}\n"
	f.write(".kmt.yaml", "clusters:\n"+repeat(clusters, 0, cluster))
	f.write("argocd/all.yaml", strings.ReplaceAll(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all, namespace: argocd}
spec:
  goTemplate: true
  generators:
  - matrix:
      generators:
      - clusters: {selector: {matchLabels: {a: b}}}
      - git: {repoURL: URL, revision: HEAD, directories: [{path: apps/*}]}
  template:
    metadata: {name: "{{.path.basename}}-{{.name}}"}
    spec:
      project: default
      source: {repoURL: URL, targetRevision: HEAD, path: "{{.path.path}}"}
      destination: {name: "{{.name}}", namespace: "{{.path.basename}}"}
      syncPolicy: {automated: {prune: true}}
`, " URL", " https://git.example/fleet.git"))
	shell(f.dir, commitAll+`git remote add origin https://git.example/fleet.git
		sleep 1; git status >/dev/null; echo 'commonAnnotations: {edited: "yes"}' >>apps/app7/kustomization.yaml`).run(b)
	return f.dir
}

// Target: 20 times as fast as rendering all 1,000 apps twice. The repo server runs kustomize once for each.
func BenchmarkReviewGeneratedApps(b *testing.B) {
	for _, clusters := range []int{1, 50} {
		b.Run(fmt.Sprint(clusters, "-clusters"), func(b *testing.B) {
			dir := generatedApps(b, 1000/clusters, clusters)
			costs := byTurns(b, 7, kmt("diff", dir, "--base", "main").finding(), kmt("render", dir))
			report(b, costs[0], shell(dir, `for _ in $(seq $2); do ls -d apps/*; done | xargs -P2 -n1 "$1" build`,
				testenv.Tool(b, "kustomize"), fmt.Sprint(2*clusters)).run(b))
			b.ReportMetric(costs[1].time.Seconds(), "render-s")
			b.ReportMetric(2*float64(costs[1].time)/float64(costs[0].time), "times-faster-than-kmt-render")
		})
	}
}
