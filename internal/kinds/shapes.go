package kinds

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/manifest"
)

// ByShape returns the kind that a string names, if the keys that lead to it end as they do in Kubernetes' own types.
// hasHolder says that the name has a mapping to itself, in which a kind or a namespace would be its own.
func ByShape(keys []string) (target schema.GroupKind, hasHolder, found bool) {
	fromEnd := func(n int) string {
		if n > len(keys) {
			return ""
		}
		return keys[len(keys)-n]
	}
	field := fromEnd(1)
	hasHolder = field == "name" || field == "secretName"
	if hasHolder {
		field = fromEnd(2)
	}
	switch {
	case field == "secret" && (fromEnd(1) == "secretName" || fromEnd(3) == "sources"), field == "imagePullSecrets",
		EndsInWord(field, "secretRef"), hasHolder && EndsInWord(field, "secretKeyRef"):
		return Secret, hasHolder, true
	case fromEnd(1) == "secretName":
	case EndsInWord(field, "configMapRef"), hasHolder && (field == "configMap" || EndsInWord(field, "configMapKeyRef")):
		return ConfigMap, hasHolder, true
	case field == "serviceAccountName":
		return ServiceAccount, false, true
	case field == "claimName":
		return Claim, false, true
	}
	return schema.GroupKind{}, false, false
}

// EndsInWord reports whether a field in camel case is word, or ends in it, as tokenSecretRef ends in secretRef.
func EndsInWord(field, word string) bool {
	start := len(field) - len(word)
	return field == word || start > 0 && field[start+1:] == word[1:] && field[start:start+1] == strings.ToUpper(word[:1])
}

// Shaped returns the references that ByShape finds anywhere in o, but for those at the places of known ones.
func Shaped(o *manifest.Object, known []Reference) (refs []Reference) {
	taken := map[string]bool{}
	for _, ref := range known {
		taken[ref.Path.String()] = true
	}
	manifest.Walk(o.Object, nil, func(at manifest.Path, value any) bool {
		name, _ := value.(string)
		if name == "" {
			return isContent(at)
		}
		target, hasHolder, found := ByShape(at.Keys())
		var holder manifest.Fields
		if hasHolder {
			holder = at.Holder(o.Object)
		}
		if found && cmp.Or(manifest.Get[string](holder, "kind"), target.Kind) == target.Kind && !taken[at.String()] {
			namespace := cmp.Or(manifest.Get[string](holder, "namespace"), o.GetNamespace())
			refs = append(refs, Reference{Path: at, Target: idOf(target, namespace, name)})
		}
		return false
	})
	return refs
}

// IsImage reports whether the keys that lead to a string say that it is an image, and one that kustomize does not find
// by itself.
func IsImage(keys []string) bool {
	keys = append([]string{""}, keys...)
	field, holder := keys[len(keys)-1], keys[len(keys)-2]
	return (EndsInWord(field, "image") || field == "imageName") &&
		holder != "containers" && holder != "initContainers" && holder != "rbd" // rbd has a disk's
}

// Images returns the paths of the strings in o that IsImage chooses.
func Images(o *manifest.Object) (paths []manifest.Path) {
	manifest.Walk(o.Object, nil, func(at manifest.Path, value any) bool {
		if manifest.Get[string](value) != "" && !at[len(at)-1].InList && IsImage(at.Keys()) {
			paths = append(paths, at)
		}
		return isContent(at)
	})
	return paths
}

// isContent reports whether a field is not an object's metadata or status.
func isContent(at manifest.Path) bool {
	return len(at) != 1 || at[0].Key != "metadata" && at[0].Key != "status"
}

// HasShapes reports whether references may be found by shape. An empty list of them says that the kind has none.
func (k Kind) HasShapes() bool { return k.References == nil || len(k.References) > 0 }
