package kinds

import (
	"testing"

	"k8s.io/client-go/kubernetes/scheme"
)

// An upgrade of client-go may bring an API version that types.go has yet to list.
func TestTypesAreThoseOfClientGo(t *testing.T) {
	for gvk, want := range scheme.Scheme.AllKnownTypes() {
		if got := Types().AllKnownTypes()[gvk]; got != want {
			t.Errorf("%s is %v, want %v", gvk, got, want)
		}
	}
}
