package test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kmt/internal/testenv"
)

// publicTrees says of each whether it has apps.
func publicTrees() map[string]bool {
	return map[string]bool{
		"corpus/gitops-catalog": false, "corpus/microservices-demo": false,
		"gitops/flux-example": true, "gitops/home-ops": true, "gitops/homelab": true,
	}
}

// copyOfTree commits a public tree, and returns the paths of its YAML files too.
func copyOfTree(t *testing.T, tree string) (c checkout, files []string) {
	c, source := newCheckout(t, "README.md", ""), testenv.Corpus(t, tree)
	c.expect(0, "cp -R '"+source+"'/. . && chmod -R u+w . && git add -A && git commit -qm all")
	must(t, fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && path.Ext(name) == ".yaml" {
			files = append(files, name)
		}
		return err
	}))
	return c, files
}

func TestUsesAgreesWithWhatAnEditAffects(t *testing.T) {
	t.Parallel()
	for tree, hasApps := range publicTrees() {
		t.Run(tree, func(t *testing.T) {
			c, files := copyOfTree(t, tree)
			list := func(flags ...string) (names []string) {
				args := append([]string{"list", c.dir, "-o", "json", fmt.Sprint("--apps=", hasApps)}, flags...)
				out := run(t, "", kmtPath, args...)
				var items []any
				if err := json.Unmarshal([]byte(out.stdout), &items); err != nil {
					t.Fatalf("%v: %v\n%s", flags, err, out.stderr)
				}
				for _, item := range items {
					if a, isApp := item.(map[string]any); isApp {
						item = a["app"]
					}
					names = append(names, fmt.Sprint(item))
				}
				return names
			}
			const samples = 8
			users := 0
			for i := range samples {
				file := files[i*len(files)/samples]
				got := list("--uses", filepath.Join(c.dir, file))
				c.expect(0, `printf '\n# A comment\n' >>'`+file+"'")
				if want := list("--base", "main"); !slices.Equal(got, want) {
					t.Errorf("%s is used by %q, but an edit to it affects %q", file, got, want)
				}
				c.expect(0, "git checkout -q .")
				users += len(got)
			}
			if users == 0 {
				t.Error("none of the files is used")
			}
		})
	}
}

// Each directory gets one more manifest. Some apps deploy all that is in theirs, so not each of those is unused.
func TestRemovingWhatIsUnusedChangesNothing(t *testing.T) {
	t.Parallel()
	for tree, hasApps := range publicTrees() {
		t.Run(tree, func(t *testing.T) {
			c, files := copyOfTree(t, tree)
			for i, file := range files {
				c.write(path.Join(path.Dir(file), "stray.yaml"),
					fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: stray-%d}}\n", i))
			}
			// The plugin of this tree only runs kustomize, and with a plugin nothing is called unused.
			c.expect(0, `find . -name '*.yaml' | xargs perl -0pi -e 's/^ *plugin:\n *name: kustomize.*\n//mg'`)
			command := []string{"build", "--all", c.dir}
			if hasApps {
				command = []string{"render", c.dir}
			}
			before := run(t, "", kmtPath, command...)
			c.expect(0, "kmt list --unused >.git/unused; test -s .git/unused && xargs rm -r <.git/unused")
			after := run(t, "", kmtPath, command...)
			if !strings.Contains(before.stdout, "kind: ") || before.stdout != after.stdout || before.code != after.code {
				t.Errorf("kmt %s printed %d bytes, and now prints %d:\n%s", command[0], len(before.stdout), len(after.stdout),
					after.stderr)
			}
		})
	}
}

func TestTheJSONOfUnusedFollowsItsSchema(t *testing.T) {
	t.Parallel()
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}}"
	c := newCheckout(t, "prod/kustomization.yaml", "resources: [gone.yaml]", "prod/a.yaml", pod, "old.yaml", pod)
	c.followsSchema("unused", "list --unused", `"incomplete": true`)
}
