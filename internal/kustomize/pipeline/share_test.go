package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/history"
	"kmt/internal/kustomize"
	"kmt/internal/parallel"
	"kmt/internal/testenv/randomtree"
)

func overlaysOf(value string) filesys.FileSystem {
	files := map[string]string{"base/kustomization.yaml": "configMapGenerator: [{name: m, literals: [a=" + value + "]}]"}
	for i := range 20 {
		files[fmt.Sprint(i, "/kustomization.yaml")] = fmt.Sprintf("{resources: [../base], namePrefix: p%d-}", i)
	}
	return randomtree.Tree{Files: files}.FS()
}

// Each run of a base's generator is a step of its own, so the steps count how often the base was built.
func TestABaseIsBuiltOnceForEachContent(t *testing.T) {
	builder, values := kustomize.NewBuilder(40), []string{"old", "new"}
	builds := make([]int, 40)
	for i := range builds {
		builds[i] = i
	}
	steps, err := parallel.Map(builds, func(i int) (*history.Step, error) {
		opts := kustomize.Options{FS: overlaysOf(values[i%2]), History: true}
		result, err := builder.Build(t.Context(), fmt.Sprint("/tree/", i/2), opts)
		if err != nil {
			return nil, err
		}
		text, err := result.YAML()
		has := func(part string) bool { return strings.Contains(string(text), part) }
		if !has("a: "+values[i%2]) || !has(fmt.Sprint(" p", i/2, "-m")) {
			t.Errorf("overlay %d of the %s base gave:\n%s", i/2, values[i%2], text)
		}
		return result.History.Objects[0][0].Step, err
	})
	if err != nil {
		t.Fatal(err)
	}
	distinct := map[*history.Step]bool{}
	for _, step := range steps {
		distinct[step] = true
	}
	if len(distinct) != len(values) {
		t.Errorf("the base was built %d times, want %d", len(distinct), len(values))
	}
}
