package schema

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kmt/internal/crd"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

func addFiles(t *testing.T, set *Set, path string) {
	t.Helper()
	files, _, err := manifest.Files(testenv.Corpus(t, path), true)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		data, err := manifest.ReadFile(file)
		if err == nil {
			_, err = set.Add(file, data)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheTableAgreesWithThePublicCRDs(t *testing.T) {
	set, checked := newSet(t), 0
	addFiles(t, set, "crds")
	addFiles(t, set, "operators")
	for _, o := range set.CRDs() {
		known, ok := kinds.Lookup(crd.Read(o).Kind)
		if !ok {
			continue
		}
		if scope := manifest.Get[string](o.Object, "spec", "scope"); known.ClusterScoped != (scope == "Cluster") {
			t.Errorf("%s: the CRD's scope is %s", o.GetName(), scope)
		}
		paths := slices.Concat(known.PodTemplates, known.PodSpecs, known.PodMetadata, known.Selectors, known.JobSelectors,
			known.Replicas, known.Images, known.RestartsOn, known.Immutable, slices.Collect(maps.Keys(known.Lists)))
		for _, group := range known.References {
			paths = append(paths, group.Paths...)
		}
		for _, version := range manifest.Get[[]any](o.Object, "spec", "versions") {
			if name := manifest.Get[string](version, "name"); !slices.Contains(known.Versions, name) {
				t.Errorf("%s: the table lacks version %s", o.GetName(), name)
			}
			if !manifest.Get[bool](version, "storage") && manifest.Get[bool](version, "deprecated") {
				continue // it gains no new fields
			}
			for _, path := range paths {
				checked++
				if !allows(manifest.Get[any](version, "schema", "openAPIV3Schema"), path) {
					t.Errorf("%s has no %s", o.GetName(), path)
				}
			}
		}
	}
	if checked < 200 {
		t.Errorf("only %d paths were checked", checked)
	}
}

func allows(schema any, path string) bool {
	if strings.HasPrefix(path, "metadata/labels/") {
		return true
	}
	for step := range strings.SplitSeq(path, "/") {
		for manifest.Get[any](schema, "items") != nil {
			schema = manifest.Get[any](schema, "items")
		}
		if manifest.Get[bool](schema, "x-kubernetes-preserve-unknown-fields") {
			return true
		}
		schema = manifest.Get[any](schema, "properties", step)
	}
	return schema != nil
}

func TestArgosSchemaComesOutSmallAndTheSameEachTime(t *testing.T) {
	var outputs [2][]byte
	for i := range outputs {
		set := newSet(t)
		addFiles(t, set, "crds/argo-rollouts/rollout_cr_schema.json")
		var err error
		outputs[i], err = set.Swagger()
		if err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(outputs[0], outputs[1]) || len(outputs[0]) > 1e6 {
		t.Errorf("got %d bytes and then %d; want the same, under 1 MB", len(outputs[0]), len(outputs[1]))
	}
}

// This fails when an upgrade of k8s.io/api brings a merge key that schemas/kubernetes.yaml should list.
func TestTheBaseHasEveryMergeKeyOfKubernetes(t *testing.T) {
	base, checked := newSet(t).base, 0
	for gvk, goType := range kinds.Types().AllKnownTypes() {
		if gvk.Version != "v1" || strings.HasSuffix(gvk.Kind, "List") {
			continue
		}
		have := base.effectiveLists(Kind{GVK: gvk})
		eachMergeKey(goType, "", func(path, key string) {
			checked++
			if !slices.Contains(have[path].Keys, key) {
				t.Errorf("%s: %s merges by %s, but the base has %+v", gvk, path, key, have[path])
			}
		})
	}
	if checked < 100 {
		t.Errorf("only %d lists were checked", checked)
	}
}

func eachMergeKey(goType reflect.Type, at string, visit func(path, key string)) {
	for goType.Kind() == reflect.Pointer || goType.Kind() == reflect.Slice {
		goType = goType.Elem()
	}
	if goType.Kind() != reflect.Struct {
		return
	}
	for field := range goType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		key := field.Tag.Get("patchMergeKey")
		switch {
		case name == "status" || name == "metadata" || !field.IsExported():
		case field.Type.Kind() != reflect.Slice:
			eachMergeKey(field.Type, join(at, name), visit)
		case key != "" && strings.Contains(field.Tag.Get("patchStrategy"), "merge"):
			visit(join(at, name), key)
			eachMergeKey(field.Type, join(at, name), visit)
		}
	}
}
