package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

const syncedByHand = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %[2]q, path: app}
  destination: {server: https://kubernetes.default.svc, namespace: %[1]s}
  syncPolicy: {syncOptions: [PruneLast=false, %[3]s]}
`

// An argoApp is one Application of a real Argo CD, with a namespace of its name and a directory app.
type argoApp struct {
	argoRepo
	*lab
}

func newArgoApp(t *testing.T, argo *testenv.ArgoCD, name, options string) argoApp {
	a := argoApp{newArgoRepo(t, argo, ""), &lab{
		namespace: name, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), kubectlPath: testenv.Tool(t, "kubectl"),
		cache: t.TempDir(),
	}}
	must(t, argo.Namespace(name, a.kubeconfig))
	a.env = append(a.env, "KUBECONFIG="+a.kubeconfig)
	a.write("bootstrap/app.yaml", fmt.Sprintf(syncedByHand, name, a.url, options))
	a.argo.Kubectl("", "apply", "-f", filepath.Join(a.dir, "bootstrap"))
	return a
}

// sync commits, has Argo CD sync and prune, and returns the names of the objects that failed.
func (a argoApp) sync() (refused string) {
	a.expect(0, "git add -A && git commit -qm more --allow-empty")
	revision := strings.TrimSpace(run(a.t, "", "git", "-C", a.dir, "rev-parse", "HEAD").stdout)
	options := manifest.Get[any](a.definition().Object, "spec", "syncPolicy", "syncOptions")
	sync := mapping("sync", mapping("revision", revision, "prune", true, "syncOptions", options))
	a.argo.Kubectl("", "patch", "application", a.namespace, "--type=merge", "-p",
		asJSON(mapping("status", mapping("operationState", nil), "operation", sync)))
	var state any
	a.argo.Await(func() string {
		live := a.definition()
		state = manifest.Get[any](live.Object, "status", "operationState")
		if live.Object["operation"] != nil {
			return fmt.Sprint("the sync: ", state)
		}
		return ""
	})
	for _, result := range manifest.Find[manifest.Fields](state, nil, "syncResult/resources") {
		if result["status"] == "SyncFailed" {
			refused += fmt.Sprint(result["name"])
		}
	}
	if refused == "" && manifest.Get[string](state, "phase") != "Succeeded" {
		a.t.Fatal(state)
	}
	return refused
}

func (a argoApp) definition() *manifest.Object {
	docs, err := manifest.Parse("live", []byte(a.argo.Kubectl("", "get", "application", a.namespace, "-o", "json")))
	must(a.t, err)
	return manifest.Objects(docs)[0]
}

func TestThePredictionIsWhatArgoCDDoes(t *testing.T) {
	t.Parallel()
	argo := testenv.StartArgoCD(t)
	argo.Kubectl("", "create", "role", "read", "--verb=get,list", "--resource=*.*")
	argo.Kubectl("", "create", "rolebinding", "read", "--role=read", "--user=viewer")
	for name, story := range map[string]func(argoApp){
		"hooks": argoHooks, "options": argoOptions, "ignored": argoIgnored, "deletions": argoDeletions, "set": argoSet,
		"tracking": argoTracking,
	} {
		t.Run(name, func(t *testing.T) { story(newArgoApp(t, argo, name, "")) })
	}
	argo.Kubectl(thingCRD, "apply", "-f", "-")
	marked := func(options ...string) (marks []manifest.Fields) {
		for _, option := range options {
			marks = append(marks, mapping("argocd.argoproj.io/sync-options", option))
		}
		return marks
	}
	for name, test := range map[string]struct {
		options string
		marks   []manifest.Fields
	}{
		"client-side": {"", marked("ServerSideApply=true", "Replace=true", "Force=true", "Force=true,Replace=true")},
		"server-side": {"ServerSideApply=true", marked("ServerSideApply=false")},
	} {
		t.Run(name, func(t *testing.T) {
			a := newArgoApp(t, argo, name, test.options)
			sync := func(objects []*manifest.Object) string {
				a.write("app/all.yaml", asList(objects))
				return a.sync()
			}
			a.checkPredictions(t, applier{
				install: sync, upgrade: sync, marks: test.marks,
				predict: func(_ string, objects []*manifest.Object) []string {
					a.write("app/all.yaml", asList(objects))
					return []string{a.dir, "--app", name}
				},
			})
		})
	}
}

// syncs requires that a sync succeeds, and that kmt then finds nothing to change, by either way of naming the app.
func (a argoApp) syncs() {
	a.t.Helper()
	if refused := a.sync(); refused != "" {
		a.t.Fatal("Argo CD has refused ", refused, a.definition().Object["status"])
	}
	a.expect(0, "kmt diff --app '**' && kmt diff app --prune")
}

// edit replaces a text in a file of the app, or in definitionFile, which it then applies.
func (a argoApp) edit(file, from, to string) {
	a.t.Helper()
	path := filepath.Join(a.dir, "app", file)
	text, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(text), from) {
		a.t.Fatalf("%s does not hold %q: %v", file, from, err)
	}
	must(a.t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), from, to)), 0o600))
	a.expect(0, "kubectl apply -f bootstrap")
}
