package mask

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"kmt/internal/manifest"
)

// StrayKeys returns the keys of a Secret that may be lines of a value. An env file cannot hold a value of several
// lines, such as a PEM key: each further line becomes a key with no value, and at least one is no valid key.
// The same comes of {key:value} with no space.
func StrayKeys(o *manifest.Object) []string {
	if !IsSecret(o) {
		return nil
	}
	var keys []string
	broken := false
	for _, field := range []string{"data", "stringData"} {
		for key, value := range manifest.Get[manifest.Fields](o.Object, field) {
			// All that a line of base64 leaves for a value is its padding.
			if value == nil || value == "" || value == "PQ==" {
				keys, broken = append(keys, key), broken || len(validation.IsConfigMapKey(key)) > 0
			}
		}
	}
	if !broken {
		return nil
	}
	slices.Sort(keys)
	return keys
}

// misplaced returns the paths in a Secret's metadata of what cannot belong there, such as a stringData that is indented too far.
func misplaced(o *manifest.Object) (paths [][]string) {
	known := strings.Fields(`annotations creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers generateName
		generation labels managedFields name namespace ownerReferences resourceVersion selfLink uid`)
	for key, value := range manifest.Get[manifest.Fields](o.Object, "metadata") {
		if !slices.Contains(known, key) {
			paths = append(paths, []string{"metadata", key})
		} else if key == "labels" || key == "annotations" {
			for name, entry := range manifest.Get[manifest.Fields](value) {
				if manifest.Get[manifest.Fields](entry) != nil {
					paths = append(paths, []string{"metadata", key, name})
				}
			}
		}
	}
	return paths
}
