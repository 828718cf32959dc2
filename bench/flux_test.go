package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"kmt/internal/testenv"
)

const commitAll = "git init -q -b main; git add -A; " +
	"git -c user.name=test -c user.email=test@example.invalid commit -qm first\n"

// homeOps returns a repository to work in, since flux build writes to its tree.
func homeOps(b *testing.B) string {
	work := b.TempDir()
	if err := os.CopyFS(work, os.DirFS(testenv.Corpus(b, "gitops/home-ops"))); err != nil {
		b.Fatal(err)
	}
	shell(work, commitAll).run(b)
	return work
}

// fluxBuild renders each of some copies of home-ops, one after the other.
func fluxBuild(b *testing.B, trees ...string) command {
	return shell("", `flux=$1; shift; for tree; do cd "$tree"
		"$flux" build kustomization cluster-apps -n flux-system --path kubernetes/apps --dry-run -r \
			--kustomization-file kubernetes/flux/cluster/ks.yaml --local-sources GitRepository/flux-system/flux-system=.
	done`, append([]string{testenv.Tool(b, "flux")}, trees...)...)
}

// Target: 5 times as fast.
func BenchmarkRender(b *testing.B) {
	work := homeOps(b)
	compare(b, 7, kmt("render", work), fluxBuild(b, work))
}

// Target: 12 times as fast as rendering both sides.
func BenchmarkReviewOneApp(b *testing.B) {
	before, work := homeOps(b), homeOps(b)
	shell(work, `file=kubernetes/apps/default/atuin/app/helmrelease.yaml
		text=$(sed 's/interval: 1h/interval: 2h/' $file); echo "$text" >$file`).run(b)
	compare(b, 7, kmt("diff", work, "--base", "main").finding(), fluxBuild(b, before, work))
}

// The peer is the same review with no check. The edit brings a finding, so that both revisions are checked.
func BenchmarkReviewWithCheck(b *testing.B) {
	work := homeOps(b)
	shell(work, `file=kubernetes/apps/default/atuin/app/helmrelease.yaml
		text=$(sed 's/  values:/  valuse:/' $file); echo "$text" >$file`).run(b)
	checked := kmt("diff", work, "--base", "main", "-o", "plan", "--check")
	checked.code = 2
	compare(b, 7, checked, kmt("diff", work, "--base", "main").finding())
}

// manyApps writes a cluster whose apps each have a Component, variables, a dependency and a patch from their parent.
// It then edits the Component.
func manyApps(b *testing.B, apps int) string {
	const (
		header = "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n"
		source = "  prune: true\n  sourceRef: {kind: GitRepository, name: flux-system}\n"
	)
	files := map[string]string{
		"cluster/all.yaml": header + "metadata: {name: all, namespace: flux-system}\nspec:\n" + source +
			"  path: ./definitions\n" +
			"  patches: [{target: {kind: Kustomization}, patch: '- {op: add, path: /spec/interval, value: 1h}'}]\n---\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: flux-system}, data: {TAG: v1}}\n",
		"storage/kustomization.yaml": "{kind: Component, resources: [claim.yaml]}",
		"storage/claim.yaml": "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: '${APP}'}, " +
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
	}
	for i := range apps {
		name := fmt.Sprint("app", i)
		files["definitions/"+name+".yaml"] = header + fmt.Sprintf("metadata: {name: %s, namespace: flux-system}\nspec:\n"+
			"  path: ./apps/%[1]s\n  targetNamespace: %[1]s\n  components: [../../storage]\n  dependsOn: [{name: all}]\n"+
			"  postBuild: {substitute: {APP: %[1]s}, substituteFrom: [{kind: ConfigMap, name: settings}]}\n", name) + source
		files["apps/"+name+"/kustomization.yaml"] = "resources: [web.yaml]\n"
		files["apps/"+name+"/web.yaml"] = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: " +
			"{matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: 'a:${TAG}'}]}}}}"
	}
	dir := b.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			b.Fatal(err)
		}
	}
	shell(dir, commitAll+`text=$(sed s/1Gi/2Gi/ storage/claim.yaml); echo "$text" >storage/claim.yaml`).run(b)
	return dir
}

// Target: at most 12 times the time for ten times the apps.
func BenchmarkManyApps(b *testing.B) {
	small, large := manyApps(b, 300), manyApps(b, 3000)
	for name, on := range map[string]func(dir string) command{
		"render": func(dir string) command { return kmt("render", dir) },
		"check":  func(dir string) command { return kmt("check", "--all", dir) },
		"review": func(dir string) command { return kmt("diff", dir, "--base", "main").finding() },
	} {
		b.Run(name, func(b *testing.B) {
			costs := byTurns(b, 3, on(small), on(large))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(costs[1].time.Seconds(), "large-s")
			b.ReportMetric(float64(costs[1].memory>>20), "large-MiB")
			b.ReportMetric(float64(costs[1].time)/float64(costs[0].time), "times-the-time")
		})
	}
}
