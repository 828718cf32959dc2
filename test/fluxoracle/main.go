// Command fluxoracle renders Flux Kustomizations with Flux's own library, in the steps that kustomize-controller takes,
// and merges the values of HelmReleases.
// It is a module of its own, so that kmt does not depend on what that library needs.
//
// It reads a list of jobs as JSON from standard input, and writes a list of results. It edits the files of each job.
// With arguments, it applies to the cluster in $KUBECONFIG: see apply.go.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/ssa/utils"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type job struct {
	// Root is the directory of the source.
	Root          string
	Kustomization unstructured.Unstructured
	// HelmRelease, if set, takes the place of both.
	HelmRelease *helmRelease
	Cluster     cluster
}

type result struct {
	Objects       []*unstructured.Unstructured
	Values, Error string
}

func main() {
	if len(os.Args) > 1 {
		if err := runCommand(context.Background(), os.Args[1], os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var jobs []job
	if err := json.NewDecoder(os.Stdin).Decode(&jobs); err != nil {
		log.Fatal(err)
	}
	results := make([]result, len(jobs))
	for i, j := range jobs {
		var err error
		if j.HelmRelease != nil {
			results[i].Values, err = mergeValues(j)
		} else {
			results[i].Objects, err = render(j.Root, j.Kustomization, reader{cluster: j.Cluster})
		}
		if err != nil {
			results[i].Error = err.Error()
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(results); err != nil {
		log.Fatal(err)
	}
}

func render(
	root string, ks unstructured.Unstructured, c client.Client,
) (objects []*unstructured.Unstructured, _ error) {
	text := func(keys ...string) string {
		value, _, _ := unstructured.NestedString(ks.Object, keys...)
		return value
	}
	common := func(key string) map[string]string {
		pairs, _, _ := unstructured.NestedStringMap(ks.Object, "spec", "commonMetadata", key)
		return pairs
	}
	dir := filepath.Join(root, text("spec", "path"))
	if _, err := kustomize.NewGenerator(root, ks).WriteFile(dir); err != nil {
		return nil, err
	}
	built, err := kustomize.SecureBuild(root, dir, false)
	if err != nil {
		return nil, err
	}
	_, substitutes, _ := unstructured.NestedMap(ks.Object, "spec", "postBuild")
	always := kustomize.SubstituteWithAlways(text("spec", "postBuild", "substituteStrategy") == "Always")
	for _, resource := range built.Resources() {
		if substitutes {
			_, err = kustomize.SubstituteVariables(context.Background(), c, ks, resource,
				kustomize.SubstituteWithStrict(true), always)
		}
		if err != nil {
			return nil, err
		}
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		o := &unstructured.Unstructured{}
		if err := o.UnmarshalJSON(data); err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	utils.SetCommonMetadata(objects, map[string]string{
		"kustomize.toolkit.fluxcd.io/name": ks.GetName(), "kustomize.toolkit.fluxcd.io/namespace": ks.GetNamespace(),
	}, nil)
	utils.SetCommonMetadata(objects, common("labels"), common("annotations"))
	return objects, nil
}

// A cluster has the ConfigMaps and Secrets that substituteFrom or valuesFrom may name. No two have the same name.
type cluster []unstructured.Unstructured

// A reader answers the one call that the library makes.
type reader struct {
	client.Client
	cluster cluster
}

func (r reader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	for _, o := range r.cluster {
		if o.GetName() == key.Name && o.GetNamespace() == key.Namespace {
			return runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, into)
		}
	}
	return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
}
