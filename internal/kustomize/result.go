package kustomize

import (
	"bytes"
	"fmt"
	"path/filepath"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/resource"
	kustomize "sigs.k8s.io/kustomize/kustomize/v5/commands/build"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
)

// A Result is a finished build. It no longer depends on the engine.
type Result struct {
	Record
	Pos diag.Position // of its objects
	// Files maps a file name to its content, under Options.Split.
	Files map[string][]byte
	// Documents are the objects in JSON.
	Documents [][]byte

	cache *cache
}

// Result returns the output in a form that outlasts the lock on the schema.
func (o *Output) Result() (*Result, error) {
	result, err := parallel.Try(o.result)
	if err != nil {
		return nil, o.failure(err)
	}
	return result, nil
}

func (o *Output) result() (*Result, error) {
	documents, err := parallel.Map(o.Resources.Resources(), func(r *resource.Resource) ([]byte, error) {
		document, err := o.cache.convert(func() []byte { return appendNode(nil, r.YNode()) }, r.MarshalJSON)
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", r.GetKind(), r.GetName(), err)
		}
		return document, nil
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Record: o.Record, Pos: diag.Position{File: o.Dir}, Documents: documents, cache: o.cache}
	if o.split {
		result.Files = map[string][]byte{}
		err = kustomize.MakeWriter(collector{files: result.Files}).WriteIndividualFiles("", o.Resources)
	}
	return result, err
}

// YAML returns what kustomize build prints.
func (r *Result) YAML() ([]byte, error) {
	documents, err := parallel.Map(r.Documents, func(document []byte) ([]byte, error) {
		return r.cache.convert(func() []byte { return document }, func() ([]byte, error) { return yaml.JSONToYAML(document) })
	})
	return bytes.Join(documents, []byte("---\n")), err
}

// Objects returns the built objects, each placed at the directory that was built.
func (r *Result) Objects() ([]*manifest.Object, error) {
	return parallel.Map(r.Documents, func(document []byte) (*manifest.Object, error) {
		object := &manifest.Object{Pos: r.Pos}
		return object, utiljson.Unmarshal(document, &object.Object)
	})
}

// A collector takes the files that kustomize's writer would put on disk.
type collector struct {
	filesys.FileSystem
	files map[string][]byte
}

func (c collector) WriteFile(name string, data []byte) error {
	if filepath.Base(name) != name {
		return fmt.Errorf("an object would be written to %q, which is not a plain file name", name)
	}
	if _, taken := c.files[name]; taken {
		return fmt.Errorf("two objects would both be written to %s; write to one file instead", name)
	}
	c.files[name] = data
	return nil
}
