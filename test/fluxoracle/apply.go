package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The commands, which stand in for kustomize-controller's loop around its libraries:
//
//	apply [-as USER] [-each] FILE   apply manifests as a Kustomization "app" that the cluster does not have
//	sync ROOT NAME                  reconcile the cluster's Kustomization of that name, with a directory as its source
//
// Both work in the kubeconfig's namespace. With -each, an object that fails does not stop the others.

const (
	group      = "kustomize.toolkit.fluxcd.io"
	controller = "kustomize-controller"
)

// Flux's CRDs come with no library, so this takes any field.
const kustomizationCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kustomizations.kustomize.toolkit.fluxcd.io}
spec:
  group: kustomize.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: Kustomization, plural: kustomizations}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// A spec is what applying needs of a Kustomization.
type spec struct {
	Force  bool `json:"force"`
	Prune  bool `json:"prune"`
	Ignore []struct {
		Paths  []string `json:"paths"`
		Target *struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"target"`
	} `json:"ignore"`
}

type applier struct {
	*ssa.ResourceManager
	namespace string
}

func connect(user string) (applier, error) {
	overrides := &clientcmd.ConfigOverrides{}
	overrides.AuthInfo.Impersonate = user
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: os.Getenv("KUBECONFIG")}, overrides)
	config, err1 := loader.ClientConfig()
	namespace, _, err2 := loader.Namespace()
	if err := errors.Join(err1, err2); err != nil {
		return applier{}, err
	}
	config.QPS = -1
	c, err := client.New(config, client.Options{})
	if err != nil {
		return applier{}, err
	}
	poller := polling.NewStatusPoller(c, c.RESTMapper(), polling.Options{})
	return applier{ssa.NewResourceManager(c, poller, ssa.Owner{Field: controller, Group: group}), namespace}, nil
}

func runCommand(ctx context.Context, command string, args []string) error {
	flags := flag.NewFlagSet(command, flag.ExitOnError)
	user, each := flags.String("as", "", ""), flags.Bool("each", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	admin, err1 := connect("")
	a, err2 := connect(*user)
	crd, err3 := utils.ReadObjects(strings.NewReader(kustomizationCRD))
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	if _, err := admin.ApplyAllStaged(ctx, crd, options(spec{})); err != nil {
		return err
	}
	if command == "sync" {
		return a.sync(ctx, flags.Arg(0), flags.Arg(1))
	}
	text, err := os.ReadFile(flags.Arg(0))
	if err != nil {
		return err
	}
	objects, err := utils.ReadObjects(strings.NewReader(string(text)))
	if err != nil {
		return err
	}
	a.SetOwnerLabels(objects, "app", a.namespace)
	if !*each {
		return a.apply(ctx, objects, spec{})
	}
	for one := range slices.Chunk(objects, 1) {
		// The controller tries again too. A forced replace fails once if there are kubectl's fields to take over.
		if a.apply(ctx, one, spec{}) != nil {
			err = errors.Join(err, a.apply(ctx, one, spec{}))
		}
	}
	return err
}

// apply puts an object that names no namespace in the kubeconfig's, as targetNamespace would.
func (a applier) apply(ctx context.Context, objects []*unstructured.Unstructured, s spec) error {
	for _, o := range objects {
		if is, _ := a.Client().IsObjectNamespaced(o); is && o.GetNamespace() == "" { // the apply reports an unknown kind
			o.SetNamespace(a.namespace)
		}
	}
	if err := normalize.UnstructuredList(objects); err != nil {
		return err
	}
	changes, err := a.ApplyAllStaged(ctx, objects, options(s))
	if err == nil {
		fmt.Println(changes)
	}
	return err
}

func exclusions() map[string]string {
	return map[string]string{group + "/reconcile": "disabled", group + "/ssa": "Ignore"}
}

// options are those of the controller.
func options(s spec) ssa.ApplyOptions {
	o := ssa.DefaultApplyOptions()
	o.WaitInterval, o.Force, o.ExclusionSelector = 20*time.Millisecond, s.Force, exclusions()
	o.IfNotPresentSelector = map[string]string{group + "/ssa": "IfNotPresent"}
	o.ForceSelector = map[string]string{group + "/force": "enabled"}
	o.Cleanup = ssa.ApplyCleanupOptions{
		Annotations:   []string{corev1.LastAppliedConfigAnnotation, group + "/checksum", "fluxcd.io/sync-checksum"},
		Labels:        []string{"fluxcd.io/sync-gc-mark"},
		Exclusions:    map[string]string{group + "/ssa": "merge"},
		FieldManagers: []ssa.FieldManager{{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply}},
	}
	for _, name := range []string{"kubectl", "before-first-apply", controller} {
		o.Cleanup.FieldManagers = append(o.Cleanup.FieldManagers,
			ssa.FieldManager{Name: name, OperationType: metav1.ManagedFieldsOperationUpdate})
	}
	for _, rule := range s.Ignore {
		ignore := jsondiff.IgnoreRule{Paths: rule.Paths}
		if rule.Target != nil {
			ignore.Selector = &jsondiff.Selector{Kind: rule.Target.Kind, Name: rule.Target.Name}
		}
		o.DriftIgnoreRules = append(o.DriftIgnoreRules, ignore)
	}
	return o
}

func (a applier) sync(ctx context.Context, root, name string) error {
	var ks unstructured.Unstructured
	ks.SetAPIVersion(group + "/v1")
	ks.SetKind("Kustomization")
	if err := a.Client().Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: name}, &ks); err != nil {
		return err
	}
	var s spec
	fields, _, _ := unstructured.NestedMap(ks.Object, "spec")
	artifact, err := os.MkdirTemp("", "artifact")
	if err != nil {
		return err
	}
	defer os.RemoveAll(artifact)
	err = errors.Join(runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &s),
		os.CopyFS(artifact, os.DirFS(root)))
	if err != nil {
		return err
	}
	objects, err := render(artifact, ks, a.Client())
	if err != nil {
		return err
	}
	if err := a.apply(ctx, objects, s); err != nil {
		return err
	}
	entries, isKept := []any{}, map[string]bool{}
	for _, o := range objects {
		id := object.UnstructuredToObjMetadata(o).String()
		entries, isKept[id] = append(entries, map[string]any{"id": id, "v": o.GroupVersionKind().Version}), true
	}
	if s.Prune {
		err = a.prune(ctx, &ks, isKept)
	}
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, LastTransitionTime: metav1.Now()}
	ks.Object["status"] = map[string]any{"inventory": map[string]any{"entries": entries}, "conditions": []any{ready}}
	ks.SetResourceVersion("")
	patch, marshalErr := ks.MarshalJSON()
	return errors.Join(err, marshalErr, a.Client().Status().Patch(ctx, &ks,
		client.RawPatch("application/merge-patch+json", patch)))
}

func (a applier) prune(ctx context.Context, ks *unstructured.Unstructured, isKept map[string]bool) error {
	var stale []*unstructured.Unstructured
	entries, _, _ := unstructured.NestedSlice(ks.Object, "status", "inventory", "entries")
	for _, entry := range entries {
		fields := entry.(map[string]any)
		id, err := object.ParseObjMetadata(fields["id"].(string))
		if err != nil {
			return err
		}
		if !isKept[id.String()] {
			o := &unstructured.Unstructured{}
			o.SetGroupVersionKind(id.GroupKind.WithVersion(fields["v"].(string)))
			o.SetNamespace(id.Namespace)
			o.SetName(id.Name)
			stale = append(stale, o)
		}
	}
	spared := exclusions()
	spared[group+"/prune"] = "disabled"
	changes, err := a.DeleteAll(ctx, stale, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground, Exclusions: spared,
		Inclusions: a.GetOwnerLabels(ks.GetName(), ks.GetNamespace()),
	})
	fmt.Println(changes)
	return err
}
