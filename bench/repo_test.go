package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"kmt/internal/testenv"
)

func shell(dir, script string, args ...string) command {
	return command{dir: dir, args: append([]string{"sh", "-ec", script, "sh"}, args...)}
}

// kustomizeEach builds, in each of trees, the roots that kmt finds in the first, two at a time.
func kustomizeEach(b *testing.B, trees ...string) command {
	list := exec.Command(kmt().args[0], "list")
	list.Dir = trees[0]
	roots, err := list.Output()
	if err != nil {
		b.Fatal(err)
	}
	file := filepath.Join(b.TempDir(), "roots")
	if err := os.WriteFile(file, roots, 0o666); err != nil {
		b.Fatal(err)
	}
	return shell("", `tool=$1 roots=$2; shift 2; for tree; do cd "$tree"; xargs -P2 -n1 "$tool" build <"$roots"; done`,
		append([]string{testenv.Tool(b, "kustomize"), file}, trees...)...)
}

// Target: 7 times as fast.
func BenchmarkBuildAll(b *testing.B) {
	catalog := testenv.Corpus(b, "corpus/gitops-catalog")
	compare(b, 7, kmt("build", "--all", catalog), kustomizeEach(b, catalog))
}

// Target: 30 times as fast as building every root on both sides.
func BenchmarkReviewOneEdit(b *testing.B) {
	catalog, work := testenv.Corpus(b, "corpus/gitops-catalog"), b.TempDir()
	if err := os.CopyFS(work, os.DirFS(catalog)); err != nil {
		b.Fatal(err)
	}
	shell(work, commitAll+`file=advanced-cluster-management/operator/base/subscription.yaml
		text=$(sed s/Automatic/Manual/ $file); echo "$text" >$file`).run(b)
	compare(b, 3, kmt("diff", work, "--base", "main").finding(), kustomizeEach(b, work, catalog))
}

func compareBuild(b *testing.B, rounds int, path string) {
	dir := testenv.Corpus(b, "corpus/"+path)
	compare(b, rounds, kmt("build", dir), command{args: []string{testenv.Tool(b, "kustomize"), "build", dir}})
}

// Target: 5 times as fast.
func BenchmarkBuildLarge(b *testing.B) { compareBuild(b, 5, "kubeflow-v1.10.2/example") }

// Target: 1.2 times as fast. Most of so small a build is starting up.
func BenchmarkBuildSmall(b *testing.B) { compareBuild(b, 101, "podinfo/deploy/overlays/production") }

// Target: about the same memory for four times as many overlays. Each prints 256 kB, so keeping them all would show.
func BenchmarkBuildAllMemory(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for _, overlays := range []int{200, 800} {
		dir := b.TempDir()
		shell(dir, `mkdir base; yes 'a line of a large settings file' | head -n 8192 >base/settings
			echo 'configMapGenerator: [{name: m, files: [settings]}]' >base/kustomization.yaml
			for i in $(seq $1); do mkdir $i; echo 'resources: [../base]' >$i/kustomization.yaml; done`,
			fmt.Sprint(overlays)).run(b)
		b.ReportMetric(float64(kmt("build", "--all", dir).run(b).memory>>20), fmt.Sprintf("MiB-for-%d", overlays))
	}
}
