package predict

import (
	"fmt"
	"strings"
	"testing"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// object reads the entries of a flow mapping. No text gives nil.
func object(t *testing.T, entries string) *manifest.Object {
	t.Helper()
	if entries == "" {
		return nil
	}
	data, err := manifest.Whole("test", []byte("{"+entries+"}")).Decode()
	if err != nil {
		t.Fatal(err)
	}
	return manifest.New(data.(manifest.Fields))
}

func TestDetectMethod(t *testing.T) {
	const (
		desired     = "spec: {replicas: 1, paused: false, selector: {}, template: {}}"
		spec        = "f:spec: {f:replicas: {}, f:paused: {}, f:selector: {}, f:template: {}}"
		replicas    = "f:spec: {f:replicas: {}}"
		lastApplied = "f:metadata: {f:annotations: {f:" + manifest.LastApplied + ": {}}}, " + spec
	)
	entry := func(operation, manager string, day int, fields string) string {
		return fmt.Sprintf("{operation: %s, manager: %s, time: '2025-01-%02dT00:00:00Z', fieldsV1: {%s}},",
			operation, manager, day, fields)
	}
	through := func(subresource, entry string) string {
		return strings.Replace(entry, "{", "{subresource: "+subresource+", ", 1)
	}
	apply := func(manager string, day int, fields string) string { return entry("Apply", manager, day, fields) }
	created, applied := entry("Update", "kubectl-create", 1, spec), entry("Update", kubectlClientSide, 2, lastApplied)
	none, client := diff.Method{}, diff.Method{Manager: "kubectl-client-side-apply"}
	server := func(manager string) diff.Method { return diff.Method{ServerSide: true, Manager: manager} }
	flux := diff.Method{ServerSide: true, Manager: "kustomize-controller", Force: true, Tool: diff.Flux}
	argo := diff.Method{ServerSide: true, Manager: "argocd-controller", Force: true, Tool: diff.ArgoCD}
	byFlux, byArgo := apply(flux.Manager, 1, spec), apply(argo.Manager, 2, spec)
	for name, test := range map[string]struct {
		entries   string
		annotated bool
		desired   string
		want      diff.Method
	}{
		"never applied":         {created, false, desired, none},
		"no managedFields":      {"", false, desired, none},
		"only the annotation":   {"", true, desired, client},
		"client-side":           {applied, true, desired, client},
		"client-side, own name": {entry("Update", "ci", 1, lastApplied), true, desired, diff.Method{Manager: "ci"}},
		"create --save-config":  {entry("Update", "kubectl-create", 1, lastApplied), true, desired, client},
		"server-side":           {apply("kubectl", 1, spec), false, desired, server("kubectl")},
		"server-side, own name": {apply("ci", 1, spec), false, desired, server("ci")},
		"moved to server-side":  {applied + apply("kubectl", 3, spec), true, desired, server("kubectl")},
		"moved to client-side":  {apply("kubectl", 1, spec) + applied, true, desired, client},
		"the later of two":      {apply("new", 2, spec) + apply("old", 1, spec), false, desired, server("new")},
		"Flux":                  {byFlux, false, desired, flux},
		"Flux, then kubectl":    {apply("kubectl", 2, spec) + byFlux, false, desired, flux},
		"Flux, then Argo CD":    {byArgo + byFlux, false, desired, argo},
		"Argo CD, then Flux":    {byArgo + apply(flux.Manager, 3, spec), false, desired, flux},
		"one field by Flux":     {byArgo + apply(flux.Manager, 3, replicas), false, desired, argo},
		"Argo CD, server-side":  {byArgo, false, desired, argo},
		"Argo CD, client-side": {entry("Update", argo.Manager, 1, lastApplied), true, desired,
			diff.Method{Manager: argo.Manager, Tool: diff.ArgoCD}},
		"Argo CD, replace": {entry("Update", argo.Manager, 1, spec), false, desired,
			diff.Method{Manager: argo.Manager, Tool: diff.ArgoCD, Replace: true}},
		"a status by Argo CD":          {created + entry("Update", argo.Manager, 2, "f:status: {}"), false, desired, none},
		"one field beside client-side": {applied + apply("scaler", 3, replicas), true, desired, client},
		"one field beside server-side": {apply("ci", 1, spec) + apply("scaler", 3, replicas), false, desired, server("ci")},
		"one field, never applied":     {created + apply("scaler", 3, replicas), false, desired, none},
		"one field by kubectl":         {created + apply("kubectl", 3, replicas), false, desired, server("kubectl")},
		"status":                       {through("status", apply("operator", 3, "f:status: {}")), false, "", none},
		"scale":                        {applied + through("scale", apply("kubectl", 3, replicas)), true, desired, client},
		"no manifest, largest applier": {apply("ci", 1, spec) + apply("scaler", 3, replicas), false, "", server("ci")},
		"no manifest, small applier":   {created + apply("scaler", 3, replicas), false, "", none},
	} {
		metadata := "managedFields: [" + test.entries + "]"
		if test.annotated {
			metadata += ", annotations: {" + manifest.LastApplied + ": '{}'}"
		}
		if got, _ := detect(object(t, "metadata: {"+metadata+"}"), object(t, test.desired)); got.method != test.want {
			t.Errorf("%s: got %#v, want %#v", name, got.method, test.want)
		}
	}
	if got, _ := detect(nil, object(t, desired)); got.method != none {
		t.Errorf("no live object: got %#v", got.method)
	}
}

func TestFlagsOverrideTheDetectedMethod(t *testing.T) {
	client := diff.Method{Manager: "kubectl-client-side-apply"}
	server := diff.Method{ServerSide: true, Manager: "kubectl"}
	flux := diff.Method{ServerSide: true, Manager: "kustomize-controller", Force: true, Tool: diff.Flux}
	for name, test := range map[string]struct {
		flags          MethodFlags
		detected, want diff.Method
	}{
		"no flags":             {MethodFlags{}, flux, flux},
		"server-side":          {MethodFlags{ServerSide: new(true)}, client, server},
		"server-side for Flux": {MethodFlags{ServerSide: new(true)}, flux, server},
		"client-side":          {MethodFlags{ServerSide: new(false)}, flux, client},
		"the detected manager": {MethodFlags{Manager: flux.Manager}, flux, flux},
		"another manager":      {MethodFlags{Manager: "ci"}, flux, diff.Method{Manager: "ci"}},
		"force, client-side":   {MethodFlags{Force: true}, client, client},
		"force, server-side": {MethodFlags{Force: true}, server,
			diff.Method{ServerSide: true, Manager: "kubectl", Force: true}},
		"all three": {MethodFlags{ServerSide: new(true), Manager: "ci", Force: true}, client,
			diff.Method{ServerSide: true, Manager: "ci", Force: true}},
	} {
		if got := test.flags.override(test.detected); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
