package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kmt/internal/manifest"
)

// A workload is a kind with a pod template in it, somewhere.
type workload struct {
	apiVersion, kind string
	// template is the path of the pod template or, if flat, of the pod spec.
	// A step in [] is a list with one item, named main.
	template string
	flat     bool
	// metadata is where a flat kind keeps its pods' labels, if anywhere.
	metadata, selector string
	replicas           bool
	rest               string   // other fields that the CRD requires, as YAML
	without            []string // fields of a pod spec that the kind lacks
}

func (w workload) name() string {
	group, version, _ := strings.Cut(w.apiVersion, "/")
	return strings.ToLower(strings.Join([]string{w.kind, strings.Split(group, ".")[0], version}, "-"))
}

const provenTemplate = `
metadata: {labels: {app: web}}
spec:
  serviceAccountName: runner
  imagePullSecrets: [{name: token}]
  initContainers:
  - {name: setup, image: "busybox:1", envFrom: [{secretRef: {name: token}}]}
  containers:
  - name: web
    image: nginx:1.27
    args: [a, b]
    ports: [{containerPort: 80}, {containerPort: 443}]
    env:
    - {name: ONE, value: "1"}
    - {name: TWO, valueFrom: {configMapKeyRef: {name: settings, key: a}}}
    - {name: THREE, valueFrom: {secretKeyRef: {name: settings, key: a}}}
    envFrom: [{configMapRef: {name: settings}}]
    volumeMounts: [{name: settings, mountPath: /a}, {name: token, mountPath: /b}]
  - {name: cache, image: "redis:7"}
  volumes:
  - {name: settings, configMap: {name: settings}}
  - {name: token, secret: {secretName: token}}
  - {name: both, projected: {sources: [{configMap: {name: settings}}, {secret: {name: settings}}]}}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}}
`

// podPatches are patches to provenTemplate's spec. Any of them can follow any other.
var podPatches = []string{
	`containers: [{name: web, env: [{name: ONE, value: changed}]}]`,
	`containers: [{name: web, env: [{name: NEW, valueFrom: {secretKeyRef: {name: token, key: a}}}]}]`,
	`containers: [{name: web, env: [{name: TWO, $patch: delete}]}]`,
	`containers: [{name: web, args: [c], ports: [{containerPort: 80, name: http}]}]`,
	`containers: [{name: web, volumeMounts: [{mountPath: /a, readOnly: true}]}]`,
	`containers: [{name: extra, image: "busybox:1"}]`,
	`containers: [{name: cache, $patch: delete}]`,
	`initContainers: [{name: setup, args: [once]}]`,
	`volumes: [{name: more, configMap: {name: settings}}, {name: both, $patch: delete}]`,
	`imagePullSecrets: [{name: settings}]`,
}

// A level is one kustomization of a generated tree.
type level struct {
	fields   manifest.Fields
	patches  []string
	replicas int
}

// generateLevels returns a base and two overlays. Between them they use every feature, in an order that seed decides.
func generateLevels(t *testing.T, seed uint64) []level {
	random := rand.New(rand.NewPCG(seed, 0))
	levels := []level{{fields: fieldsOf(t, `
configMapGenerator: [{name: settings, literals: [a=1]}]
secretGenerator: [{name: settings, literals: [a=2]}, {name: token, literals: [a=3]}]
`)}, {fields: manifest.Fields{}}, {fields: manifest.Fields{}}}
	for _, feature := range []string{
		`namePrefix: p-`, `nameSuffix: -s`, `namespace: default`, `commonAnnotations: {note: text}`,
		`labels: [{pairs: {tier: front}, includeSelectors: true}, {pairs: {team: a}, includeTemplates: true}, ` +
			`{pairs: {top: only}}]`,
		`images: [{name: nginx, newTag: "1.28"}, {name: busybox, newName: toybox}]`,
	} {
		maps.Copy(levels[random.IntN(3)].fields, fieldsOf(t, feature))
	}
	maps.Copy(levels[1+random.IntN(2)].fields,
		fieldsOf(t, `configMapGenerator: [{name: settings, behavior: merge, literals: [b=2]}]`))
	levels[random.IntN(3)].replicas = 2 + random.IntN(5)
	for _, i := range random.Perm(len(podPatches))[:6] {
		at := &levels[random.IntN(3)]
		at.patches = append(at.patches, podPatches[i])
	}
	return levels
}

