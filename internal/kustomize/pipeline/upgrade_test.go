package pipeline

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	kusttest "sigs.k8s.io/kustomize/api/testutils/kusttest"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// TestKustomizeIsTheVersionThatWasRead fails on an upgrade, since the pipeline and the codec restate what these do.
func TestKustomizeIsTheVersionThatWasRead(t *testing.T) {
	for _, module := range []struct{ path, version, reread string }{
		{
			"sigs.k8s.io/kustomize/api", "v0.21.2",
			"krusty/kustomizer.go, internal/target, internal/accumulator, internal/builtins, internal/loader, " +
				"internal/plugins/builtinconfig, resmap/reswrangler.go, resource/factory.go, types/kustomization.go " +
				"and filters/{nameref,imagetag,replacement,patchjson6902}",
		},
		{
			"sigs.k8s.io/kustomize/kyaml", "v0.21.2",
			"kio/byteio_reader.go, yaml/{rnode.go,fns.go,walk,merge2}, resid and openapi",
		},
		{"sigs.k8s.io/yaml", "v1.6.0", "JSONToYAML"},
		{"go.yaml.in/yaml/v2", "v2.4.4", "encode.go, emitterc.go, resolve.go and sorter.go"},
		{"go.yaml.in/yaml/v3", "v3.0.5", "encode.go, emitterc.go, decode.go and resolve.go"},
	} {
		version, err := exec.Command("go", "list", "-m", "-f", "{{.Version}}", module.path).Output()
		if err != nil {
			t.Fatal(err)
		}
		if now := strings.TrimSpace(string(version)); now != module.version {
			t.Errorf("%s has gone from %s to %s. Reread what changed in its %s. Then follow docs/engine.md, "+
				"\"Upgrading kustomize\", and put the new version here.", module.path, module.version, now, module.reread)
		}
	}
}

var update = flag.Bool("update", false, "rewrite default_fields.json")

func TestDefaultFieldsAreFresh(t *testing.T) {
	files := filesys.MakeFsInMemory()
	kusttest.MakeHarnessWithFs(t, files).WriteLegacyConfigs("/fields.yaml")
	data, err := files.ReadFile("/fields.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var fields config
	if err := yaml.UnmarshalStrict(data, &fields); err != nil {
		t.Fatal(err)
	}
	want, err := json.Marshal(fields)
	if err != nil {
		t.Fatal(err)
	}
	want = append(bytes.ReplaceAll(want, []byte("},{"), []byte("},\n{")), '\n')
	if *update {
		if err := os.WriteFile("default_fields.json", want, 0o666); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(defaultFields, want) {
		t.Error("default_fields.json is stale; run: go test ./internal/kustomize/pipeline -run DefaultFields -update")
	}
}
