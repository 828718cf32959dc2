package provenance_test

import (
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/kustomize/withschema"
	"kmt/internal/provenance"
	"kmt/internal/schema"
	"kmt/internal/target"
	"kmt/internal/testenv"
)

var traceEvery = flag.Int("trace-every", 12, "trace one in this many builds of the corpus")

// sameAsPlain requires that tracing changes no object, and finds the origin of each.
func sameAsPlain(t *testing.T, dir string, opts target.Options) {
	t.Helper()
	builder := kustomize.NewBuilder(2)
	plain, plainErr := target.Overlay(dir, opts).Render(t.Context(), builder)
	trace, err := provenance.NewTracer(builder).Trace(t.Context(), target.Overlay(dir, opts))
	if plainErr != nil || err != nil {
		if plainErr == nil || err == nil || err.Error() != plainErr.Error() {
			t.Errorf("%s: traced: %v; plain: %v", dir, err, plainErr)
		}
		return
	}
	want, err := plain.Objects()
	if err != nil || len(want) != len(trace.Objects) {
		t.Fatalf("%s: %d objects, want %d (%v)", dir, len(trace.Objects), len(want), err)
	}
	for i, o := range trace.Objects {
		if !cmp.Equal(want[i].Object, o.Object.Object) {
			t.Errorf("%s: %s\n%s", dir, o.ID(), cmp.Diff(want[i].Object, o.Object.Object))
		}
		if len(o.Layers) == 0 || o.Layers[0].Kind > provenance.Generator {
			t.Errorf("%s: %s has no origin", dir, o.ID())
		}
	}
	if warnings := fmt.Sprint(trace.Warnings); strings.Contains(warnings, "trace") {
		t.Errorf("%s: %s", dir, warnings)
	}
}

func TestTraceChangesNothingInTheCorpus(t *testing.T) {
	for i, dir := range testenv.CorpusBuilds(t) {
		if i%*traceEvery == 0 {
			sameAsPlain(t, dir, target.Options{})
		}
	}
}

var traceUnder = flag.String("trace-under", filepath.Join(testenv.Root(), "examples"),
	"trace every kustomization in this directory")

func TestTraceChangesNothingInTheExamples(t *testing.T) {
	base, err := withschema.BuiltinSchema()
	if err != nil {
		t.Fatal(err)
	}
	auto := schema.New(base)
	auto.Auto = true
	err = filepath.WalkDir(*traceUnder, func(path string, _ fs.DirEntry, err error) error {
		if kustfile.IsKustomization(path) {
			sameAsPlain(t, filepath.Dir(path), target.Options{Options: kustomize.Options{LoadAnywhere: true}})
			sameAsPlain(t, filepath.Dir(path), target.Options{Options: kustomize.Options{LoadAnywhere: true}, Schema: auto})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
