package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// An ApplicationSet makes an Application of each set of parameters that its generators give.
type ApplicationSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              SetSpec `json:"spec"`
	Status            Opaque  `json:"status"`
}

// A SetSpec is that of an ApplicationSet.
type SetSpec struct {
	Generators        []Generator `json:"generators"`
	Template          Template    `json:"template"`
	TemplatePatch     *string     `json:"templatePatch"`
	GoTemplate        bool        `json:"goTemplate"`
	GoTemplateOptions []string    `json:"goTemplateOptions"`
	SyncPolicy        struct {
		PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion"`
		ApplicationsSync            string `json:"applicationsSync"`
	} `json:"syncPolicy"`

	ApplyNestedSelectors bool `json:"applyNestedSelectors"`
	Strategy             struct {
		Type          string `json:"type"`
		DeletionOrder string `json:"deletionOrder"`
		RollingSync   struct {
			Steps []struct {
				MatchExpressions []metav1.LabelSelectorRequirement `json:"matchExpressions"`
				MaxUpdate        *intstr.IntOrString               `json:"maxUpdate"`
			} `json:"steps"`
		} `json:"rollingSync"`
	} `json:"strategy"`
	PreservedFields struct {
		Annotations []string `json:"annotations"`
		Labels      []string `json:"labels"`
	} `json:"preservedFields"`
	IgnoreApplicationDifferences []struct {
		Name              string   `json:"name"`
		JSONPointers      []string `json:"jsonPointers"`
		JQPathExpressions []string `json:"jqPathExpressions"`
	} `json:"ignoreApplicationDifferences"`
}

// A Template is an Application with parameters in its strings.
type Template struct {
	Metadata struct {
		Name        string            `json:"name,omitempty"`
		Namespace   string            `json:"namespace,omitempty"`
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
		Finalizers  []string          `json:"finalizers,omitempty"`
	} `json:"metadata"`
	Spec Spec `json:"spec"`
}

// A Generator gives sets of parameters. Selector chooses among them.
type Generator struct {
	List     *List                 `json:"list,omitempty"`
	Clusters *Clusters             `json:"clusters,omitempty"`
	Git      *Git                  `json:"git,omitempty"`
	Matrix   *Matrix               `json:"matrix,omitempty"`
	Merge    *Merge                `json:"merge,omitempty"`
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// These ask a service, or the cluster.
	SCMProvider             Opaque `json:"scmProvider,omitzero"`
	PullRequest             Opaque `json:"pullRequest,omitzero"`
	Plugin                  Opaque `json:"plugin,omitzero"`
	ClusterDecisionResource Opaque `json:"clusterDecisionResource,omitzero"`
}

// List gives its elements.
type List struct {
	Elements     []map[string]any `json:"elements,omitempty"`
	ElementsYAML string           `json:"elementsYaml,omitempty"`
	Template     *Template        `json:"template,omitempty"`
}

// Clusters gives the clusters that Argo CD knows.
type Clusters struct {
	Selector metav1.LabelSelector `json:"selector"`
	FlatList bool                 `json:"flatList,omitempty"`
	Values   map[string]string    `json:"values,omitempty"`
	Template *Template            `json:"template,omitempty"`
}

// Git gives directories of a repository, or what some of its files hold.
type Git struct {
	RepoURL             string            `json:"repoURL"`
	Revision            string            `json:"revision"`
	Directories         []Pattern         `json:"directories,omitempty"`
	Files               []Pattern         `json:"files,omitempty"`
	PathParamPrefix     string            `json:"pathParamPrefix,omitempty"`
	RequeueAfterSeconds *int64            `json:"requeueAfterSeconds,omitempty"`
	Values              map[string]string `json:"values,omitempty"`
	Template            *Template         `json:"template,omitempty"`
}

// A Pattern takes some paths, or leaves them out.
type Pattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude,omitempty"`
}

// Matrix gives each pair from two generators.
type Matrix struct {
	Generators []Generator `json:"generators"`
	Template   *Template   `json:"template,omitempty"`
}

// Merge gives what its first generator does, overridden by the others where MergeKeys agree.
type Merge struct {
	Generators []Generator `json:"generators"`
	MergeKeys  []string    `json:"mergeKeys"`
	Template   *Template   `json:"template,omitempty"`
}
