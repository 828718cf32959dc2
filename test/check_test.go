package test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"kmt/internal/check"
	"kmt/internal/testenv"
)

// A checkResult is the part of kmt check's JSON that tests look at.
type checkResult struct {
	Findings []struct {
		Rule, Severity, File, Field, Message string
		Line                                 int
	}
	Failures, NotChecked []any
}

// checkJSON runs kmt check, and holds what it prints to the published schema.
func checkJSON(t *testing.T, stdin string, args ...string) (result checkResult) {
	t.Helper()
	out := run(t, stdin, kmtPath, append([]string{"check", "-o", "json"}, args...)...)
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(), "schemas", "check.schema.json"))
	must(t, err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(out.stdout))
	if err != nil {
		t.Fatalf("%v\n%s", err, out.stderr)
	}
	must(t, schema.Validate(document))
	must(t, json.Unmarshal([]byte(out.stdout), &result))
	return result
}

func TestEveryRuleHasAnExample(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "check*.md"))
	must(t, err)
	var manual []byte
	for _, page := range pages {
		text, err := os.ReadFile(page)
		must(t, err)
		manual = append(manual, text...)
	}
	for _, rule := range check.Rules() {
		if !strings.Contains(string(manual), fmt.Sprintf(" [%s]\n", rule)) {
			t.Errorf("the manual shows no finding of %s", rule)
		}
	}
}

// Each of these errors has been traced through its sources to the built output, and is real.
func TestCheckOnCorpus(t *testing.T) {
	report := checkJSON(t, "", testenv.CorpusBuilds(t)...)
	if len(report.Failures) > 0 {
		t.Error(report.Failures)
	}
	var got []string
	for _, f := range report.Findings {
		if _, file, _ := strings.Cut(f.File, "corpus/"); f.Severity == "error" {
			got = append(got, fmt.Sprintf("%s:%d %s", file, f.Line, f.Rule))
		}
	}
	const (
		controller = "argo-cd/manifests/base/application-controller-deployment/"
		broker     = "gitops-catalog/amq-broker-operator/instance/components/clustering/cross-ocp-cluster/"
	)
	want := []string{
		controller + "argocd-application-controller-statefulset.yaml:10 missing-field",
		controller + "argocd-application-controller-statefulset.yaml:5 missing-field",
		"gitops-catalog/1password-connect/connect/base/deployment.yaml:27 unknown-field",
		"gitops-catalog/1password-connect/operator/base/scc.yaml:5 unknown-field",
		"gitops-catalog/1password-connect/operator/base/scc.yaml:6 unknown-field",
		broker + "broker-cluster-configs-bp.yaml:28 invalid-value",
		broker + "broker-connector-configs-bp.yaml:7 invalid-value",
		"gitops-catalog/apicast/overlays/prod/kustomization.yaml:14 patch-no-match",
		"gitops-catalog/apicast/overlays/prod/kustomization.yaml:20 patch-no-match",
		"gitops-catalog/apicast/overlays/prod/kustomization.yaml:26 patch-no-match",
		"gitops-catalog/apicast/overlays/stage/kustomization.yaml:14 patch-no-match",
		"gitops-catalog/apicast/overlays/stage/kustomization.yaml:20 patch-no-match",
		"gitops-catalog/apicast/overlays/stage/kustomization.yaml:26 patch-no-match",
		"gitops-catalog/cost-management-operator/overlays/example/kustomization.yaml:9 patch-no-match",
		"gitops-catalog/jaeger-operator/overlays/stable/kustomization.yaml:9 patch-no-match",
		"gitops-catalog/jaeger-operator/overlays/tech-preview/kustomization.yaml:9 patch-no-match",
		"gitops-catalog/openshift-container-storage-noobaa/overlays/default/kustomization.yaml:11 patch-no-match",
		"gitops-catalog/openshift-image-registry/base/image-registry-pvc.yaml:11 invalid-value",
		"gitops-catalog/openshift-image-registry/base/image-registry-pvc.yaml:8 invalid-value",
		"gitops-catalog/prometheus-operator/instance/base/prometheus-proxy-rbac.yaml:29 missing-field",
		"kubeflow-v1.10.2/common/istio/istio-install/base/kustomization.yaml:22 image-no-match",
		"kubeflow-v1.10.2/common/user-namespace/base/kustomization.yaml:22 replacement-no-match",
		"kubeflow-v1.10.2/common/user-namespace/base/kustomization.yaml:35 replacement-no-match",
		"kubeflow-v1.10.2/common/user-namespace/base/profile-instance.yaml:4 invalid-value",
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
}
