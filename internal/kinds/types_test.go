package kinds

import (
	"testing"

	"k8s.io/client-go/kubernetes/scheme"
)

// An upgrade of client-go may bring an API version that types.go has yet to list.
func TestTypesAreThoseOfClientGo(t *testing.T) {
	for gvk, want := range scheme.Scheme.AllKnownTypes() {
		if got := Types().AllKnownTypes()[gvk]; got != want || !IsBuiltin(gvk.Group) {
			t.Errorf("%s is %v, want %v in a built-in group", gvk, got, want)
		}
	}
}
