package kinds

import (
	"slices"
	"testing"

	"kmt/internal/manifest"
)

func TestReferences(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind, fields string
		want                     []string
	}{
		{"argoproj.io/v1alpha1", "Rollout", `spec: {
			template: {spec: {containers: [{envFrom: [{configMapRef: {name: a}}]}]}},
			strategy: {canary: {stableService: b,
				analysis: {templates: [{templateName: c}, {templateName: d, clusterScope: true}]}}}}`,
			[]string{"ns/ConfigMap/a", "ns/Service/b", "ns/AnalysisTemplate/c", "ClusterAnalysisTemplate/d"}},
		{"gateway.networking.k8s.io/v1", "HTTPRoute", `spec: {rules: [{backendRefs: [
			{name: a}, {name: b, namespace: other}, {name: c, kind: ServiceImport},
			{name: d, kind: Service, group: serving.knative.dev}]}]}`,
			[]string{"ns/Service/a", "other/Service/b"}},
		{"helm.toolkit.fluxcd.io/v2", "HelmRelease",
			`spec: {valuesFrom: [{kind: Secret, name: a}, {kind: ConfigMap, name: a}]}`,
			[]string{"ns/Secret/a", "ns/ConfigMap/a"}},
		{"monitoring.coreos.com/v1", "Prometheus", `spec: {volumes: [{secret: {secretName: a}}], secrets: [b]}`,
			[]string{"ns/Secret/a"}},
		{"apps.kruise.io/v1beta1", "SidecarSet", `spec: {volumes: [{secret: {secretName: a}}]}`, nil},
		{"rbac.authorization.k8s.io/v1", "RoleBinding", `roleRef: {kind: ClusterRole, name: a}`, []string{"ClusterRole/a"}},
	} {
		text := "{apiVersion: " + test.apiVersion + ", kind: " + test.kind + ", metadata: {name: x, namespace: ns}, " +
			test.fields + "}"
		docs, err := manifest.Parse(test.kind, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, ref := range References(docs[0].Object) {
			got = append(got, ref.Target.Qualified())
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.kind, got, test.want)
		}
	}
}
