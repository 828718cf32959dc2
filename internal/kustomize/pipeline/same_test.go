package pipeline_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/kustomize"
	"kmt/internal/testenv/randomtree"
)

var (
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first random tree")
	trees     = flag.Uint64("trees", 400, "how many random trees to compare")
)

func treeCount() uint64 {
	if testing.Short() {
		return 30
	}
	return *trees
}

// An outcome is all that a caller can see of a build.
type outcome struct {
	YAML            string
	Warnings, Reads []string
	Fails           bool
}

func build(t *testing.T, b *kustomize.Builder, dir string, opts kustomize.Options) (_ outcome, fallback string) {
	result, err := b.Build(t.Context(), dir, opts)
	if _, isVerdict := errors.AsType[*kustomize.Failure](err); isVerdict {
		return outcome{Fails: true}, ""
	} else if err != nil {
		t.Fatalf("%s: %v", dir, err)
	}
	text, err := result.YAML()
	if err != nil {
		t.Fatalf("%s: %v", dir, err)
	}
	o := outcome{YAML: string(text)}
	for _, warning := range result.Warnings {
		o.Warnings = append(o.Warnings, warning.Line())
	}
	for _, in := range result.Inputs {
		o.Reads = append(o.Reads, in.Path)
	}
	return o, result.Fallback
}

// A tally counts the roots that krusty builds, and why the pipeline left any to it.
type tally struct {
	built, failed int
	fallbacks     map[string]int
}

// compareWithKrusty builds each root alone, and then twice with shared bases and history.
func (n *tally) compareWithKrusty(t *testing.T, tree randomtree.Tree, alone bool) {
	t.Helper()
	shared := kustomize.NewBuilder(2)
	for _, root := range tree.Roots {
		dir, opts := path.Join("/tree", root), kustomize.Options{FS: tree.FS(), LoadAnywhere: tree.LoadAnywhere}
		reference, traced, first := opts, opts, shared
		reference.Engine, traced.History = kustomize.Krusty, true
		if alone { // this is slow, as it starts from a fresh schema
			first = kustomize.NewBuilder(1)
		}
		want, _ := build(t, first, dir, reference)
		got, fallback := build(t, first, dir, opts)
		withHistory, tracedFallback := build(t, shared, dir, traced)
		again, _ := build(t, shared, dir, traced)
		for way, got := range map[string]outcome{"plain": got, "with history": withHistory, "again": again} {
			if !cmp.Equal(want, got) {
				t.Fatalf("%s, %s (-krusty +pipeline):\n%s\n%s", root, way, cmp.Diff(want, got), tree)
			}
		}
		// krusty would hide an error that only the pipeline makes.
		if strings.Contains(fallback, "did not expect") || fallback != tracedFallback {
			t.Fatalf("%s fell back because of %q, and with history %q\n%s", root, fallback, tracedFallback, tree)
		}
		switch {
		case want.Fails:
			n.failed++
		case fallback != "":
			n.fallbacks[fallback]++
		default:
			n.built++
		}
	}
}

func TestRandomTreesBuildAsInKrusty(t *testing.T) {
	n := tally{fallbacks: map[string]int{}}
	for seed := *firstSeed; seed < *firstSeed+treeCount() && !t.Failed(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { n.compareWithKrusty(t, randomtree.New(seed), seed%50 == 0) })
	}
	t.Logf("%+v", n)
	fellBack := 0
	for _, count := range n.fallbacks {
		fellBack += count
	}
	if n.built < 2*n.failed || n.built < 20*fellBack {
		t.Errorf("too few roots were built by the pipeline for this to prove much: %+v", n)
	}
}

func FuzzSameAsKrusty(f *testing.F) {
	for seed := range byte(8) {
		choices := make([]byte, 2048)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(choices)
		f.Add(choices)
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		(&tally{fallbacks: map[string]int{}}).compareWithKrusty(t, randomtree.FromBytes(choices), false)
	})
}
