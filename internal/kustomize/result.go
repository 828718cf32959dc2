package kustomize

import (
	"bytes"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/resource"
	kustomize "sigs.k8s.io/kustomize/kustomize/v5/commands/build"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/diag"
	"kmt/internal/kustomize/codec"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
)

// A Result is a finished build. It no longer depends on the engine.
type Result struct {
	Record
	Pos diag.Position // of its objects
	// Files maps a file name to its content, under Options.Split.
	Files     map[string][]byte
	Documents []codec.Document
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
	documents, err := parallel.Map(o.Resources.Resources(), func(r *resource.Resource) (codec.Document, error) {
		document, err := codec.NewDocument(&r.RNode)
		if err != nil {
			return document, fmt.Errorf("%s/%s: %w", r.GetKind(), r.GetName(), err)
		}
		return document, nil
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Record: o.Record, Pos: diag.Position{File: o.Dir}, Documents: documents}
	if o.split {
		result.Files = map[string][]byte{}
		err = kustomize.MakeWriter(collector{files: result.Files}).WriteIndividualFiles("", o.Resources)
	}
	return result, err
}

// YAML returns what kustomize build prints.
func (r *Result) YAML() ([]byte, error) {
	documents, err := parallel.Map(r.Documents, codec.Document.YAML)
	return bytes.Join(documents, []byte("---\n")), err
}

// Objects returns the built objects, each placed at the directory that was built.
func (r *Result) Objects() ([]*manifest.Object, error) {
	return parallel.Map(r.Documents, func(document codec.Document) (*manifest.Object, error) {
		fields, err := document.Fields()
		object := manifest.New(fields)
		object.Pos = r.Pos
		return object, err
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
