package kustomize

import (
	"bytes"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// kyaml keeps its schema in a global that builds change and never put back. This lock guards it.
var globalSchema struct {
	sync.RWMutex
	loaded bool   // it is the builtin, fully parsed, and extra: builds only read it
	extra  []byte // a swagger document, or nil
}

// ownSchema lets one build change the schema. With no extra it has the state of a new kustomize process:
// preloading the builtin would change the result of a build with an openapi field.
func ownSchema(extra []byte) (unlock func(), err error) {
	globalSchema.Lock()
	if err := freshSchema(extra); err != nil {
		globalSchema.Unlock()
		return nil, err
	}
	return globalSchema.Unlock, nil
}

func freshSchema(extra []byte) (err error) {
	if extra == nil {
		openapi.ResetOpenAPI()
	} else {
		err = load(extra)
	}
	globalSchema.loaded = false
	return err
}

// resetSchema undoes what an attempt at a build has done to the schema.
func (e Engine) resetSchema() error {
	if !e.alone {
		return nil
	}
	return freshSchema(e.extra)
}

// keepSchema parses the builtin schema before a build that runs alone can displace it.
func (e Engine) keepSchema(opts Options) {
	if e.alone && opts.KeepSchema {
		openapi.Schema()
	}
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
		globalSchema.Unlock()
		if err != nil {
			return nil, err
		}
	}
}

// PreloadSchema parses the builtin schema in the background, for many builds that are soon to come.
func PreloadSchema() {
	go func() {
		if unlock, err := shareSchema(nil); err == nil {
			unlock()
		}
	}()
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

// UseBuiltinSchema calls use with kustomize's own schema of Kubernetes, and its test for a cluster-scoped kind.
func UseBuiltinSchema[T any](
	use func(spec.Definitions, func(schema.GroupVersionKind) bool) (T, error),
) (none T, _ error) {
	unlock, err := shareSchema(nil)
	if err != nil {
		return none, err
	}
	defer unlock()
	return use(openapi.Schema().Definitions, func(gvk schema.GroupVersionKind) bool {
		return openapi.IsCertainlyClusterScoped(typeMeta(gvk))
	})
}

// HasSchema reports whether the build that made the output had a schema for a kind.
func (*Output) HasSchema(gvk schema.GroupVersionKind) bool {
	return openapi.SchemaForResourceType(typeMeta(gvk)) != nil
}

func typeMeta(gvk schema.GroupVersionKind) yaml.TypeMeta {
	return yaml.TypeMeta{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind}
}
