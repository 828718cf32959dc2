package check

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"kmt/internal/manifest"
)

func TestWhichKindsAFieldSeemsToName(t *testing.T) {
	var present []schema.GroupKind
	for _, kind := range []string{
		"Secret", "ConfigMap", "Service", "PersistentVolumeClaim", "Role.rbac.authorization.k8s.io", "Deployment.apps",
		"Task.ci.example", "StepTemplate.ci.example", "RetryPolicy.jobs.ci.example", "Cluster.db.other",
	} {
		present = append(present, schema.ParseGroupKind(kind))
	}
	for spec, want := range map[string][]string{
		"{taskRef: {name: x}}":                       {"Task"},
		"{policyRef: {name: x, params: [a]}}":        {"RetryPolicy"},
		"{retryPolicies: [x]}":                       {"RetryPolicy"},
		"{clusterRef: x}":                            {"Cluster"},
		"{existingClaim: x}":                         {"PersistentVolumeClaim"},
		"{tls: {credentialName: x}}":                 {"Secret"},
		"{services: [{name: x, port: 80}]}":          {"Service"},
		"{target: {kind: Deployment, name: x}}":      {"Deployment"},
		"{mount: {type: configMap, name: x}}":        {"ConfigMap"},
		"{login: {name: x, key: k}}":                 {"Secret", "ConfigMap"},
		"{sourceRef: {name: x}}":                     {"Secret", "ConfigMap", "Task", "StepTemplate", "RetryPolicy"},
		"{env: [{name: RULES_CONFIGMAP, value: x}]}": {"ConfigMap"},
		"{args: [--secret-name, x]}":                 {"Secret"},
		"{labels: {ci.example/task: x}}":             {"Task"},

		"{tasks: [{name: x, taskRef: {name: z}}]}":                 nil,
		"{containers: [{name: x}]}":                                nil,
		"{template: x}":                                            nil,
		"{cluster: x}":                                             nil,
		"{vault: {role: x}}":                                       nil,
		"{labels: {service: x}}":                                   nil,
		"{env: [{name: SERVICE_NAME, value: x}]}":                  nil,
		"{secret: {create: true, name: x}}":                        nil,
		"{target: {kind: Task, apiGroup: other.example, name: x}}": nil,
	} {
		var root manifest.Fields
		if err := yaml.Unmarshal([]byte("spec: "+spec), &root); err != nil {
			t.Fatal(err)
		}
		var got []string
		manifest.Walk(root, nil, func(at manifest.Path, value any) bool {
			if value != "x" {
				return true
			}
			fits := newSite(schema.GroupKind{Group: "ci.example", Kind: "Run"}, root, at, "x").kindsNamed(present, false)
			for _, kind := range present {
				if fits != nil && fits(kind) {
					got = append(got, kind.Kind)
				}
			}
			return true
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s names %v, want %v", spec, got, want)
		}
	}
}

func TestAddressesIn(t *testing.T) {
	for text, want := range map[string][]address{
		"db":                               {{name: "db", isAlone: true}},
		"--store=db:5432":                  {{name: "db", port: 5432, isAlone: true}},
		"url=jdbc:mysql://db.prod:3306/db": {{name: "db", namespace: "prod", scheme: "mysql", port: 3306}},
		"db-0.db.prod.svc.cluster.local":   {{name: "db", namespace: "prod", isFull: true, isAlone: true}},
		"a: db.x.svc\n# db.y.svc\n":        {{name: "db", namespace: "x", isFull: true}},
		"registry.example/db:5432":         nil,
		"db.example.com my-db DB_db":       nil,
	} {
		if got := addressesIn(text, func(name string) bool { return name == "db" }); !slices.Equal(got, want) {
			t.Errorf("%q has %+v, want %+v", text, got, want)
		}
	}
}
