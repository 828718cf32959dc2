package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/tools/txtar"
	corev1 "k8s.io/api/core/v1"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

var (
	argoSpecs = flag.Int("argocd-specs", 40, "how many Applications, ApplicationSets and charts to give Argo CD")
	argoSeed  = flag.Uint64("argocd-seed", 1, "the seed of those")
)

// An argoRepo is a repository that both kmt and a real Argo CD read.
type argoRepo struct {
	checkout
	argo *testenv.ArgoCD
	url  string
}

func newArgoRepo(t *testing.T, argo *testenv.ArgoCD, archive string) argoRepo {
	r := argoRepo{checkout: newCheckout(t, "README.md", ""), argo: argo.In(t)}
	r.url = "file://" + r.dir
	r.expect(0, "git remote add origin "+r.url)
	if archive != "" {
		files, err := txtar.ParseFile(filepath.Join(testenv.Root(), "testdata", "argocd", archive))
		must(t, err)
		for _, f := range files.Files {
			r.write(f.Name, strings.ReplaceAll(string(f.Data), "$URL", r.url))
		}
	}
	return r
}

// deploy commits, applies the entry point by hand, and waits for Argo CD.
func (r argoRepo) deploy() {
	r.expect(0, "git add -A && git commit -qm more")
	r.argo.Kubectl("", "create", "-f", filepath.Join(r.dir, "bootstrap"))
	r.argo.Await(r.pending)
}

func (r argoRepo) live(kinds string) []*manifest.Object {
	docs, err := manifest.Parse("live", []byte(r.argo.Kubectl("", "get", kinds, "-A", "-o", "json")))
	must(r.t, err)
	return manifest.Objects(docs)
}

// apps returns the Applications and ApplicationSets of this repository.
func (r argoRepo) apps() []*manifest.Object {
	panics := strings.Join(r.argo.Panics(), "")
	return slices.DeleteFunc(r.live("applications,applicationsets"), func(o *manifest.Object) bool {
		if strings.Contains(panics, `"Name":"`+o.GetName()+`"`) { // on parameters whose types cannot be merged
			o.Object["status"] = mapping("conditions", []any{mapping("type", "InvalidSpecError", "message", "a panic")})
		}
		return !strings.Contains(fmt.Sprint(o.Object["spec"]), r.url)
	})
}

// failure returns the condition of an app that Argo CD cannot render, or "".
func failure(o *manifest.Object) string {
	for _, c := range manifest.Find[manifest.Fields](o.Object, nil, "status/conditions") {
		if c["type"] == "ComparisonError" || c["type"] == "InvalidSpecError" ||
			c["type"] == "ErrorOccurred" && c["status"] == "True" {
			return fmt.Sprint(c["message"])
		}
	}
	return ""
}

// pending names an app that Argo CD has yet to apply, or to fail on.
func (r argoRepo) pending() string {
	for range 2 { // an app that has just been synced may have made others
		for _, o := range r.apps() {
			status := func(keys ...string) string { return manifest.Get[string](o.Object["status"], keys...) }
			switch {
			case failure(o) != "" || o.Annotation("argocd.argoproj.io/skip-reconcile") != "":
			case o.GetKind() == "ApplicationSet" && manifest.Get[any](o.Object, "status", "conditions") != nil:
			case status("sync", "status") == "Synced" && manifest.Get[any](o.Object, "status", "resources") == nil:
			case status("operationState", "phase") != "Succeeded":
				return fmt.Sprint(o.ID(), ": ", o.Object["status"])
			}
		}
	}
	return ""
}

const applied = "configmaps,deployments,services,clusterroles,applications,applicationsets"

// appliedBy returns, by the name of each app, what Argo CD has sent to the server for it.
func (r argoRepo) appliedBy() map[string]map[string]manifest.Fields {
	all := map[string]map[string]manifest.Fields{}
	add := func(app string, objects map[string]manifest.Fields) {
		if all[app] == nil {
			all[app] = map[string]manifest.Fields{}
		}
		maps.Copy(all[app], objects)
	}
	for _, o := range r.live(applied) {
		if name, _, isTracked := strings.Cut(o.Annotation("argocd.argoproj.io/tracking-id"), ":"); isTracked {
			add(name, byID(r.t, o.Annotation(corev1.LastAppliedConfigAnnotation)))
		} else if owners := o.GetOwnerReferences(); owners != nil {
			metadata := manifest.Get[manifest.Fields](o.Object, "metadata")
			maps.DeleteFunc(metadata, func(key string, _ any) bool {
				return !slices.Contains([]string{"name", "namespace", "labels", "annotations", "finalizers"}, key)
			})
			delete(o.Object, "status")
			delete(o.Object, "operation")
			add("ApplicationSet/"+owners[0].Name, map[string]manifest.Fields{o.ID().Qualified(): o.Object})
		}
	}
	return all
}

