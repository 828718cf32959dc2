package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"kmt/internal/kinds"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

var (
	mutantCount = flag.Int("mutants", 500, "how many objects TestCheckAgreesWithServer alters")
	mutantSeed  = flag.Uint64("mutant-seed", 1, "the seed by which it alters them")
)

// A mutant is an object that the server accepted, with one field altered.
type mutant struct {
	*manifest.Object
	change  string
	refusal error
}

// TestCheckAgreesWithServer gives the figures in docs/check.md.
// It has a server of its own, because it installs public CRDs.
func TestCheckAgreesWithServer(t *testing.T) {
	objects := corpusObjects(t)
	server, err := testenv.StartServer()
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	server.Admin.WarningHandlerWithContext = rest.NoWarnings{}
	log.SetLogger(log.Log.WithSink(log.NullLogSink{})) // or the client prints a stack trace
	api, err := client.New(server.Admin, client.Options{})
	must(t, err)
	dir := t.TempDir()
	installDefinitions(t, server, objects, filepath.Join(dir, "crds"))
	ask := func(o *manifest.Object) error {
		return api.Create(t.Context(), o.DeepCopy(), client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
	}

	byKind := map[string][]*manifest.Object{}
	var mutants []mutant
	for _, o := range objects {
		if o.Is(kinds.CRD) { // under its own name it may be installed by now
			o = inOtherGroup(o)
		}
		o = o.InNamespace("default")
		if len(byKind[o.GetKind()]) < 20 && ask(o) == nil {
			byKind[o.GetKind()] = append(byKind[o.GetKind()], o)
			mutants = append(mutants, mutant{Object: o, change: "unchanged"})
		}
	}
	originals := len(mutants)
	random := rand.New(rand.NewPCG(*mutantSeed, 0))
	for len(mutants) < originals+*mutantCount {
		m := mutate(random, mutants[random.IntN(originals)].Object)
		m.refusal = ask(m.Object)
		if m.refusal != nil && !apierrors.IsInvalid(m.refusal) && !apierrors.IsBadRequest(m.refusal) {
			t.Logf("not a matter of validity: %s: %v", m.change, m.refusal)
			continue
		}
		mutants = append(mutants, m)
	}

	findings := checkMutants(t, dir, mutants)
	var refused, found, refusedValues, foundValues int
	for i, m := range mutants {
		finding, flagged := findings[i]
		switch {
		case m.refusal == nil && flagged:
			t.Errorf("%s, %s: the server accepts it, but kmt says %s", m.ID(), m.change, finding)
		case m.refusal != nil && !flagged:
			t.Logf("missed: %s, %s: %.300v", m.ID(), m.change, m.refusal)
		}
		if m.refusal != nil {
			refused, found = refused+1, found+count(flagged)
		}
		if apierrors.IsInvalid(m.refusal) { // it decoded, so its fields and types are right
			refusedValues, foundValues = refusedValues+1, foundValues+count(flagged)
		}
	}
	t.Logf("%d mutants of %d objects of %d kinds: the server refuses %d, and kmt finds %d; "+
		"of the %d refused for a value, it finds %d",
		*mutantCount, originals, len(byKind), refused, found, refusedValues, foundValues)
	if refused < *mutantCount/4 || found*10 < refused*9 {
		t.Errorf("kmt finds %d of %d refusals, want 90%%", found, refused)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// corpusObjects returns the objects of a part of the corpus that has many kinds, in a seeded order.
func corpusObjects(t *testing.T) []*manifest.Object {
	var objects []*manifest.Object
	for _, dir := range testenv.CorpusBuilds(t) {
		if !strings.HasSuffix(dir, "example") && !strings.Contains(dir, "podinfo") &&
			!strings.HasSuffix(dir, filepath.Join("ha", "cluster-install")) {
			continue
		}
		result, err := kustomize.NewBuilder(2).Build(t.Context(), dir, kustomize.Options{})
		must(t, err)
		more, err := result.Objects()
		must(t, err)
		objects = append(objects, more...)
	}
	random := rand.New(rand.NewPCG(*mutantSeed, 1))
	random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	// A large CRD takes the server a second to judge.
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool {
		text, err := o.MarshalJSON()
		return err != nil || len(text) > 150_000
	})
}

// installDefinitions gives the server, and a directory, the CRDs of the custom resources among objects.
func installDefinitions(t *testing.T, server *testenv.Server, objects []*manifest.Object, dir string) {
	must(t, os.Mkdir(dir, 0o777))
	for _, crd := range objects {
		kind := manifest.Get[string](crd.Object, "spec", "names", "kind")
		if crd.Is(kinds.CRD) && slices.ContainsFunc(objects, func(o *manifest.Object) bool {
			return o.GetKind() == kind && !kinds.IsBuiltin(o.ID().Group)
		}) {
			crd = crd.Clone()
			unstructured.RemoveNestedField(crd.Object, "spec", "conversion") // nothing would answer its webhook
			text, err := crd.MarshalJSON()
			must(t, err)
			must(t, os.WriteFile(filepath.Join(dir, crd.GetName()+".json"), text, 0o666))
		}
	}
	_, err := envtest.InstallCRDs(server.Admin, envtest.CRDInstallOptions{Paths: []string{dir}})
	must(t, err)
}

func inOtherGroup(crd *manifest.Object) *manifest.Object {
	crd = crd.Clone()
	spec := manifest.Get[manifest.Fields](crd.Object, "spec")
	spec["group"] = "other.example"
	crd.SetName(manifest.Get[string](spec, "names", "plural") + ".other.example")
	return crd
}

// mutate alters one field, any but those that say where the object is to be sent.
func mutate(random *rand.Rand, o *manifest.Object) mutant {
	o = o.Clone()
	type site struct {
		path   manifest.Path
		holder manifest.Fields
		key    string
	}
	var sites []site
	manifest.Walk(o.Object, nil, func(at manifest.Path, value any) bool {
		holder := manifest.Get[manifest.Fields](value)
		for _, key := range slices.Sorted(maps.Keys(holder)) {
			if !slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata.namespace"}, at.Key(key).String()) {
				sites = append(sites, site{at.Key(key), holder, key})
			}
		}
		return true
	})
	s := sites[random.IntN(len(sites))]
	var values []any
	switch value := s.holder[s.key].(type) {
	case string:
		values = []any{"Not Valid!", strings.ToUpper(value), value + "x", value + "-", strings.Repeat("a", 70), "", int64(7)}
	case int64:
		values = []any{int64(-1), int64(0), value + 1, int64(70000), fmt.Sprint(value)}
	case bool:
		values = []any{!value, fmt.Sprint(value)}
	case []any:
		values = []any{slices.Concat(value, value), []any{}, append(slices.Clone(value), "Not Valid!"), manifest.Fields{}}
	default:
		values = []any{manifest.Fields{}, []any{value}}
	}
	choice := random.IntN(len(values) + 2)
	if s.path.String() == "metadata.name" { // without a name, kmt does not take it for an object
		choice %= 5
	}
	change := "removed"
	switch {
	case choice < len(values):
		s.holder[s.key], change = values[choice], fmt.Sprintf("set to %.40s", fmt.Sprint(values[choice]))
	case choice == len(values):
		s.holder[s.key+"z"], change = s.holder[s.key], "misspelt"
		fallthrough
	default:
		delete(s.holder, s.key)
	}
	return mutant{Object: o, change: s.path.String() + " " + change}
}

// checkMutants returns an error from kmt check for each mutant that has any.
func checkMutants(t *testing.T, dir string, mutants []mutant) map[int]string {
	var stream []byte
	for _, m := range mutants {
		text, err := json.Marshal(m.Object.Object)
		must(t, err)
		stream = fmt.Appendf(stream, "--- %s\n", text)
	}
	report := checkJSON(t, string(stream), "-", "--kube-version=1.34", "--skip=duplicate-object", "--schema",
		filepath.Join(dir, "crds"))
	if len(report.Failures)+len(report.NotChecked) > 0 {
		t.Fatalf("not all were checked: %v %v", report.Failures, report.NotChecked)
	}
	findings := map[int]string{}
	for _, f := range report.Findings {
		if f.Severity == "error" {
			findings[f.Line-1] = f.Field + ": " + f.Message
		}
	}
	return findings
}
