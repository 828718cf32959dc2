package kinds

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/manifest"
	"kmt/schemas"
)

// The apiVersion and kind of a document that describes a kind.
const (
	RulesVersion = "kmt/v1"
	RulesKind    = "KindRules"
)

// custom is schemas/kinds, keyed as builtin is. A run that meets no custom resource never reads it.
var custom = sync.OnceValue(func() map[string]Kind {
	table, err := readRules(schemas.Kinds)
	if err != nil {
		panic(err) // the files are compiled in, and every test of a custom kind reads them
	}
	return table
})

func readRules(files fs.FS) (map[string]Kind, error) {
	paths, err := fs.Glob(files, "kinds/*.yaml")
	if err != nil {
		return nil, err
	}
	table := map[string]Kind{}
	for _, path := range paths {
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return nil, err
		}
		docs, err := manifest.Parse(path, data)
		if err != nil {
			return nil, err
		}
		for _, o := range manifest.Objects(docs) {
			table[o.GetName()], err = ParseRules(o)
			if err != nil {
				return nil, err
			}
		}
	}
	return table, nil
}

// ParseRules reads a KindRules document. Its name is that of the kind, written "Kind.group".
func ParseRules(o *manifest.Object) (Kind, error) {
	if o.GetAPIVersion() != RulesVersion {
		return Kind{}, o.Pos.Errorf("this release of kmt reads %s of apiVersion %s, not %s", RulesKind, RulesVersion,
			o.GetAPIVersion())
	}
	if IsBuiltin(schema.ParseGroupKind(o.GetName()).Group) {
		return Kind{}, o.Pos.Errorf("%s: the name must be a custom kind and its group, such as Rollout.argoproj.io", o.ID())
	}
	fields := maps.Clone(o.Object)
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		delete(fields, key)
	}
	kind, err := Decode(fields)
	if err == nil {
		err = kind.expandPaths()
	}
	if err != nil {
		return Kind{}, o.Pos.Errorf("%s: %w", o.ID(), err)
	}
	return kind, nil
}

// A FieldError is a fault under one key of a Kind's JSON form.
type FieldError struct {
	Key string
	Err error
}

func (e *FieldError) Error() string { return e.Key + ": " + e.Err.Error() }

// Decode reads a Kind from its JSON form. A field that it does not know is an error.
func Decode(fields manifest.Fields) (Kind, error) {
	// The converter does not say where a value of the wrong type is, so each key is first tried alone.
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if _, err := convert(manifest.Fields{key: fields[key]}); err != nil {
			return Kind{}, &FieldError{Key: key, Err: err}
		}
	}
	return convert(fields)
}

func convert(fields manifest.Fields) (kind Kind, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, &kind, true)
	if strict, ok := runtime.AsStrictDecodingError(err); ok {
		return Kind{}, strict.Errors()[0]
	} else if err != nil {
		return Kind{}, fmt.Errorf("a value has the wrong type (%w)", err)
	}
	return kind, kind.check()
}

var rulePath = regexp.MustCompile(`^[^/.\s\[\]]+(/[^/\[\]]+)*$`)

// IsPath reports whether a Kind can hold path. A dot in the first step is taken for a slip, as in spec.template.
func IsPath(path string) bool { return rulePath.MatchString(path) }

func (k Kind) check() error {
	paths := slices.Concat(k.PodTemplates, k.PodSpecs, k.PodMetadata, k.Containers, k.Except, k.Selectors,
		k.JobSelectors, k.Replicas, k.Images, k.Strip, k.RestartsOn, k.Immutable, slices.Sorted(maps.Keys(k.Lists)))
	if slices.Contains(k.Versions, "") {
		return errors.New("a version needs a name")
	}
	for _, group := range k.References {
		if len(group.To) == 0 || len(group.To) > 1 && !group.Qualified {
			return errors.New("a reference needs one kind under to, or several and qualified: true")
		}
		paths = append(paths, group.Paths...)
	}
	for _, path := range paths {
		if !IsPath(path) {
			return fmt.Errorf("%q is not a path such as spec/template", path)
		}
	}
	return nil
}
