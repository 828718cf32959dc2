package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

var (
	fluxSpecs = flag.Int("flux-specs", 400, "how many Kustomizations to compare with Flux's library")
	fluxSeed  = flag.Uint64("flux-seed", 1, "the seed of those")
)

// A fluxJob is the input of test/fluxoracle.
type fluxJob struct {
	Root          string
	Kustomization manifest.Fields `json:",omitempty"`
	HelmRelease   manifest.Fields `json:",omitempty"`
	Cluster       []manifest.Fields
}

func (j fluxJob) manifests() string {
	items := slices.DeleteFunc([]manifest.Fields{j.Kustomization, j.HelmRelease},
		func(o manifest.Fields) bool { return o == nil })
	return asJSON(mapping("apiVersion", "v1", "kind", "List", "items", append(items, j.Cluster...)))
}

// A fluxResult is its output.
type fluxResult struct {
	Objects       []json.RawMessage
	Values, Error string
}

func askFlux(t *testing.T, jobs []fluxJob) (results []fluxResult) {
	oracle, err := fluxOracle()
	must(t, err)
	theirs := run(t, asJSON(jobs), oracle)
	if err := json.Unmarshal([]byte(theirs.stdout), &results); err != nil {
		t.Fatal(err, theirs.stderr)
	}
	return results
}

// fluxOracle builds test/fluxoracle beside kmt.
var fluxOracle = sync.OnceValues(func() (string, error) {
	oracle := filepath.Join(filepath.Dir(kmtPath), "fluxoracle")
	return oracle, testenv.BuildFluxOracle(oracle)
})

// errorOf returns the first line of the error that kmt render has given for an app.
func errorOf(got outcome, app string) (line string, fails bool) {
	_, line, fails = strings.Cut(got.stderr, "error: "+app+": ")
	line, _, _ = strings.Cut(line, "\n")
	return line, fails
}

// Flux's library does what flux build skips: substituteFrom, and strict substitution.
func TestRenderAgreesWithFluxLibrary(t *testing.T) {
	t.Parallel()
	c, g := checkout{t: t, dir: t.TempDir()}, specGenerator{rand.New(rand.NewPCG(*fluxSeed, 0))}
	var jobs []fluxJob
	for i := range *fluxSpecs {
		name := fmt.Sprint("app", i)
		job := fluxJob{Root: c.dir, Kustomization: fluxKustomization(name, g.spec(name)), Cluster: g.sources(name)}
		c.write("cluster/"+name+".yaml", job.manifests())
		for file, text := range g.files() {
			c.write(name+"/"+file, text)
		}
		jobs = append(jobs, job)
	}
	ours := run(t, "", kmtPath, "render", c.dir) // first, as the library edits the files
	results := askFlux(t, jobs)
	rendered, failures := byApp(ours.stdout), 0
	for i, result := range results {
		name := fmt.Sprint("cluster/flux-system/app", i)
		ourError, fails := errorOf(ours, name)
		var stream string
		for _, o := range result.Objects {
			stream += "---\n" + string(o) + "\n"
		}
		difference := cmp.Diff(byID(t, stream), byID(t, rendered[name]))
		if fails != (result.Error != "") || !fails && difference != "" {
			t.Fatalf("%s\nFlux: %s\nkmt: %s\n(-Flux +kmt)\n%s", jobs[i].manifests(), result.Error, ourError, difference)
		} else if fails {
			failures++
		}
	}
	t.Logf("%d render alike, and %d fail in both", len(results)-failures, failures)
	if failures == 0 || failures > len(results)/2 {
		t.Error("some, and not most, should fail")
	}
}

type specGenerator struct{ *rand.Rand }

func oneOf[T any](g interface{ IntN(int) int }, choices ...T) T { return choices[g.IntN(len(choices))] }

// someOf keeps one in three of some fields.
func someOf(g specGenerator, pairs ...any) manifest.Fields {
	fields := manifest.Fields{}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if g.IntN(3) == 0 {
			fields[pairs[0].(string)] = pairs[1]
		}
	}
	return fields
}

func (g specGenerator) values() manifest.Fields {
	value := func() string {
		if g.IntN(12) == 0 {
			return oneOf(g, "a: b", "[", `"`, "*x")
		}
		return oneOf(g, "word", "Two-Words", "3", "010", "true", "yes", "null", "", "1e3", "[a, b]", "{a: b}", "x # y", "'q'",
			"two\nlines", "${A}", "$$", "é")
	}
	return someOf(g, "A", value(), "B", value(), "C", value(), "A", value(), "B", value())
}

func (g specGenerator) sources(name string) []manifest.Fields {
	source := func(kind, suffix, field string, data any) manifest.Fields {
		metadata := manifest.Fields{"name": name + suffix, "namespace": "flux-system"}
		return manifest.Fields{"apiVersion": "v1", "kind": kind, "metadata": metadata, field: data}
	}
	encoded := map[string][]byte{}
	for key, value := range g.values() {
		encoded[key] = []byte(value.(string))
	}
	return []manifest.Fields{source("ConfigMap", "-map", "data", g.values()), source("Secret", "-secret", "data", encoded)}
}

