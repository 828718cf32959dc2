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
		{"ray.io/v1", "RayCluster", `spec: {authOptions: {secretName: a},
			headGroupSpec: {template: {spec: {containers: [{image: ray}], priorityClassName: b}}}}`,
			[]string{"PriorityClass/b", "ns/Secret/a"}},
		{"apps.kruise.io/v1beta1", "SidecarSet", `spec: {volumes: [{secret: {secretName: a}}]}`, nil},
		{"cert-manager.io/v1", "ClusterIssuer", `spec: {vault: {auth: {tokenSecretRef: {name: a}}}}`, nil},
		{"shop.example/v1", "Till", `status: {secretRef: {name: none}}, spec: {
			a: {env: [{valueFrom: {secretKeyRef: {name: a, key: k}}}, {valueFrom: {configMapKeyRef: {name: b}}}]},
			b: {tokenSecretRef: {name: c, namespace: other}, secretRef: d, configMapRef: {name: e}},
			c: [{configMap: {name: f}}, {secret: {secretName: g}}, {projected: {sources: [{secret: {name: h}}]}}],
			d: {imagePullSecrets: [i, {name: j}], serviceAccountName: k, claimName: l, namespace: none},
			e: {secretName: out, secretKeyRef: key, secret: {name: vault}, nonsecretRef: {name: m},
				secretRef: {kind: Vault, name: o}}}`,
			[]string{
				"ns/Secret/a", "ns/ConfigMap/b", "ns/ConfigMap/e", "ns/Secret/d", "other/Secret/c", "ns/ConfigMap/f",
				"ns/Secret/g", "ns/Secret/h", "ns/PersistentVolumeClaim/l", "ns/Secret/i", "ns/Secret/j",
				"ns/ServiceAccount/k",
			}},
		{"rbac.authorization.k8s.io/v1", "RoleBinding", `roleRef: {kind: ClusterRole, name: a}`, []string{"ClusterRole/a"}},
	} {
		text := "{apiVersion: " + test.apiVersion + ", kind: " + test.kind + ", metadata: {name: x, namespace: ns}, " +
			test.fields + "}"
		docs, err := manifest.Parse(test.kind, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, ref := range Table(nil).References(docs[0].Object) {
			got = append(got, ref.Target.Qualified())
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.kind, got, test.want)
		}
	}
}
