package check

import (
	"iter"
	"slices"

	"kmt/internal/manifest"
)

// neighbours yields the objects that other apps put in the same cluster. Every app is rendered, even under --base.
func (in *checkedInput) neighbours() iter.Seq[*manifest.Object] {
	return func(yield func(*manifest.Object) bool) {
		if in.app == nil {
			return
		}
		for _, other := range in.app.Cluster.Apps {
			if other == in.app || other.Destination != in.app.Destination {
				continue
			}
			for _, o := range other.Objects {
				if !yield(o) {
					return
				}
			}
		}
	}
}

// mayShare reports whether two namespaces may be one. An object with none goes wherever it is applied.
func mayShare(a, b string) bool { return a == b || a == "" || b == "" }

func anyMayShare(namespaces []string, with string) bool {
	return slices.ContainsFunc(namespaces, func(namespace string) bool { return mayShare(namespace, with) })
}
