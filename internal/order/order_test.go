package order

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

const (
	deployment = "Deployment.apps"
	crdKind    = "CustomResourceDefinition.apiextensions.k8s.io"
	webhook    = "ValidatingWebhookConfiguration.admissionregistration.k8s.io"
)

// objectsOf reads lines of "Kind.group [namespace/]name [wave=N] [on=TARGETS]".
// A CRD's name is the kind that it defines.
func objectsOf(lines ...string) []*manifest.Object {
	var objects []*manifest.Object
	for i, line := range lines {
		words := strings.Fields(line)
		object := manifest.New(manifest.Fields{})
		object.Pos = diag.Position{File: "in.yaml", Line: i + 1}
		object.SetGroupVersionKind(schema.ParseGroupKind(words[0]).WithVersion("v1"))
		object.SetName(words[1])
		if namespace, name, ok := strings.Cut(words[1], "/"); ok {
			object.SetNamespace(namespace)
			object.SetName(name)
		}
		annotations := map[string]string{}
		for _, word := range words[2:] {
			key, value, _ := strings.Cut(word, "=")
			annotations[map[string]string{"wave": syncWaveKey, "on": dependsOnKey}[key]] = value
		}
		object.SetAnnotations(annotations)
		if defined := schema.ParseGroupKind(words[1]); object.Is(kinds.CRD) {
			object.Object["spec"] = manifest.Fields{"group": defined.Group, "names": manifest.Fields{"kind": defined.Kind}}
		}
		objects = append(objects, object)
	}
	return objects
}

func (p Plan) names() string {
	var names []string
	for _, step := range p.Steps {
		names = append(names, step.Object.GetName())
	}
	return strings.Join(names, " ")
}

func TestSort(t *testing.T) {
	remove := Options{Delete: true}
	for _, test := range []struct {
		name string
		opts Options
		in   []string
		want string
	}{
		{"admission comes after its Service and after custom resources", Options{},
			[]string{webhook + " hook", "ValidatingAdmissionPolicy.admissionregistration.k8s.io policy", "Pool.x pool",
				"Service svc"}, "svc pool policy hook"},
		{"pods follow their classes", Options{},
			[]string{"Pod pod", "RuntimeClass.node.k8s.io runtime", "PriorityClass.scheduling.k8s.io priority"},
			"priority runtime pod"},
		{"an Ingress follows its class", Options{},
			[]string{"Ingress.networking.k8s.io web", "IngressClass.networking.k8s.io class"}, "class web"},
		{"a custom class stands between its CRD and its users", Options{},
			[]string{"Gateway.x gateway", "GatewayClass.x class", crdKind + " GatewayClass.x"}, "GatewayClass.x class gateway"},
		{"another group's Namespace is a custom resource", Options{},
			[]string{"Namespace.x other", "Service svc", "Namespace core"}, "core svc other"},
		{"a token follows its ServiceAccount", Options{}, []string{"Secret token", "ServiceAccount account"},
			"account token"},
		{"custom resources keep their author's order", Options{}, []string{"Zone.x z", "Alias.x a", "Zone.x y"}, "z a y"},
		{"ties keep their order", Options{}, []string{"Secret c", "Secret a", "Secret b"}, "c a b"},

		{"removal takes custom resources, last first, before their operator and CRD", remove,
			[]string{"Namespace ns", crdKind + " Zone.x", deployment + " operator", "Zone.x z", "Alias.x a"},
			"a z operator Zone.x ns"},
		{"removal clears webhooks out of the way", remove, []string{"Zone.x z", webhook + " hook"}, "hook z"},
		{"removal keeps other ties", remove, []string{"Secret c", "Secret a", "Secret b"}, "c a b"},
		{"removal undoes waves and dependencies", remove,
			[]string{"Secret late wave=1", "Secret a on=/Pod/b", "Pod b"}, "late a b"},

		{"waves are numbers, and outrank kinds", Options{},
			[]string{"Secret ten wave=10", "Secret two wave=2", "Secret none", "Pod early wave=-1"}, "early none two ten"},
		{"a Namespace and a CRD join their first user's wave", Options{},
			[]string{"Secret s", "Namespace ns wave=5", crdKind + " Zone.x wave=5", "Zone.x ns/z wave=-1", "Pod first wave=-2"},
			"first ns Zone.x z s"},
		{"a dependant waits just long enough", Options{},
			[]string{"Secret a on=apps/namespaces/ns/Deployment/db", deployment + " ns/db", deployment + " other/db2"},
			"db a db2"},
		{"depends-on outranks waves", Options{}, []string{"Pod a wave=-1 on=/Pod/b,/Pod/c", "Pod c wave=3", "Pod b"},
			"b c a"},
		{"a waiting Namespace holds back what is in it", Options{},
			[]string{"Namespace ns on=/Pod/gate", "Secret ns/s", "Pod gate"}, "gate ns s"},
		{"a target's namespace may be left to kubectl", Options{}, []string{"Secret a on=/namespaces/ns/Pod/b", "Pod b"},
			"b a"},
		{"a Namespace is not in itself", Options{}, []string{"Namespace ns/ns"}, "ns"},

		{"Helm reads no group and no annotation", Options{Style: Helm},
			[]string{"Zone.x z", "Alias.x a", webhook + " hook", "Namespace.x ns wave=9"}, "ns hook a z"},
		{"Helm removes Services before workloads, and other kinds last", Options{Style: Helm, Delete: true},
			[]string{"Zone.x z", "Alias.x a", "Namespace ns", "CronJob.batch job", "Service svc", "IngressClass.x class"},
			"class svc job ns a z"},
		{"kustomize's removal is its reverse", Options{Style: Kustomize, Delete: true},
			[]string{"Namespace ns", "Secret a", "Secret b"}, "b a ns"},
	} {
		t.Run(test.name, func(t *testing.T) {
			plan, err := Sort(objectsOf(test.in...), test.opts)
			if err != nil || plan.names() != test.want || len(plan.Warnings) > 0 {
				t.Errorf("got %q, want %q; error %v; warnings %q", plan.names(), test.want, err, plan.Warnings)
			}
		})
	}
}

