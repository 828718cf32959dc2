package build

import (
	"errors"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// kyaml keeps its schema in a global that builds change and never put back. This lock stands for it.
var globalSchema struct {
	sync.RWMutex
	builtinOnly bool // fully parsed, with nothing added: builds only read it
}

var errNeedsOwnSchema = errors.New("a build with an openapi field must run alone")

// ownSchema gives one build the state that a new kustomize process has. Preloading the
// builtin schema would not do: it changes the result of a build with an openapi field.
func ownSchema() (unlock func()) {
	globalSchema.Lock()
	globalSchema.builtinOnly = false
	openapi.ResetOpenAPI()
	return globalSchema.Unlock
}

// shareSchema lets builds that have no openapi field run side by side.
func shareSchema() (unlock func()) {
	for {
		globalSchema.RLock()
		if globalSchema.builtinOnly {
			return globalSchema.RUnlock
		}
		globalSchema.RUnlock()

		globalSchema.Lock()
		if !globalSchema.builtinOnly {
			openapi.ResetOpenAPI()
			openapi.Schema()
			globalSchema.builtinOnly = true
		}
		globalSchema.Unlock()
	}
}
