package kinds

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/manifest"
)

// A ReferenceRule says that the strings at Path name objects of the Target kind.
type ReferenceRule struct {
	Path   string
	Target schema.GroupKind
}

func (r ReferenceRule) in(pod PodSpec, namespace string) (refs []Reference) {
	for at, name := range manifest.Find[string](pod.Spec, pod.Path, r.Path) {
		refs = append(refs, Reference{Path: at, Target: idOf(r.Target, namespace, name), InPod: true})
	}
	return refs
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
	{"volumes/persistentVolumeClaim/claimName", Claim},
	{"priorityClassName", schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}},
	{"runtimeClassName", schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}},
}

// A ReferenceGroup says that the strings at Paths name objects of the kinds in To, each written "Kind.group".
type ReferenceGroup struct {
	To    []string `json:"to"`
	Paths []string `json:"paths"`
	// Qualified says that fields beside the name may give its kind, group and namespace.
	// Where they give no kind, it is the first of To.
	Qualified bool `json:"qualified,omitzero"`
	// Stock gives a qualified reference to stock kustomize too, which uses only the name.
	Stock bool `json:"stock,omitzero"`
}

// A Reference is one place where an object names another.
type Reference struct {
	Path   manifest.Path
	Target manifest.ID
	InPod  bool
}

// References returns the objects that o names.
func (t Table) References(o *manifest.Object) []Reference {
	kind, _ := t.Lookup(o.GroupVersionKind().GroupKind())
	pods := t.PodSpecs(o)
	for _, pattern := range kind.PodSpecs {
		for at, spec := range manifest.Find[manifest.Fields](o.Object, nil, pattern) {
			// A cluster-scoped object's names are looked up in the namespace of each pod that it reaches.
			if !kind.ClusterScoped {
				pods = append(pods, PodSpec{Path: at, Spec: spec})
			}
		}
	}
	var refs []Reference
	for _, pod := range pods {
		for _, rule := range PodReferences {
			refs = append(refs, rule.in(pod, o.GetNamespace())...)
		}
	}
	for _, group := range kind.References {
		refs = append(refs, group.In(o)...)
	}
	if !IsBuiltin(o.GroupVersionKind().Group) && kind.HasShapes() && !kind.ClusterScoped {
		refs = append(refs, Shaped(o, refs)...)
	}
	return t.scoped(refs)
}

// In returns the group's references in o.
func (g ReferenceGroup) In(o *manifest.Object) []Reference {
	var refs []Reference
	for _, pattern := range g.Paths {
		for at, name := range manifest.Find[string](o.Object, nil, pattern) {
			var holder manifest.Fields
			if g.Qualified {
				holder = at.Holder(o.Object)
			}
			if kind, found := g.target(holder); found {
				namespace := cmp.Or(manifest.Get[string](holder, "namespace"), o.GetNamespace())
				refs = append(refs, Reference{Path: at, Target: idOf(kind, namespace, name)})
			}
		}
	}
	return refs
}

// target returns the first of the group's kinds that agrees with all that holder says.
func (g ReferenceGroup) target(holder manifest.Fields) (schema.GroupKind, bool) {
	kind := manifest.Get[string](holder, "kind")
	version, _ := schema.ParseGroupVersion(manifest.Get[string](holder, "apiVersion"))
	group := cmp.Or(manifest.Get[string](holder, "group"), manifest.Get[string](holder, "apiGroup"), version.Group)
	for _, name := range g.To {
		target := schema.ParseGroupKind(name)
		if known, _ := Lookup(target); manifest.Get[bool](holder, "clusterScope") && !known.ClusterScoped {
			continue
		}
		if cmp.Or(kind, target.Kind) == target.Kind && cmp.Or(group, target.Group) == target.Group {
			return target, true
		}
	}
	return schema.GroupKind{}, false
}

func idOf(kind schema.GroupKind, namespace, name string) manifest.ID {
	if known, _ := Lookup(kind); known.ClusterScoped {
		namespace = ""
	}
	return manifest.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}
