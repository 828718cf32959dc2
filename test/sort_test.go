package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kmt/internal/manifest"
	"kmt/internal/testenv"
)

// everyOrderedKind holds each kind that Helm or kustomize ranks, and some that neither does.
const everyOrderedKind = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy
	PodDisruptionBudget ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim
	CustomResourceDefinition ClusterRole ClusterRoleBinding Role RoleBinding Endpoints Service DaemonSet Pod
	ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass
	Ingress APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration RuntimeClass Zone Alias`

func TestSortGivesOtherToolsExactOrders(t *testing.T) {
	var docs []string
	for kind := range strings.FieldsSeq(everyOrderedKind) {
		for _, apiVersion := range []string{"v1", "b.example.com/v1", "a.example.com/v2", "a.example.com/v1"} {
			for i, namespace := range []string{"", "a", "a-b"} {
				docs = append(docs, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: o%d, namespace: %q}\n", apiVersion,
					kind, i, namespace))
			}
		}
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(docs), func(i, j int) { docs[i], docs[j] = docs[j], docs[i] })
	dir, shuffled := t.TempDir(), strings.Join(docs, "---\n")
	if err := os.Mkdir(filepath.Join(dir, "templates"), 0o777); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"templates/all.yaml": shuffled,
		"Chart.yaml":         "{apiVersion: v2, name: all, version: 1.0.0}",
		"kustomization.yaml": "resources: [templates/all.yaml]",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	identities := func(t *testing.T, result outcome) (ids []string) {
		parsed, err := manifest.Parse("output", []byte(result.stdout))
		if err != nil || result.code != 0 || len(manifest.Objects(parsed)) != len(docs) {
			t.Fatalf("exit code %d, %d documents, %v\n%s", result.code, len(parsed), err, result.stderr)
		}
		for _, object := range manifest.Objects(parsed) {
			ids = append(ids, object.GetAPIVersion()+" "+object.ID().Qualified())
		}
		return ids
	}
	for style, peer := range map[string]struct{ tool, verb string }{
		"helm": {"helm4", "template"}, "kustomize": {"kustomize", "build"},
	} {
		t.Run(style, func(t *testing.T) {
			want := identities(t, run(t, "", testenv.Tool(t, peer.tool), peer.verb, dir))
			if diff := cmp.Diff(want, identities(t, run(t, shuffled, kmtPath, "sort", "--order", style))); diff != "" {
				t.Error(diff)
			}
		})
	}
}
