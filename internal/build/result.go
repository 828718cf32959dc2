package build

import (
	"bytes"
	"fmt"
	"path/filepath"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	kustomize "sigs.k8s.io/kustomize/kustomize/v5/commands/build"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/parallel"
)

// A Result is a finished build. It no longer depends on the engine.
type Result struct {
	Dir    string
	Inputs []Input
	// Warnings are for stderr; they never change the output.
	Warnings []string
	// Files maps a file name to its content, under Options.Split.
	Files map[string][]byte

	documents [][]byte // JSON
	cache     *Cache
}

func newResult(dir string, resources resmap.ResMap, opts Options) (*Result, error) {
	documents, err := parallel.Map(resources.Resources(), func(r *resource.Resource) ([]byte, error) {
		document, err := opts.Cache.convert(func() []byte { return appendNode(nil, r.YNode()) }, r.MarshalJSON)
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", r.GetKind(), r.GetName(), err)
		}
		return document, nil
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Dir: mask.URLs(dir), documents: documents, cache: opts.Cache}
	if opts.Split {
		result.Files = map[string][]byte{}
		err = kustomize.MakeWriter(collector{files: result.Files}).WriteIndividualFiles("", resources)
	}
	return result, err
}

// YAML returns what kustomize build prints.
func (r *Result) YAML() ([]byte, error) {
	documents, err := parallel.Map(r.documents, func(document []byte) ([]byte, error) {
		return r.cache.convert(func() []byte { return document }, func() ([]byte, error) { return yaml.JSONToYAML(document) })
	})
	return bytes.Join(documents, []byte("---\n")), err
}

// Objects returns the built objects, each placed at the folder that was built.
func (r *Result) Objects() ([]*manifest.Object, error) {
	return parallel.Map(r.documents, func(document []byte) (*manifest.Object, error) {
		object := &manifest.Object{Pos: manifest.Position{File: r.Dir}}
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
