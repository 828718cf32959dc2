package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kmt/internal/testenv"
)

// BenchmarkSortKubeflow sorts kubeflow's 10 MB build, beside passing the same file through kustomize build.
func BenchmarkSortKubeflow(b *testing.B) {
	kustomize := testenv.Tool(b, "kustomize")
	built, err := exec.Command(kustomize, "build", testenv.Corpus(b, "corpus/kubeflow-v1.10.2/example")).Output()
	if err != nil {
		b.Fatal(err)
	}
	dir := b.TempDir()
	for name, content := range map[string][]byte{
		"all.yaml": built, "kustomization.yaml": []byte("resources: [all.yaml]\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			b.Fatal(err)
		}
	}
	compare(b, 3, kmt("sort", "-f", filepath.Join(dir, "all.yaml")), command{args: []string{kustomize, "build", dir}})
}

// BenchmarkSortGrowth reports how much longer ten times the objects take.
// Each depends on the next, which is the most work.
func BenchmarkSortGrowth(b *testing.B) {
	const small, rounds = 10_000, 3
	seconds := func(count int) float64 {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c%d\n  annotations:\n"+
				"    config.kubernetes.io/depends-on: /ConfigMap/c%d\ndata:\n  key: value\n", i, i+1)
		}
		file := filepath.Join(b.TempDir(), "chain.yaml")
		if err := os.WriteFile(file, []byte(text.String()), 0o666); err != nil {
			b.Fatal(err)
		}
		var costs []cost
		for range rounds {
			costs = append(costs, kmt("sort", "-f", file).run(b))
		}
		return median(costs).time.Seconds()
	}
	once, tenfold := seconds(small), seconds(10*small)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(once, "10k-objects-s")
	b.ReportMetric(tenfold, "100k-objects-s")
	b.ReportMetric(tenfold/once, "times-longer")
}