func (g specGenerator) spec(name string) manifest.Fields {
	type fields = manifest.Fields
	fromMap := fields{"kind": "ConfigMap", "name": name + "-map"}
	fromSecret := fields{"kind": "Secret", "name": name + "-secret"}
	post := someOf(g, "substitute", g.values(), "substituteStrategy", "Always")
	post["substituteFrom"] = oneOf(g, []any{}, []any{fromMap, fromSecret}, []any{fromSecret, fromMap}, []any{fromSecret})
	image := someOf(g, "newName", "mirror/web", "newTag", "2", "digest", "sha256:abc")
	image["name"] = oneOf(g, "web", "other")
	patch := func() fields {
		return oneOf(g,
			fields{"target": fields{"kind": "Deployment"}, "patch": `[{"op": "add", "path": "/spec/replicas", "value": 4}]`},
			fields{"target": fields{"kind": "Job"}, "patch": `[{"op": "remove", "path": "/spec"}]`},
			fields{"target": fields{"labelSelector": "tier=web"},
				"patch": "{kind: Any, metadata: {name: any, labels: {p: '${B:=p}'}}}"},
			fields{"target": fields{"name": "map"}, "patch": "{kind: ConfigMap, metadata: {name: map}, $patch: delete}"},
			fields{"patch": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, " +
				"spec: {template: {spec: {containers: [{name: web, args: [patched]}]}}}}"},
		)
	}
	spec := someOf(g, "targetNamespace", "target", "namePrefix", "pre-", "nameSuffix", "-post", "images", []any{image},
		"patches", []any{patch(), patch()}, "ignoreMissingComponents", true, "postBuild", post, "postBuild", post,
		"components", oneOf(g, []any{"../extra"}, []any{"../extra"}, []any{"../absent", "../extra"}),
		"commonMetadata", someOf(g, "labels", fields{"tier": "common", "l": "${A}"}, "annotations", fields{"a": "b"}),
		"buildMetadata", oneOf(g, []any{"originAnnotations"}, []any{"transformerAnnotations"}, []any{}))
	spec["path"] = oneOf(g, "./", "", "/") + name + oneOf(g, "/app", "/app/")
	return spec
}

func (g specGenerator) files() map[string]string {
	use := func() string {
		return oneOf(g, "plain", "${A}", `"${A}"`, "x-${B}", "${A:=4}", "${C:=${B:=d}}", "${A:=Up}-${C:=x}", "$${A}", "$A",
			"${A:=a}$$", "|\n    line\n    ${B:=b}")
	}
	files := map[string]string{
		"app/web.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: web}}, spec: " +
			"{template: {spec: {containers: [{name: web, image: 'web:1', envFrom: [{configMapRef: {name: made}}]}]}}}}",
		"app/map.yml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map\n" + oneOf(g, "", "", "  namespace: own\n",
			"  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}\n") +
			"data:\n  a: " + use() + "\n  b: " + use() + "\n",
		"extra/kustomization.yaml":  "kind: Component\nresources: [../outside.yaml]\n",
		"outside.yaml":              "apiVersion: v1\nkind: Service\nmetadata: {name: outside}\nspec:\n  x: " + use() + "\n",
		"app/ignored.json":          `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}`,
		"app/schema.json":           `{"definitions": {}}`,
		"app/deep/er/role.yaml":     "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: role}}",
		"app/own/kustomization.yml": "namePrefix: own-\nresources: [listed.yaml]\n",
		"app/own/listed.yaml":       configMap("listed", "v"),
		"app/own/unlisted.yaml":     "not: a manifest\n",
	}
	switch g.IntN(12) {
	case 0:
		files["app/"+oneOf(g, "values.yaml", "deep/empty.yaml")] = oneOf(g, "replicas: 2\n", "# nothing\n", "")
	case 1, 2, 3: // Flux generates the kustomization
	default:
		own := someOf(g, "namespace", "own", "namePrefix", "own-", "nameSuffix", "-own",
			"images", []any{oneOf(g, manifest.Fields{"name": "web", "newTag": "own"},
				manifest.Fields{"name": "web", "newName": "own", "digest": "sha256:own"})},
			"configMapGenerator", []any{manifest.Fields{"name": "made", "literals": []string{"k=${A:=a}"}}},
			"openapi", manifest.Fields{"path": "schema.json"}, "buildMetadata", []string{"originAnnotations"},
			"patches", []any{manifest.Fields{"target": manifest.Fields{"kind": "Deployment"},
				"patch": `[{"op": "add", "path": "/spec/replicas", "value": 2}]`}})
		own["resources"] = []string{"web.yaml", "map.yml", "own"}[:oneOf(g, 3, 3, 2, 1, 0)]
		data, _ := json.Marshal(own)
		files["app/"+oneOf(g, "kustomization.yaml", "kustomization.yml", "Kustomization")] = string(data)
	}
	return files
}
