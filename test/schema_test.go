package test

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

var overlaySeeds = flag.Uint64("overlays", 2, "how many trees TestCustomWorkloadsMatchADeployment generates")

var deployment = workload{
	apiVersion: "apps/v1", kind: "Deployment", template: "spec/template", selector: "spec/selector", replicas: true,
}

// customWorkloads holds every kind in the public CRDs that describes pods.
var customWorkloads = []workload{
	{apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", template: "spec/template", selector: "spec/selector",
		replicas: true},
	{apiVersion: "argoproj.io/v1alpha1", kind: "Experiment", template: "spec/[templates]/template",
		selector: "spec/[templates]/selector"},
	{apiVersion: "argoproj.io/v1alpha1", kind: "AnalysisTemplate", template: "spec/[metrics]/provider/job/spec/template"},
	{apiVersion: "keda.sh/v1alpha1", kind: "ScaledJob", template: "spec/jobTargetRef/template",
		rest: "triggers: [{type: cron, metadata: {}}]"},
	{apiVersion: "serving.knative.dev/v1", kind: "Service", template: "spec/template"},
	{apiVersion: "serving.knative.dev/v1", kind: "Revision", template: "spec", flat: true, without: []string{"affinity"}},
	{apiVersion: "apps.kruise.io/v1alpha1", kind: "CloneSet", template: "spec/template", selector: "spec/selector",
		replicas: true},
	{apiVersion: "apps.kruise.io/v1beta1", kind: "CloneSet", template: "spec/template", selector: "spec/selector",
		replicas: true},
	{apiVersion: "apps.kruise.io/v1beta1", kind: "StatefulSet", template: "spec/template", selector: "spec/selector",
		replicas: true},
	{apiVersion: "apps.kruise.io/v1beta1", kind: "DaemonSet", template: "spec/template", selector: "spec/selector"},
	{apiVersion: "apps.kruise.io/v1beta1", kind: "BroadcastJob", template: "spec/template"},
	{apiVersion: "apps.kruise.io/v1beta1", kind: "AdvancedCronJob", template: "spec/template/jobTemplate/spec/template",
		rest: "schedule: '@daily'"},
	{apiVersion: "apps.kruise.io/v1beta1", kind: "UnitedDeployment",
		template: "spec/template/deploymentTemplate/spec/template", selector: "spec/selector", replicas: true},
	{apiVersion: "apps.kruise.io/v1beta1", kind: "SidecarSet", template: "spec", flat: true,
		without: []string{"affinity", "serviceAccountName"}},
	{apiVersion: "monitoring.coreos.com/v1", kind: "Prometheus", template: "spec", flat: true,
		metadata: "spec/podMetadata", replicas: true},
	{apiVersion: "monitoring.coreos.com/v1", kind: "Alertmanager", template: "spec", flat: true,
		metadata: "spec/podMetadata", replicas: true},
}

// The oracle is a Deployment built by plain kustomize, which has no part of kmt in it.
func TestCustomWorkloadsMatchADeployment(t *testing.T) {
	t.Parallel()
	crds := workloadCRDs(t)
	// The CRDs leave the lists of an Experiment and an AnalysisTemplate unkeyed; Argo's own schema keys them.
	sources := append(slices.Clone(crds), testenv.Corpus(t, "crds/argo-rollouts/rollout_cr_schema.json"), crds[0])
	kustomize, kubectl, dir := testenv.Tool(t, "kustomize"), testenv.Tool(t, "kubectl"), t.TempDir()
	succeed(t, "", kmtPath, append([]string{"schema", "merge", "--component", filepath.Join(dir, "component")},
		sources...)...)
	accept, kubeconfig := serverWith(t, kubectl, crds)
	fromFiles := succeed(t, "", kmtPath, append([]string{"schema", "merge"}, crds...)...)
	if diff := cmp.Diff(fromFiles,
		succeed(t, "", kmtPath, "schema", "merge", "--from-cluster", "--kubeconfig", kubeconfig)); diff != "" {
		t.Errorf("the installed CRDs give another schema (-files +cluster):\n%s", diff)
	}
	var flags []string
	for _, source := range sources {
		flags = append(flags, "--schema", source)
	}
	// Knative's containers need no name, so the Component does not merge them; and kustomize gives its Service a selector.
	forStock := slices.DeleteFunc(slices.Clone(customWorkloads), func(w workload) bool {
		return strings.Contains(w.apiVersion, "knative")
	})

	for seed := range *overlaySeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			levels := generateLevels(t, seed)
			tree := func(name string, workloads []workload, component string) string {
				return writeLevels(t, filepath.Join(dir, fmt.Sprint(name, seed)), levels,
					append(slices.Clip(workloads), deployment), component)
			}
			want := deployment.in(t, succeed(t, "", kustomize, "build", tree("plain", nil, "")))
			bare, withComponent := tree("bare", customWorkloads, ""), tree("stock", forStock, "../../component")
			for _, way := range []struct {
				name      string
				workloads []workload
				command   []string
			}{
				{"--schema", customWorkloads, append([]string{kmtPath, "build", bare}, flags...)},
				{"Component", forStock, []string{kustomize, "build", withComponent}},
				{"Component in kubectl", forStock, []string{kubectl, "kustomize", withComponent}},
			} {
				output := succeed(t, "", way.command[0], way.command[1:]...)
				for _, w := range append(slices.Clip(way.workloads), deployment) {
					if diff := cmp.Diff(w.narrow(want), w.in(t, output)); diff != "" {
						t.Errorf("%s, by %s (-Deployment +got):\n%s", w.name(), way.name, diff)
					}
				}
				if way.command[0] != kubectl {
					accept(t, output)
				}
			}
		})
	}
}