func TestSortRefuses(t *testing.T) {
	const loop = "these objects need each other, so none can go first:\n"
	for want, in := range map[string][]string{
		loop + "in.yaml:1: Pod/a depends on Pod/a": {"Pod a on=/Pod/a"},
		loop + "in.yaml:2: Pod/a depends on Pod/b\nin.yaml:3: Pod/b depends on Pod/a": {
			"Secret bystander on=/Pod/a", "Pod a on=/Pod/b", "Pod b on=/Pod/a"},
		loop + "in.yaml:1: Namespace/ns depends on ns/Pod/a\nin.yaml:2: ns/Pod/a is in Namespace/ns": {
			"Namespace ns on=/namespaces/ns/Pod/a", "Pod ns/a"},
		`in.yaml:1: Pod/a: argocd.argoproj.io/sync-wave is "1.5", not a whole number`: {"Pod a wave=1.5"},
		`in.yaml:1: Pod/a: config.kubernetes.io/depends-on: "Pod/b" is neither`:       {"Pod a on=Pod/b"},
	} {
		if _, err := Sort(objectsOf(in...), Options{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestSortWarnsAndKeepsEverything(t *testing.T) {
	plan, err := Sort(objectsOf("Pod a on=/namespaces/x/Secret/s", "Secret y/s", "Secret y/s"), Options{})
	want := []string{
		"in.yaml:3: y/Secret/s is also defined at in.yaml:2",
		"in.yaml:1: Pod/a depends on x/Secret/s, which is not in the input",
	}
	var got []string
	for _, warning := range plan.Warnings {
		got = append(got, warning.Error())
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil || plan.names() != "s s a" {
		t.Error(diff, err, plan.names())
	}
}

func TestReasons(t *testing.T) {
	plan, err := Sort(objectsOf("Secret s on=/Pod/p", "Pod p", "Zone.x z wave=-1", crdKind+" Zone.x"), Options{})
	var got []string
	for _, step := range plan.Steps {
		got = append(got, fmt.Sprint(step.Object.GetName(), ": ", step.Reason))
	}
	want := []string{
		"Zone.x: wave -1, with Zone/z; defines a kind",
		"z: wave -1; is defined by CustomResourceDefinition/Zone.x",
		"p: a workload",
		"s: depends on Pod/p",
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
