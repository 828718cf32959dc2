// Package api has the fields of Argo CD's Application and ApplicationSet, as of release 3.5. Argo CD's own module
// cannot be imported. What is omitted when empty follows its API, so that a generated Application is the same.
package api

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"
)

// The names that Argo CD gives things.
const (
	APIVersion = "argoproj.io/v1alpha1"
	// Finalizer makes the deletion of an Application delete its objects. It may end in a propagation policy.
	Finalizer = "resources-finalizer.argocd.argoproj.io"
	// SecretType is the label by which Argo CD finds its Secrets.
	SecretType = "argocd.argoproj.io/secret-type"
	// TrackingID is the annotation by which Argo CD knows an app's objects.
	TrackingID = "argocd.argoproj.io/tracking-id"
	// LocalName and LocalServer stand for the cluster that Argo CD runs in.
	LocalName   = "in-cluster"
	LocalServer = "https://kubernetes.default.svc"
)

// The kinds.
var (
	ApplicationKind = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	SetKind         = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
)

// Opaque is a mapping that kmt does not look into.
type Opaque = map[string]any

// An Application deploys some sources to one cluster.
type Application struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Operation         Opaque `json:"operation,omitempty"`
	Status            Opaque `json:"status,omitempty"`
}

// A Spec is that of an Application.
type Spec struct {
	Project              string       `json:"project"`
	Source               *Source      `json:"source,omitempty"`
	Sources              []Source     `json:"sources,omitempty"`
	SourceHydrator       *Hydrator    `json:"sourceHydrator,omitempty"`
	Destination          Destination  `json:"destination"`
	SyncPolicy           *SyncPolicy  `json:"syncPolicy,omitempty"`
	IgnoreDifferences    []Difference `json:"ignoreDifferences,omitempty"`
	Info                 []pair       `json:"info,omitempty"`
	RevisionHistoryLimit *int64       `json:"revisionHistoryLimit,omitempty"`
}

type pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Destination names a cluster by its server or by its name.
type Destination struct {
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// A Source is a directory of a repository, a chart, or a repository that others refer to.
type Source struct {
	Name           string     `json:"name,omitempty"`
	RepoURL        string     `json:"repoURL"`
	TargetRevision string     `json:"targetRevision,omitempty"`
	TagPrefix      string     `json:"tagPrefix,omitempty"`
	Path           string     `json:"path,omitempty"`
	Chart          string     `json:"chart,omitempty"`
	Ref            string     `json:"ref,omitempty"`
	Kustomize      *Kustomize `json:"kustomize,omitempty"`
	Directory      *Directory `json:"directory,omitempty"`
	Helm           *Helm      `json:"helm,omitempty"`
	Plugin         *Plugin    `json:"plugin,omitempty"`
}

// Kustomize has the edits to a source's kustomization.
type Kustomize struct {
	NamePrefix string    `json:"namePrefix,omitempty"`
	NameSuffix string    `json:"nameSuffix,omitempty"`
	Namespace  string    `json:"namespace,omitempty"`
	Images     []string  `json:"images,omitempty"`
	Replicas   []Replica `json:"replicas,omitempty"`
	Patches    []Patch   `json:"patches,omitempty"`

	CommonLabels          map[string]string `json:"commonLabels,omitempty"`
	ForceCommonLabels     bool              `json:"forceCommonLabels,omitempty"`
	LabelWithoutSelector  bool              `json:"labelWithoutSelector,omitempty"`
	LabelIncludeTemplates bool              `json:"labelIncludeTemplates,omitempty"`

	CommonAnnotations         map[string]string `json:"commonAnnotations,omitempty"`
	ForceCommonAnnotations    bool              `json:"forceCommonAnnotations,omitempty"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst,omitempty"`

	Components              []string `json:"components,omitempty"`
	IgnoreMissingComponents bool     `json:"ignoreMissingComponents,omitempty"`

	Version     string   `json:"version,omitempty"`
	KubeVersion string   `json:"kubeVersion,omitempty"`
	APIVersions []string `json:"apiVersions,omitempty"`
}

// A Replica sets the count of one workload.
type Replica struct {
	Name  string             `json:"name"`
	Count intstr.IntOrString `json:"count"`
}

// A Patch is added to those of a kustomization.
type Patch struct {
	Path    string          `json:"path,omitempty"`
	Patch   string          `json:"patch,omitempty"`
	Target  *types.Selector `json:"target,omitempty"`
	Options map[string]bool `json:"options,omitempty"`
}

// Directory chooses among plain files.
type Directory struct {
	Recurse                bool   `json:"recurse,omitempty"`
	Include                string `json:"include,omitempty"`
	Exclude                string `json:"exclude,omitempty"`
	DisableExtensionFilter bool   `json:"disableExtensionFilter,omitempty"`
	Jsonnet                struct {
		ExtVars []jsonnetVar `json:"extVars,omitempty"`
		TLAs    []jsonnetVar `json:"tlas,omitempty"`
		Libs    []string     `json:"libs,omitempty"`
	} `json:"jsonnet,omitzero"`
}

type jsonnetVar struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code,omitempty"`
}

