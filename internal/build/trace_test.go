package build_test

import (
	"flag"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/build"
	"kmt/internal/kustfile"
	"kmt/internal/schema"
	"kmt/internal/testenv"
)

var traceEvery = flag.Int("trace-every", 12, "trace one in this many builds of the corpus")

// sameAsPlain requires that tracing changes no object, and finds the origin of each.
func sameAsPlain(t *testing.T, dir string, opts build.Options) {
	t.Helper()
	plain, plainErr := build.RunAmong(dir, opts)
	trace, err := (&build.Tracer{Options: opts, Run: build.RunAmong}).Trace(dir)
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
		if len(o.Layers) == 0 || o.Layers[0].Kind > build.Generator {
			t.Errorf("%s: %s has no origin", dir, o.ID())
		}
	}
	if warnings := strings.Join(trace.Warnings, "\n"); strings.Contains(warnings, "trace") {
		t.Errorf("%s: %s", dir, warnings)
	}
}

func TestTraceChangesNothingInTheCorpus(t *testing.T) {
	for i, dir := range testenv.CorpusBuilds(t) {
		if i%*traceEvery == 0 {
			sameAsPlain(t, dir, build.Options{})
		}
	}
}

var traceUnder = flag.String("trace-under", filepath.Join(testenv.Root(), "examples"), "trace every kustomization in this folder")

func TestTraceChangesNothingInTheExamples(t *testing.T) {
	base, err := build.BuiltinSchema()
	if err != nil {
		t.Fatal(err)
	}
	auto := schema.New(base)
	auto.Auto = true
	err = filepath.WalkDir(*traceUnder, func(path string, _ fs.DirEntry, err error) error {
		if kustfile.IsKustomization(path) {
			sameAsPlain(t, filepath.Dir(path), build.Options{LoadAnywhere: true})
			sameAsPlain(t, filepath.Dir(path), build.Options{LoadAnywhere: true, Schema: auto})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
