package kinds

import (
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/manifest"
)

// A ReferenceRule says that the strings at Path name objects of the Target kind.
type ReferenceRule struct {
	Path   string
	Target schema.GroupKind
}

// PodReferences lists every place where a pod spec names another object. Paths start at the spec.
var PodReferences = []ReferenceRule{
	{"containers/env/valueFrom/configMapKeyRef/name", ConfigMap},
	{"containers/envFrom/configMapRef/name", ConfigMap},
	{"initContainers/env/valueFrom/configMapKeyRef/name", ConfigMap},
	{"initContainers/envFrom/configMapRef/name", ConfigMap},
	{"volumes/configMap/name", ConfigMap},
	{"volumes/projected/sources/configMap/name", ConfigMap},

	{"containers/env/valueFrom/secretKeyRef/name", Secret},
	{"containers/envFrom/secretRef/name", Secret},
	{"initContainers/env/valueFrom/secretKeyRef/name", Secret},
	{"initContainers/envFrom/secretRef/name", Secret},
	{"imagePullSecrets/name", Secret},
	{"volumes/secret/secretName", Secret},
	{"volumes/projected/sources/secret/name", Secret},

	{"serviceAccountName", ServiceAccount},
	{"volumes/persistentVolumeClaim/claimName", schema.GroupKind{Kind: "PersistentVolumeClaim"}},
	{"priorityClassName", schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}},
	{"runtimeClassName", schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}},
}

// A Reference is one place where an object names another.
type Reference struct {
	Path   manifest.Path
	Target manifest.ID
	InPod  bool
}

// References returns the objects that o names.
func References(o *manifest.Object) []Reference {
	var refs []Reference
	for _, pod := range PodSpecs(o) {
		for _, rule := range PodReferences {
			refs = rule.collect(refs, pod.Spec, pod.Path, o.GetNamespace(), true)
		}
	}
	kind, _ := Lookup(o.GroupVersionKind().GroupKind())
	for _, rule := range kind.References {
		refs = rule.collect(refs, o.Object, nil, o.GetNamespace(), false)
	}
	return refs
}

func (r ReferenceRule) collect(refs []Reference, fields manifest.Fields, from manifest.Path, namespace string, inPod bool) []Reference {
	if target, _ := Lookup(r.Target); target.ClusterScoped {
		namespace = ""
	}
	parent, key := path.Split(r.Path)
	for at, holder := range manifest.Find[manifest.Fields](fields, from, parent) {
		// A reference that states its own kind, as roleRef does, is taken at its word.
		if kind := manifest.Get[string](holder, "kind"); len(at) > 0 && kind != "" && kind != r.Target.Kind {
			continue
		}
		for at, name := range manifest.Find[string](holder, at, key) {
			target := manifest.ID{Group: r.Target.Group, Kind: r.Target.Kind, Namespace: namespace, Name: name}
			refs = append(refs, Reference{Path: at, Target: target, InPod: inPod})
		}
	}
	return refs
}