// Helm has the options of helm template.
type Helm struct {
	ReleaseName  string                `json:"releaseName,omitempty"`
	Namespace    string                `json:"namespace,omitempty"`
	ValueFiles   []string              `json:"valueFiles,omitempty"`
	Values       string                `json:"values,omitempty"`
	ValuesObject *runtime.RawExtension `json:"valuesObject,omitempty"`
	Parameters   []struct {
		Name        string `json:"name,omitempty"`
		Value       string `json:"value,omitempty"`
		ForceString bool   `json:"forceString,omitempty"`
	} `json:"parameters,omitempty"`
	FileParameters []struct {
		Name string `json:"name,omitempty"`
		Path string `json:"path,omitempty"`
	} `json:"fileParameters,omitempty"`
	Version                 string   `json:"version,omitempty"`
	KubeVersion             string   `json:"kubeVersion,omitempty"`
	APIVersions             []string `json:"apiVersions,omitempty"`
	PassCredentials         bool     `json:"passCredentials,omitempty"`
	IgnoreMissingValueFiles bool     `json:"ignoreMissingValueFiles,omitempty"`
	SkipCrds                bool     `json:"skipCrds,omitempty"`
	SkipTests               bool     `json:"skipTests,omitempty"`
	SkipSchemaValidation    bool     `json:"skipSchemaValidation,omitempty"`
}

// A Plugin is a program beside the repo server.
type Plugin struct {
	Name       string `json:"name,omitempty"`
	Env        []pair `json:"env,omitempty"`
	Parameters []struct {
		Name   string            `json:"name,omitempty"`
		String *string           `json:"string,omitempty"`
		Map    map[string]string `json:"map,omitempty"`
		Array  []string          `json:"array,omitempty"`
	} `json:"parameters,omitempty"`
}

// A Hydrator renders DrySource to a branch, and syncs that.
type Hydrator struct {
	DrySource  Source `json:"drySource"`
	SyncSource struct {
		RepoURL      string `json:"repoURL,omitempty"`
		TargetBranch string `json:"targetBranch"`
		Path         string `json:"path"`
	} `json:"syncSource"`
	HydrateTo *struct {
		TargetBranch string `json:"targetBranch"`
	} `json:"hydrateTo,omitempty"`
}

// A SyncPolicy says when and how an Application is applied.
type SyncPolicy struct {
	Automated *struct {
		Enabled    *bool `json:"enabled,omitempty"`
		Prune      *bool `json:"prune,omitempty"`
		SelfHeal   *bool `json:"selfHeal,omitempty"`
		AllowEmpty *bool `json:"allowEmpty,omitempty"`
	} `json:"automated,omitempty"`
	SyncOptions []string `json:"syncOptions,omitempty"`
	Retry       *struct {
		Limit   int64 `json:"limit,omitempty"`
		Refresh bool  `json:"refresh,omitempty"`
		Backoff *struct {
			Duration    string `json:"duration,omitempty"`
			Factor      *int64 `json:"factor,omitempty"`
			MaxDuration string `json:"maxDuration,omitempty"`
		} `json:"backoff,omitempty"`
	} `json:"retry,omitempty"`
	ManagedNamespaceMetadata *struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"managedNamespaceMetadata,omitempty"`
}

// A Difference is some fields that may differ in the cluster.
type Difference struct {
	Group                 string   `json:"group,omitempty"`
	Kind                  string   `json:"kind"`
	Name                  string   `json:"name,omitempty"`
	Namespace             string   `json:"namespace,omitempty"`
	JSONPointers          []string `json:"jsonPointers,omitempty"`
	JQPathExpressions     []string `json:"jqPathExpressions,omitempty"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers,omitempty"`
}

// Normalise does what both controllers do first. An empty kustomize or directory thus does not decide a source's type.
func (s *Spec) Normalise() {
	if s.Project == "" {
		s.Project = "default"
	}
	s.SyncPolicy = unlessEmpty(s.SyncPolicy)
	for i := range s.Sources {
		s.Sources[i].normalise()
	}
	if s.Source != nil && len(s.Sources) == 0 {
		s.Source.normalise()
	}
}

func (s *Source) normalise() {
	s.Directory, s.Helm = unlessEmpty(s.Directory), unlessEmpty(s.Helm)
	if s.Kustomize != nil {
		k := *s.Kustomize // these mean nothing by themselves
		k.ForceCommonLabels, k.ForceCommonAnnotations, k.CommonAnnotationsEnvsubst = false, false, false
		k.LabelWithoutSelector, k.LabelIncludeTemplates = false, false
		if unlessEmpty(&k) == nil {
			s.Kustomize = nil
		}
	}
}

func unlessEmpty[T any](options *T) *T {
	if options == nil {
		return nil
	}
	for _, field := range reflect.ValueOf(*options).Fields() {
		if kind := field.Kind(); !field.IsZero() && (kind != reflect.Slice && kind != reflect.Map || field.Len() > 0) {
			return options
		}
	}
	return nil
}
