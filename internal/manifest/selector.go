package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
)

// Matches reports whether o's labels satisfy a selector. A label that is wrongly
// not a string counts as it is written, so that the object is looked at and its fault found.
func (o *Object) Matches(selector labels.Selector) bool {
	set := labels.Set{}
	for key, value := range Get[Fields](o.Object, "metadata", "labels") {
		set[key] = fmt.Sprint(value)
	}
	return selector.Matches(set)
}
