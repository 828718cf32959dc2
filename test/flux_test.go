package test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

// byID returns the objects of a stream.
func byID(t *testing.T, stream string) map[string]manifest.Fields {
	t.Helper()
	docs, err := manifest.Parse("output", []byte(stream))
	must(t, err)
	objects := map[string]manifest.Fields{}
	for _, o := range manifest.Objects(docs) {
		objects[o.ID().Qualified()] = o.Object
	}
	return objects
}

// byApp splits the output of kmt render.
func byApp(stream string) map[string]string {
	apps := map[string]string{}
	for _, part := range strings.Split("\n"+stream, "\n---\n# Source: ")[1:] {
		name, text, _ := strings.Cut(part, "\n")
		apps[name] = text + "\n"
	}
	return apps
}

// flux build goes down from each entry point by itself, so this proves the discovery too.
func TestRenderAgreesWithFluxBuild(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		tree     string
		clusters []string
		// generated has the directory that stands for each ExternalArtifact, which flux build cannot make.
		generated map[string]string
	}{
		{"home-ops", []string{"kubernetes/flux/cluster"}, nil},
		{"k8s-gitops", []string{"setup/flux/cluster"}, nil},
		{"flux-example", []string{"clusters/production", "clusters/staging"},
			map[string]string{"apps": "apps", "infrastructure": "infrastructure"}},
	} {
		t.Run(test.tree, func(t *testing.T) {
			root, flux := t.TempDir(), testenv.Tool(t, "flux") // flux build writes to the tree
			must(t, os.CopyFS(root, os.DirFS(testenv.Corpus(t, "gitops/"+test.tree))))
			out := run(t, "", kmtPath, "render", root)
			if out.code != 0 {
				t.Fatal(out.stderr)
			}
			ours, apps, objects := byApp(out.stdout), 0, 0
			var compareFrom func(cluster string, ks *manifest.Object)
			compareFrom = func(cluster string, ks *manifest.Object) {
				file, name := filepath.Join(t.TempDir(), "ks.yaml"), cluster+"/"+ks.GetNamespace()+"/"+ks.GetName()
				data, err := json.Marshal(ks.Object)
				must(t, err)
				must(t, os.WriteFile(file, data, 0o666))
				source := test.generated[manifest.Get[string](ks.Object, "spec", "sourceRef", "name")]
				built := run(t, "", flux, "build", "kustomization", ks.GetName(), "-n", ks.GetNamespace(), "--dry-run",
					"--kustomization-file", file,
					"--path", filepath.Join(root, source, manifest.Get[string](ks.Object, "spec", "path")))
				want := byID(t, built.stdout)
				if difference := cmp.Diff(want, byID(t, ours[name])); built.code != 0 || difference != "" {
					t.Errorf("%s: %s(-flux +kmt)\n%s", name, built.stderr, difference)
				}
				delete(ours, name)
				apps, objects = apps+1, objects+len(want)
				for _, fields := range want {
					if o := manifest.New(fields); o.GroupVersionKind() == ks.GroupVersionKind() {
						compareFrom(cluster, o)
					}
				}
			}
			for _, cluster := range test.clusters {
				compareFrom(cluster, manifest.New(fluxKustomization("flux-system", manifest.Fields{"path": cluster})))
			}
			if len(ours) > 0 {
				t.Errorf("flux does not come to %v", slices.Sorted(maps.Keys(ours)))
			}
			t.Logf("compared %d objects in %d apps", objects, apps)
		})
	}
}

func fluxKustomization(name string, spec manifest.Fields) manifest.Fields {
	spec["sourceRef"] = manifest.Fields{"kind": "GitRepository", "name": "flux-system"}
	return manifest.Fields{
		"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
		"metadata": manifest.Fields{"name": name, "namespace": "flux-system"}, "spec": spec,
	}
}

// The Component that has the claim is added by Flux alone, and each claim is named by a variable.
func TestOneLineOfHomeOpsChangesTwentyClaims(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "README.md", "")
	c.expect(0, "cp -R '"+testenv.Corpus(t, "gitops/home-ops")+"'/. . && chmod -R u+w .")
	c.expect(0, "git add -A && git commit -qm all")
	c.expect(0, "kmt check --all", "0 errors, 0 warnings")
	c.expect(0, "sed -i.bak s/ReadWriteOnce/ReadWriteMany/ kubernetes/components/kopiur/backup/pvc.yaml")
	c.expect(2, "kmt diff --base main", "Apps: 20 changed, ", "Objects: 20 need a replace, ")
	c.expect(0, "kmt diff --base main -o summary | grep -c 'replace *PersistentVolumeClaim/.*accessModes'", "20\n")
	c.expect(0, "kmt diff --base main -o plan | grep -c ' ReadWriteOnce → ReadWriteMany'", "1\n")
	c.expect(2, "kmt diff --base main -o plan", "! 20 PersistentVolumeClaim objects")
}

func TestTheJSONOfAppsFollowsItsSchemas(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "README.md", "")
	c.expect(0, "cp -R '"+testenv.Root()+"'/examples/flux/. . && git add -A && git commit -qm all")
	c.expect(0, `git mv infrastructure/namespace.yaml clusters/prod && git rm -q clusters/staging/infrastructure.yaml &&
		sed -i.bak 's/prune: true/prune: false/' clusters/staging/flux-system/gotk-sync.yaml &&
		echo '  suspend: true' >>clusters/prod/shop.yaml && sed -i.bak s/1.4.0/2/ apps/shop/deployment.yaml`)
	c.followsSchema("apps", "list --apps --base main", `"deleted":true`)
	c.followsSchema("diff", "diff --base main", `"action": "left-behind"`)
	c.followsSchema("check", "check --all", `"apps": [`)
	c.followsSchema("why", "why . --app prod/shop pvc/uploads storage", `"substitution"`)
}

// followsSchema runs a command of kmt with -o json, and requires that its output has some text too.
func (c checkout) followsSchema(schema, command, want string) {
	c.t.Helper()
	c.expect(0, "kmt "+command+" -o json 2>/dev/null | tee .git/out.json", want)
	compiled, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(), "schemas", schema+".schema.json"))
	must(c.t, err)
	data, err := os.ReadFile(filepath.Join(c.dir, ".git", "out.json"))
	must(c.t, err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(string(data)))
	must(c.t, err)
	must(c.t, compiled.Validate(document))
}