// agrees compares each app with what kmt renders, and requires that the two fail on the same ones.
func (r argoRepo) agrees() {
	ours := run(r.t, "", kmtPath, "render", r.dir, "--enable-helm", "--helm-command", testenv.Tool(r.t, "helm"))
	theirs := r.appliedBy()
	rendered, isBroken, alike := map[string]string{}, map[string]bool{}, 0
	for name, text := range byApp(ours.stdout) {
		// The server refuses a name with this in it, and kmt check says so.
		if name, isApp := strings.CutPrefix(name, "bootstrap/"); isApp && !strings.Contains(text, "-<no value>") {
			rendered[strings.TrimPrefix(name, "argocd/")] = text
		}
	}
	for _, o := range r.apps() {
		name := strings.TrimPrefix(o.ID().String(), "Application/")
		text, isRendered := rendered[name]
		delete(rendered, name)
		spec := asJSON(o.Object["spec"])
		_, ourError, _ := strings.Cut(ours.stderr, "/"+name+": ")
		ourError, _, _ = strings.Cut(ourError, "\n")
		switch {
		case o.Annotation("argocd.argoproj.io/skip-reconcile") != "":
		case isRendered == (failure(o) != ""):
			r.t.Errorf("%s: %s\nArgo CD says: %s\nkmt says: %s", name, spec, failure(o), ourError)
		case !isRendered:
			isBroken[name] = true
		default:
			alike++
			if difference := cmp.Diff(theirs[name], byID(r.t, text), cmpopts.EquateEmpty()); difference != "" {
				r.t.Errorf("%s: %s\n(-Argo CD +kmt)\n%s", name, spec, difference)
			}
		}
	}
	for name := range rendered { // kmt goes on with what a broken ApplicationSet can make
		if !isBroken["ApplicationSet/"+strings.Split(name, "-")[0]] {
			r.t.Errorf("Argo CD has no %s", name)
		}
	}
	r.t.Logf("%d apps render alike, and %d fail in both", alike, len(isBroken))
	if alike <= len(isBroken) {
		r.t.Error("too few render to prove much")
	}
}

func TestRenderAgreesWithArgoCD(t *testing.T) {
	t.Parallel()
	argo := testenv.StartArgoCD(t)
	t.Run("sources", func(t *testing.T) {
		r := newArgoRepo(t, argo, "sources.txtar")
		r.expect(0, `ln -s plain/sub linked && ln -s ../built/settings.yaml plain/link.yaml && ln -s none plain/dangling.yaml
			git add -A && git commit -qm first && git tag v1.0.0 && sed -i.bak s/first/second/ pinned/version.yaml &&
			git commit -qam second && git tag v1.1.0 && sed -i.bak s/second/third/ pinned/version.yaml`)
		r.deploy()
		r.agrees()
	})
	t.Run("random", func(t *testing.T) {
		r := newArgoRepo(t, argo, "")
		g := argoGenerator{specGenerator: specGenerator{rand.New(rand.NewPCG(*argoSeed, 0))}, url: r.url}
		for name, text := range g.files(argo.Admin.Host, *argoSpecs) {
			r.write(name, text)
		}
		r.deploy()
		r.agrees()
	})
	t.Run("charts", func(t *testing.T) {
		r := newArgoRepo(t, argo, "")
		g := argoGenerator{specGenerator: specGenerator{rand.New(rand.NewPCG(*argoSeed, 0))}, url: r.url}
		for name, text := range g.chartFiles(*argoSpecs) {
			r.write(name, text)
		}
		r.deploy()
		r.agrees()
	})
	t.Run("deletions", func(t *testing.T) { testDeletions(newArgoRepo(t, argo, "deletions.txtar")) })
}

func testDeletions(r argoRepo) {
	r.deploy()
	r.expect(0, `git rm -q */gone*.yaml && sed -i.bak '/# goes/d' apps/*.yaml && rm apps/*.bak && git commit -qam less`)
	var review struct {
		Objects []struct {
			Action, Kind, Name, Waiting string
			Apps                        []string
		}
	}
	got := run(r.t, "", kmtPath, "diff", r.dir, "--base", "HEAD~", "-o", "json")
	must(r.t, json.Unmarshal([]byte(got.stdout), &review))
	goes := map[string]bool{}
	for _, o := range review.Objects {
		for _, app := range o.Apps {
			if o.Action == "removed" || o.Action == "left-behind" {
				namespace := map[string]string{
					"Application": "argocd", "ApplicationSet": "argocd", "ConfigMap": filepath.Base(app),
				}[o.Kind]
				goes[namespace+"/"+o.Kind+"/"+o.Name] = o.Action == "removed" && o.Waiting == ""
			}
		}
	}
	head := strings.TrimSpace(run(r.t, "", "git", "-C", r.dir, "rev-parse", "HEAD").stdout)
	for _, o := range r.apps() {
		if o.GetKind() == "Application" {
			r.argo.Refresh(o.GetName())
		}
	}
	exists := map[string]bool{}
	r.argo.Await(func() string {
		for _, o := range r.apps() {
			status := func(keys ...string) string { return manifest.Get[string](o.Object["status"], keys...) }
			isBusy := o.Object["operation"] != nil && !strings.Contains(status("operationState", "message"), "confirmation")
			if o.GetKind() == "Application" && (status("sync", "revision") != head || isBusy) ||
				o.GetDeletionTimestamp() != nil {
				return fmt.Sprint(o.ID(), ": ", o.Object["status"])
			}
		}
		clear(exists)
		for _, o := range r.live("configmaps,applications,applicationsets,crds") {
			exists[o.GetNamespace()+"/"+o.ID().String()] = true
		}
		for name, isDeleted := range goes {
			if isDeleted && exists[name] {
				return "the deletion of " + name
			}
		}
		return ""
	})
	for name, isDeleted := range goes {
		if !isDeleted && !exists[name] {
			r.t.Errorf("Argo CD has deleted %s", name)
		}
	}
	if len(goes) != 46 {
		r.t.Errorf("want a fate for 46 objects, got %d: %v", len(goes), goes)
	}
}
