package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kmt/internal/manifest"
)

var predictions = flag.Int("predictions", 3,
	"how many edits TestThePredictionIsWhatApplyDoes tries for each kind and mode")

const thingCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.prediction.example.com}
spec:
  group: prediction.example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, default: 3}
              tags: {type: array, items: {type: string}}
              settings: {type: object, additionalProperties: {type: string}}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, value: {type: string}}}
`

// The live object after a real apply must be the one that kmt showed. Both are
// rendered by kmt, so that the two differ in nothing that a user would be shown.
func TestThePredictionIsWhatApplyDoes(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.kubectl(t, thingCRD, "apply", "-f", "-")
	l.kubectl(t, "", "wait", "--for=condition=established", "crd/things.prediction.example.com")
	l.kubectl(t, "", "create", "role", "read", "--verb=get",
		"--resource=configmaps,secrets,services,deployments.apps,things.prediction.example.com")
	l.kubectl(t, "", "create", "rolebinding", "read", "--role=read", "--user=viewer")
	modes := map[string][2]string{ // how the object was applied, and how the edit is
		"client-side": {"--server-side=false", "--server-side=false"},
		"server-side": {"--server-side", "--server-side"},
		"moving":      {"--server-side=false", "--server-side"},
	}
	for kind, objects := range generators() {
		for mode, flags := range modes {
			t.Run(kind+"/"+mode, func(t *testing.T) {
				t.Parallel()
				for seed := range *predictions {
					name := fmt.Sprintf("%s-%d", mode, seed)
					before, after := withName(t, objects.Example(2*seed), name), withName(t, objects.Example(2*seed+1), name)
					l.kubectl(t, before, "apply", "-f", "-", "--validate=false", flags[0])
					checkPrediction(t, l, after, flags)
				}
			})
		}
	}
}

func checkPrediction(t *testing.T, l *lab, edited string, flags [2]string) {
	args := []string{"--show-secrets"}
	if flags[0] != flags[1] {
		args = append(args, flags[1]) // otherwise kmt must find the mode by itself
	}
	old := filepath.Join(t.TempDir(), "old.json")
	if err := os.WriteFile(old, []byte(l.kubectl(t, edited, "get", "-f", "-", "-o", "json")), 0o600); err != nil {
		t.Fatal(err)
	}
	predicted, readOnly := l.diff(t, edited, args...), l.diff(t, edited, append(args, "--context=viewer")...)
	applied := l.tryKubectl(t, edited, "apply", "-f", "-", "-o", "json", flags[1])
	if (applied.code != 0) != (predicted.code == 2) {
		t.Fatalf("kmt said\n%s\nkubectl said\n%s\nfor %s", predicted.stderr, applied.stderr, edited)
	}
	if applied.code != 0 {
		return
	}
	if got, want := readOnly.Objects[0], predicted.Objects[0]; got.Action != want.Action || got.Diff != want.Diff {
		t.Errorf("with the right to read alone, kmt predicted\n%s%s\nand not\n%s\nfor %s", got.Diff, got.Error, want.Diff,
			edited)
	}
	var happened diffResult
	out := run(t, l.kubectl(t, edited, "get", "-f", "-", "-o", "json"), kmtPath, "diff", "-", "--against", old,
		"--show-secrets", "-o", "json")
	if err := json.Unmarshal([]byte(out.stdout), &happened); err != nil {
		t.Fatal(out.stderr)
	}
	if got, want := predicted.Objects[0].Diff, happened.Objects[0].Diff; got != want || predicted.code != out.code {
		t.Fatalf("kmt predicted\n%s\nbut the apply made\n%s\nof %s", got, want, edited)
	}
}

func withName(t *testing.T, fields manifest.Fields, name string) string {
	object := manifest.New(fields)
	object.SetName(name)
	text, err := json.Marshal(object.Object)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// generators draw from few keys and values, so that two objects of a kind have some fields in common.
func generators() map[string]*rapid.Generator[manifest.Fields] {
	word := rapid.SampledFrom([]string{"a", "b", "c"})
	words := rapid.MapOfN(word, word, 0, 3)
	named := func(t *rapid.T, item func(name string) manifest.Fields) (items []manifest.Fields) {
		for _, name := range rapid.SliceOfNDistinct(word, 1, 3, rapid.ID).Draw(t, "names") {
			items = append(items, item(name))
		}
		return items
	}
	// some returns the fields, with those whose key ends in ? left to chance.
	some := func(t *rapid.T, pairs ...any) manifest.Fields {
		fields := manifest.Fields{}
		for i := 0; i < len(pairs); i += 2 {
			if key, optional := strings.CutSuffix(pairs[i].(string), "?"); !optional || rapid.Bool().Draw(t, key) {
				fields[key] = pairs[i+1]
			}
		}
		return fields
	}
	object := func(apiVersion, kind string, body func(t *rapid.T) manifest.Fields) *rapid.Generator[manifest.Fields] {
		return rapid.Custom(func(t *rapid.T) manifest.Fields {
			fields := body(t)
			fields["apiVersion"], fields["kind"] = apiVersion, kind
			fields["metadata"] = some(t, "labels?", words.Draw(t, "labels"), "annotations?", words.Draw(t, "annotations"))
			return fields
		})
	}
	variables := func(t *rapid.T) []manifest.Fields {
		return named(t, func(name string) manifest.Fields { return some(t, "name", name, "value?", word.Draw(t, "value")) })
	}
	app := manifest.Fields{"app": "x"}
	return map[string]*rapid.Generator[manifest.Fields]{
		"ConfigMap": object("v1", "ConfigMap", func(t *rapid.T) manifest.Fields {
			return some(t, "data", words.Draw(t, "data"))
		}),
		"Secret": object("v1", "Secret", func(t *rapid.T) manifest.Fields {
			return some(t, "stringData?", words.Draw(t, "plain"), "data?",
				rapid.MapOfN(word, rapid.SampledFrom([]string{"eA==", "eQ=="}), 0, 3).Draw(t, "data"))
		}),
		"Service": object("v1", "Service", func(t *rapid.T) manifest.Fields {
			ports := named(t, func(name string) manifest.Fields {
				return some(t, "name", name, "port", int(name[0]), "targetPort?", rapid.IntRange(1, 3).Draw(t, "target"))
			})
			return some(t, "spec", some(t, "ports", ports, "selector?", words.Draw(t, "selector"), "sessionAffinity?",
				"ClientIP"))
		}),
		"Deployment": object("apps/v1", "Deployment", func(t *rapid.T) manifest.Fields {
			containers := named(t, func(name string) manifest.Fields {
				requests := manifest.Fields{
					"requests": manifest.Fields{"cpu": rapid.SampledFrom([]any{0.5, "500m", 1}).Draw(t, "cpu")},
				}
				return some(t, "name", name, "image", "app:"+word.Draw(t, "tag"), "env?", variables(t),
					"args?", rapid.SliceOfN(word, 1, 3).Draw(t, "args"), "resources?", requests, "imagePullPolicy?", "Always")
			})
			template := some(t, "metadata", some(t, "labels", app), "spec",
				some(t, "containers", containers, "nodeSelector?", words.Draw(t, "nodes")))
			return some(t, "spec", some(t, "selector", some(t, "matchLabels", app), "template", template,
				"replicas?", rapid.IntRange(0, 3).Draw(t, "replicas"), "strategy?", some(t, "type", "Recreate")))
		}),
		"Thing": object("prediction.example.com/v1", "Thing", func(t *rapid.T) manifest.Fields {
			return some(t, "spec", some(t, "size?", rapid.IntRange(1, 3).Draw(t, "size"), "tags?",
				rapid.SliceOfN(word, 1, 3).Draw(t, "tags"),
				"settings?", words.Draw(t, "settings"), "parts?", variables(t)))
		}),
	}
}