// writeLevels writes the tree for some workloads under dir, and returns its top directory.
func writeLevels(t *testing.T, dir string, levels []level, workloads []workload, component string) (top string) {
	for i, level := range levels {
		kustomization := maps.Clone(level.fields)
		files := map[string][]any{
			"objects.yaml": {fieldsOf(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}`)},
		}
		var replicas []any
		for _, w := range workloads {
			files["objects.yaml"] = append(files["objects.yaml"], w.object(t))
			for _, patch := range level.patches {
				files["patches.yaml"] = append(files["patches.yaml"],
					w.wrap(manifest.Fields{"spec": fieldsOf(t, patch)}, manifest.Fields{}))
			}
			if w.replicas && level.replicas > 0 {
				replicas = append(replicas, manifest.Fields{"name": w.name(), "count": level.replicas})
			}
		}
		kustomization["replicas"], kustomization["resources"] = replicas, []string{fmt.Sprint("../", i-1)}
		if i == 0 {
			kustomization["resources"] = []string{"objects.yaml"}
		}
		if i == 0 && component != "" {
			kustomization["components"] = []string{component}
		}
		if len(level.patches) > 0 {
			kustomization["patches"] = []any{manifest.Fields{"path": "patches.yaml"}}
		}
		files["kustomization.yaml"], top = []any{kustomization}, filepath.Join(dir, fmt.Sprint(i))
		for name, docs := range files {
			writeDocuments(t, filepath.Join(top, name), docs)
		}
	}
	return top
}

func (w workload) object(t *testing.T) manifest.Fields {
	template, object := fieldsOf(t, provenTemplate), manifest.Fields{"spec": fieldsOf(t, w.rest)}
	maps.DeleteFunc(manifest.Get[manifest.Fields](template, "spec"), func(key string, _ any) bool {
		return slices.Contains(w.without, key)
	})
	if w.selector != "" {
		reach(object, w.selector)["matchLabels"] = manifest.Fields{"app": "web"}
	}
	return w.wrap(template, object)
}

// wrap puts a template into object, and makes that a w.
func (w workload) wrap(template, object manifest.Fields) manifest.Fields {
	maps.Copy(object, manifest.Fields{
		"apiVersion": w.apiVersion, "kind": w.kind, "metadata": manifest.Fields{"name": w.name()},
	})
	if !w.flat {
		maps.Copy(reach(object, w.template), template)
		return object
	}
	maps.Copy(reach(object, w.template), manifest.Get[manifest.Fields](template, "spec"))
	if metadata := manifest.Get[manifest.Fields](template, "metadata"); metadata != nil && w.metadata != "" {
		maps.Copy(reach(object, w.metadata), metadata)
	}
	return object
}

// reach returns the mapping at path, making it if need be.
func reach(fields manifest.Fields, path string) manifest.Fields {
	for step := range strings.SplitSeq(path, "/") {
		key := strings.Trim(step, "[]")
		if fields[key] == nil && key != step {
			fields[key] = []any{manifest.Fields{"name": "main"}}
		} else if fields[key] == nil {
			fields[key] = manifest.Fields{}
		}
		if items, isList := fields[key].([]any); isList {
			fields = items[0].(manifest.Fields)
		} else {
			fields = fields[key].(manifest.Fields)
		}
	}
	return fields
}

func fieldsOf(t *testing.T, text string) manifest.Fields {
	t.Helper()
	fields := manifest.Fields{}
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	if fields == nil {
		return manifest.Fields{}
	}
	return fields
}

func writeDocuments(t *testing.T, path string, docs []any) {
	t.Helper()
	var text []byte
	for _, doc := range docs {
		data, err := yaml.Marshal(doc)
		if err != nil {
			t.Fatal(err)
		}
		text = append(append(text, "---\n"...), data...)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
}
