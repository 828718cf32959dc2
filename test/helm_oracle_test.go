package test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

var helmSpecs = flag.Int("helm-specs", 100, "how many HelmReleases to compare with Flux's library, by -flux-seed")

// echoChart prints the values under the key v in Go's syntax, which tells a large integer from a float.
var echoChart = map[string]string{
	"echo/Chart.yaml": "{apiVersion: v2, name: echo, version: 1.0.0}",
	"echo/templates/echo.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  namespace: {{ .Release.Namespace }}
  values: {{ printf "%#v" .Values.v | quote }}`,
}

func helmRelease(name, chart string, spec manifest.Fields) manifest.Fields {
	return mapping("apiVersion", "helm.toolkit.fluxcd.io/v2", "kind", "HelmRelease",
		"metadata", mapping("name", name, "namespace", "flux-system"),
		"spec", with(spec, "chart", mapping("spec", mapping("chart", chart,
			"sourceRef", mapping("kind", "GitRepository", "name", "flux-system")))))
}

func newReleases(t *testing.T) checkout {
	c := checkout{t: t, dir: t.TempDir()}
	c.write("cluster/sync.yaml", asJSON(fluxKustomization("apps", mapping("path", "apps"))))
	return c
}

// chartValue returns one with few keys, so that those of two sources often meet.
func (g specGenerator) chartValue(depth int) any {
	switch kind := g.IntN(5); {
	case depth == 0 || kind == 0:
		return oneOf[any](g, "word", "3", "", "yes", "a: b\n", 3, 1000000, 1.5, true, false)
	case kind == 1:
		return []any{g.chartValue(depth - 1), "item"}
	}
	return with(someOf(g, "b", g.chartValue(depth-1), "a.b", g.chartValue(depth-1)), "a", g.chartValue(depth-1))
}

func (g specGenerator) chartValues() manifest.Fields {
	return mapping("v", mapping("a", g.chartValue(2), oneOf(g, "b", "c"), g.chartValue(1)))
}

// setting returns the path and the text of a --set.
func (g specGenerator) setting() (path, text string) {
	return "v." + oneOf(g, "a", "b", "d", "d.e", "a.a", `d.a\.b`, "list[1]", "list[0].x", "c"),
		oneOf(g, "word", "3", "1000000", "010", "1.5", "true", "", "'3'", `"true"`,
			"{a,1000000}", "a,b", `a\,b`, "a=b", "x\ny")
}

func (g specGenerator) releaseJob(name string) fluxJob {
	var job fluxJob
	var references []any
	for i := range g.IntN(4) {
		kind, key, text := oneOf(g, "ConfigMap", "Secret"), oneOf(g, "values.yaml", "other"), asJSON(g.chartValues())
		reference := mapping("kind", kind, "name", fmt.Sprint(name, "-", i), "valuesKey", key)
		switch g.IntN(12) {
		case 0:
			with(reference, "valuesKey", "absent", "optional", g.IntN(3) > 0)
		case 1:
			text = oneOf(g, "", "# nothing", "[", "word", "v: {a: yes, b: 010, c: 1e3}", "v: {a: 1}\n---\nv: {b: 2}")
		case 2, 3, 4, 5, 6:
			reference["targetPath"], text = g.setting()
			if kind == "Secret" { // helm takes an integer only as an argument, where no Secret may be
				text = strings.ReplaceAll(text, "1000000", "1000")
			}
			reference["literal"] = g.IntN(3) == 0
		}
		data := map[string]any{"ConfigMap": mapping(key, text), "Secret": mapping(key, []byte(text))}[kind]
		references, job.Cluster = append(references, reference), append(job.Cluster, mapping("apiVersion", "v1", "kind", kind,
			"metadata", mapping("name", reference["name"], "namespace", "flux-system"), "data", data))
	}
	job.HelmRelease = helmRelease(name, "echo", with(someOf(g, "values", g.chartValues()), "valuesFrom", references))
	return job
}

func TestValuesAgreeWithFluxLibrary(t *testing.T) {
	t.Parallel()
	c, g := newReleases(t), specGenerator{rand.New(rand.NewPCG(*fluxSeed, 0))}
	for name, text := range echoChart {
		c.write(name, text)
	}
	var jobs []fluxJob
	for i := range *helmSpecs {
		job := g.releaseJob(fmt.Sprint("app", i))
		c.write(fmt.Sprint("apps/app", i, ".yaml"), job.manifests())
		jobs = append(jobs, job)
	}
	ours := run(t, "", kmtPath, "render", c.dir, "--enable-helm", "--helm-command", testenv.Tool(t, "helm4"))
	rendered, failures := byApp(ours.stdout), 0
	for i, result := range askFlux(t, jobs) {
		name, values := fmt.Sprint("cluster/flux-system/HelmRelease/app", i), ""
		for _, o := range byID(t, rendered[name]) {
			values = manifest.Get[string](o, "data", "values")
		}
		ourError, fails := errorOf(ours, name)
		if fails != (result.Error != "") || !fails && values != result.Values {
			t.Errorf("%s\nFlux: %s %s\nkmt:  %s %s", jobs[i].manifests(), result.Values, result.Error, values, ourError)
		} else if fails {
			failures++
		}
	}
	t.Logf("%d merge alike, and %d fail in both", len(jobs)-failures, failures)
	if failures == 0 || failures > len(jobs)/2 {
		t.Error("some, and not most, should fail")
	}
}

// The chart is helm's own starter, with another of those as a dependency under an alias.
func TestChartAgreesWithHelmTemplate(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"helm", "helm4"} {
		c, helm := newReleases(t), testenv.Tool(t, tool)
		inHome := func(args ...string) string {
			got := run(t, "", "env", append([]string{"HOME=" + t.TempDir(), helm}, args...)...)
			if got.code != 0 {
				t.Fatal(args, got.stderr)
			}
			return got.stdout
		}
		chart := filepath.Join(c.dir, "web")
		inHome("create", chart)
		inHome("create", filepath.Join(c.dir, "cache"))
		c.write("web/Chart.yaml", `{apiVersion: v2, name: web, version: 1.0.0, dependencies: [
			{name: cache, alias: sessions, version: 0.x, repository: "file://../cache", condition: sessions.enabled},
			{name: cache, alias: unused, version: 0.x, repository: "file://../cache", condition: unused.enabled}]}`)
		values := mapping("replicaCount", 3, "ingress", mapping("enabled", true), "livenessProbe", nil,
			"podAnnotations", mapping("size", 1000000), "unused", mapping("enabled", false),
			"sessions", mapping("enabled", true, "autoscaling", mapping("enabled", true)))
		c.write("values.json", asJSON(values))
		c.write("apps/shop.yaml", asJSON(helmRelease("shop", "web",
			mapping("values", values, "test", mapping("enable", true)))))

		ours := run(t, "", kmtPath, "render", c.dir, "--enable-helm", "--helm-command", helm, "--app", "shop")
		inHome("dependency", "build", chart)
		want := byID(t, inHome("template", "shop", chart, "-n", "flux-system", "-f", filepath.Join(c.dir, "values.json")))
		isFluxs := cmp.FilterPath(func(at cmp.Path) bool {
			return strings.Contains(at.Last().String(), "helm.toolkit.fluxcd.io/") || at.Last().String() == `["namespace"]`
		}, cmp.Ignore())
		got := byID(t, strings.ReplaceAll(ours.stdout, "\n  namespace: flux-system\n", "\n"))
		if difference := cmp.Diff(want, got, isFluxs); difference != "" || len(want) != 10 {
			t.Errorf("%d objects (-%s +kmt)\n%s%s", len(want), tool, difference, ours.stderr)
		}
	}
}
