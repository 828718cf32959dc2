package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

var (
	predictions    = flag.Int("predictions", 3, "how many edits the tests of predictions try for each kind and applier")
	predictionSeed = flag.Uint64("prediction-seed", 1, "the seed of those")
)

// An applier is one of the real ones. Each of its steps returns the names of the objects that it has refused.
type applier struct {
	install, upgrade func(objects []*manifest.Object) (refused string)
	// predict is the command line for kmt, given a file with the new manifests.
	predict func(file string, objects []*manifest.Object) []string
	marks   []manifest.Fields
}

func asList(objects []*manifest.Object) string {
	var b strings.Builder
	for _, o := range objects {
		b.WriteString("---\n" + asJSON(o.Object) + "\n")
	}
	return b.String()
}

func writeTemp(t *testing.T, path, text string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (l *lab) byKubectl(t *testing.T, flags ...string) func([]*manifest.Object) string {
	return func(objects []*manifest.Object) (refused string) {
		out := l.tryKubectl(t, asList(objects), append([]string{"apply", "-f", "-", "-o", "name"}, flags...)...)
		for _, o := range objects {
			if !strings.Contains(out.stdout, o.GetName()) {
				refused += o.GetName()
			}
		}
		return refused
	}
}

func (l *lab) byFlux(t *testing.T) func([]*manifest.Object) string {
	oracle, err := fluxOracle()
	must(t, err)
	return func(objects []*manifest.Object) string {
		file := writeTemp(t, "in.yaml", asList(objects))
		return run(t, "", "env", "KUBECONFIG="+l.kubeconfig, oracle, "apply", "-each", file).stderr
	}
}

func (l *lab) byHelm(t *testing.T, tool string) func([]*manifest.Object) string {
	chart := t.TempDir()
	writeTemp(t, filepath.Join(chart, "Chart.yaml"), "{apiVersion: v2, name: cases, version: 1.0.0}")
	return func(objects []*manifest.Object) (refused string) {
		writeTemp(t, filepath.Join(chart, "templates", "all.yaml"), asList(objects))
		out := run(t, "", "env", "HOME="+l.cache, testenv.Tool(t, tool), "upgrade", "--install", "cases", chart,
			"--kubeconfig", l.kubeconfig, "--qps", "1000")
		_, refused, _ = strings.Cut(out.stderr, "Error: ")
		if out.code != 0 && !strings.Contains(refused, "case-") {
			t.Fatal(out.stderr)
		}
		return refused
	}
}

// The live object after a real apply must be the one that kmt showed, with the right to write and without.
func TestThePredictionIsWhatApplyDoes(t *testing.T) {
	t.Parallel()
	newLab(t).defineThings(t)
	const flux = "kustomize.toolkit.fluxcd.io/"
	fluxMarks := []manifest.Fields{{flux + "force": "enabled"}, {flux + "ssa": "merge"}}
	type install = func([]*manifest.Object) string
	byKubectl := func(l *lab, t *testing.T) install { return l.byKubectl(t) }
	for name, test := range map[string]struct {
		by    func(*lab, *testing.T) install
		marks []manifest.Fields
		// flags are those of a later apply by kubectl.
		flags []string
	}{
		"client-side":           {by: byKubectl},
		"server-side":           {by: func(l *lab, t *testing.T) install { return l.byKubectl(t, "--server-side") }},
		"moving to server-side": {by: byKubectl, flags: []string{"--server-side"}},
		"Flux":                  {by: (*lab).byFlux, marks: fluxMarks},
		"Helm 3":                {by: func(l *lab, t *testing.T) install { return l.byHelm(t, "helm") }},
		"Helm 4":                {by: func(l *lab, t *testing.T) install { return l.byHelm(t, "helm4") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			a := applier{install: test.by(l, t), marks: test.marks}
			a.upgrade = a.install
			if test.flags != nil {
				a.upgrade = l.byKubectl(t, test.flags...)
			}
			a.predict = func(file string, _ []*manifest.Object) []string { return append([]string{file}, test.flags...) }
			l.checkPredictions(t, a)
		})
	}
}

func (l *lab) defineThings(t *testing.T) {
	l.kubectl(t, thingCRD, "apply", "-f", "-")
	l.kubectl(t, "", "wait", "--for=condition=established", "crd/things.prediction.example.com")
}

func (l *lab) checkPredictions(t *testing.T, a applier) {
	l.kubectl(t, "", "create", "role", "read", "--verb=get,list", "--resource=*.*")
	l.kubectl(t, "", "create", "rolebinding", "read", "--role=read", "--user=viewer")
	g := caseMaker{rand.New(rand.NewPCG(*predictionSeed, uint64(len(t.Name()))))}
	before, after := g.cases(*predictions, a.marks...)
	if refused := a.install(before); refused != "" {
		t.Fatal("the install has failed: ", refused)
	}
	var edited []manifest.Fields
	live := l.getAll(t, before)
	for _, o := range before {
		if g.IntN(2) == 0 {
			g.editByHand(live[o.GetName()])
			edited = append(edited, live[o.GetName()].Object)
		}
	}
	list, err := json.MarshalIndent(mapping("apiVersion", "v1", "kind", "List", "items", edited), "", " ")
	must(t, err)
	file := writeTemp(t, "edited.json", string(list))
	if out := run(t, "", "env", "KUBE_EDITOR=cp "+file, l.kubectlPath, "--kubeconfig", l.kubeconfig,
		"--cache-dir", l.cache, "edit", "-o", "json", "--validate=false", "-f", file); out.code != 0 {
		t.Fatal(out.stderr)
	}

	args := a.predict(writeTemp(t, "new.yaml", asList(after)), after)
	was, admin, viewer := l.getAll(t, before), l.predictAll(t, args), l.predictAll(t, append(args, "--context=viewer"))
	refused := a.upgrade(after)
	is, outcomes, right := l.getAll(t, before), map[string]int{}, map[string]int{}
	for i, o := range after {
		name, want := o.GetName(), prediction{action: "changed", object: knowable(is[o.GetName()])}
		if is[name] != nil && is[name].GetUID() != was[name].GetUID() { // a new Service has a new address
			manifest.Keys("spec", "clusterIP").Remove(want.object)
			manifest.Keys("spec", "clusterIPs").Remove(want.object)
		}
		switch {
		case strings.Contains(refused, name):
			want = prediction{action: "failed"}
		case reflect.DeepEqual(knowable(was[name]), want.object):
			want.action = "unchanged"
		}
		outcomes[want.action]++
		for who, got := range map[string]prediction{"admin": admin[name], "viewer": viewer[name]} {
			if difference := cmp.Diff(want.object, got.object); got.action != want.action || difference != "" {
				t.Errorf("%s %s: %s predicted %s %s, and it was %s (-real +kmt)\n%s\nfrom %s\nto %s\nlive %s",
					o.GetKind(), name, who, got.action, got.err, want.action, difference,
					asJSON(before[i].Object), asJSON(o.Object), asJSON(knowable(was[name])))
			} else {
				right[who]++
			}
		}
	}
	t.Logf("of %d cases %v, right: %v", len(after), outcomes, right)
	if outcomes["changed"] == 0 || outcomes["unchanged"] == 0 {
		t.Errorf("too few kinds of outcome to prove much: %v", outcomes)
	}
}

func (l *lab) getAll(t *testing.T, objects []*manifest.Object) map[string]*manifest.Object {
	docs, err := manifest.Parse("live", []byte(l.kubectl(t, asList(objects), "get", "-f", "-", "-o", "json",
		"--ignore-not-found")))
	must(t, err)
	byName := map[string]*manifest.Object{}
	for _, o := range manifest.Objects(docs) {
		byName[o.GetName()] = o
	}
	return byName
}

type prediction struct {
	action, err string
	object      manifest.Fields
}

// predictAll takes the whole objects from the directory that an external diff gets.
func (l *lab) predictAll(t *testing.T, args []string) map[string]prediction {
	args, dir := slices.Concat([]string{"diff", "--show-secrets", "--kubeconfig", l.kubeconfig}, args), t.TempDir()
	out := run(t, "", kmtPath, append(args, "-o", "json")...)
	var result diffResult
	if err := json.Unmarshal([]byte(out.stdout), &result); err != nil {
		t.Fatal(out.stderr)
	}
	run(t, "", "env", append([]string{fmt.Sprintf(`KUBECTL_EXTERNAL_DIFF=sh -c 'cp "$1"/* "%s"'`, dir), kmtPath},
		args...)...)
	all := map[string]prediction{}
	for _, o := range result.Objects {
		if o.Action == "failed" || o.Action == "needs-replace" {
			all[o.Name] = prediction{action: "failed", err: o.Error}
			continue
		}
		files, _ := filepath.Glob(filepath.Join(dir, "*."+o.Name))
		text, err := os.ReadFile(strings.Join(files, ""))
		must(t, err)
		fields, err := manifest.Whole(o.Name, text).Decode()
		must(t, err)
		all[o.Name] = prediction{action: o.Action, object: knowable(manifest.New(manifest.Get[manifest.Fields](fields)))}
	}
	return all
}

// knowable leaves out only what no one can know before the apply: counters, times and IDs. It takes nil.
func knowable(o *manifest.Object) manifest.Fields {
	if o == nil {
		return nil
	}
	o = o.Clone()
	uid := string(o.GetUID())
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		manifest.Keys("metadata", key).Remove(o.Object)
	}
	for _, key := range []string{manifest.LastApplied, "deprecated.daemonset.template.generation"} {
		manifest.Keys("metadata", "annotations", key).Remove(o.Object)
	}
	for _, labels := range [][]string{
		{"metadata", "labels"}, {"spec", "template", "metadata", "labels"}, {"spec", "selector", "matchLabels"},
	} {
		for key, value := range maps.Clone(manifest.Get[manifest.Fields](o.Object, labels...)) {
			if value == uid {
				manifest.Keys(labels...).Key(key).Remove(o.Object)
			}
		}
	}
	delete(o.Object, "status")
	return o.Object
}
