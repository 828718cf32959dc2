package build

import (
	"bytes"
	"errors"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/schema"
)

// kyaml keeps its schema in a global that builds change and never put back. This lock stands for it.
var globalSchema struct {
	sync.RWMutex
	loaded bool   // it is the builtin, fully parsed, and extra: builds only read it
	extra  []byte // a swagger document, or nil
}

var errNeedsOwnSchema = errors.New("a build with an openapi field must run alone")

// ownSchema lets one build change the schema. With no extra it has the state of a new kustomize process:
// preloading the builtin would change the result of a build with an openapi field.
func ownSchema(extra []byte) (unlock func(), err error) {
	globalSchema.Lock()
	if extra == nil {
		openapi.ResetOpenAPI()
	} else if err := load(extra); err != nil {
		globalSchema.Unlock()
		return nil, err
	}
	globalSchema.loaded = false
	return globalSchema.Unlock, nil
}

// shareSchema lets builds that have no openapi field, and the same extra, run side by side.
func shareSchema(extra []byte) (unlock func(), err error) {
	for retried := false; ; retried = true {
		globalSchema.RLock()
		if isLoaded(extra) {
			return globalSchema.RUnlock, nil
		}
		globalSchema.RUnlock()

		globalSchema.Lock()
		err := load(extra)
		if err == nil && retried { // builds that want different schemas could undo each other's loading for ever
			return globalSchema.Unlock, nil
		}
		if globalSchema.Unlock(); err != nil {
			return nil, err
		}
	}
}

func isLoaded(extra []byte) bool {
	return globalSchema.loaded && bytes.Equal(globalSchema.extra, extra)
}

func load(extra []byte) (err error) {
	if isLoaded(extra) {
		return nil
	}
	if !isLoaded(nil) {
		openapi.ResetOpenAPI()
		openapi.Schema()
	}
	if extra != nil {
		err = openapi.AddSchema(extra)
	}
	globalSchema.loaded, globalSchema.extra = err == nil, extra
	return err
}

// BuiltinSchema returns kustomize's own schema of Kubernetes, brought up to date.
func BuiltinSchema() (*schema.Base, error) {
	unlock, err := shareSchema(nil)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return schema.NewBase(openapi.Schema().Definitions, func(gvk schema.GVK) bool {
		return openapi.IsCertainlyClusterScoped(typeMeta(gvk))
	})
}

func typeMeta(gvk schema.GVK) yaml.TypeMeta {
	return yaml.TypeMeta{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind}
}