// workloadCRDs returns the CRD of each of customWorkloads, the Rollout's first.
func workloadCRDs(t *testing.T) []string {
	var files []string
	for _, pattern := range []string{
		"argo-rollouts/rollout-crd.yaml", "argo-rollouts/[ae]*-crd.yaml", "keda/*scaledjobs.yaml",
		"knative-serving/[rs]e*.yaml", "openkruise/*.yaml", "prometheus-operator/*prometheuses.yaml",
		"prometheus-operator/*alertmanagers.yaml",
	} {
		matches, err := filepath.Glob(filepath.Join(testenv.Corpus(t, "crds"), pattern))
		if err != nil || len(matches) == 0 {
			t.Fatalf("no CRD matches %s: %v", pattern, err)
		}
		files = append(files, matches...)
	}
	return files
}

// serverWith starts a server of its own, so that other tests never meet these CRDs.
// accept fails unless it would take every object, with no unknown field.
func serverWith(
	t *testing.T, kubectl string, crds []string,
) (accept func(t *testing.T, objects string), kubeconfig string) {
	s, err := testenv.StartServer()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	home := t.TempDir()
	kubeconfig = filepath.Join(home, "config")
	if err := s.Namespace("proof", kubeconfig); err != nil {
		t.Fatal(err)
	}
	connect := []string{"--kubeconfig", kubeconfig, "--cache-dir", home}
	succeed(t, "", kubectl, append([]string{"create", "--validate=false", "-f", strings.Join(crds, ",")}, connect...)...)
	succeed(t, "", kubectl, append([]string{"wait", "crd", "--all", "--for=condition=Established", "--timeout=2m"},
		connect...)...)
	return func(t *testing.T, objects string) {
		succeed(t, objects, kubectl,
			append([]string{"create", "--dry-run=server", "--validate=strict", "-f", "-"}, connect...)...)
	}, kubeconfig
}

func succeed(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	got := run(t, stdin, program, args...)
	if got.code != 0 {
		t.Fatalf("%s %s: exit code %d\n%s", filepath.Base(program), args[0], got.code, got.stderr)
	}
	return got.stdout
}

// pods is what a workload has in common with a Deployment.
type pods struct {
	Metadata, Spec, Selector manifest.Fields
	Replicas                 any
}

// in finds w in a build's output.
func (w workload) in(t *testing.T, output string) pods {
	t.Helper()
	for doc := range strings.SplitSeq(output, "\n---\n") {
		if !strings.Contains(doc, w.name()) {
			continue
		}
		object := fieldsOf(t, doc)
		if object["kind"] != w.kind || object["apiVersion"] != w.apiVersion {
			continue
		}
		got := pods{Replicas: manifest.Get[any](object, "spec", "replicas")}
		if w.selector != "" {
			got.Selector = reach(object, w.selector)
		}
		if !w.flat {
			got.Metadata, got.Spec = reach(object, w.template+"/metadata"), reach(object, w.template+"/spec")
			return got
		}
		got.Spec = maps.Clone(reach(object, w.template))
		if w.metadata != "" {
			got.Metadata = reach(object, w.metadata)
		}
		delete(got.Spec, "podMetadata")
		delete(got.Spec, "replicas")
		return got
	}
	t.Fatalf("the output has no %s", w.name())
	return pods{}
}

// narrow leaves out of a Deployment's pods what w has no place for.
func (w workload) narrow(p pods) pods {
	p.Spec = maps.Clone(p.Spec)
	maps.DeleteFunc(p.Spec, func(key string, _ any) bool { return slices.Contains(w.without, key) })
	if w.flat && w.metadata == "" {
		p.Metadata = nil
	}
	if w.selector == "" {
		p.Selector = nil
	}
	if !w.replicas {
		p.Replicas = nil
	}
	return p
}
