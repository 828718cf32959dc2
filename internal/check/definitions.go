package check

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/validate"
)

// A definition is a CRD, whose schemas are prepared when first needed.
type definition struct {
	crd     *manifest.Object
	schemas memo.Map[string, *validate.Schema]
}

type definitions map[schema.GroupKind]*definition

func definitionsIn(objects []*manifest.Object) definitions {
	found := definitions{}
	for _, o := range objects {
		if o.GroupVersionKind() == kinds.CRD.WithVersion("v1") {
			if d := (&definition{crd: o}); d.servedVersions() != "" {
				found[d.kind()] = d
			}
		}
	}
	return found
}

// pooled returns the definitions of all inputs, but for kinds on which the inputs disagree.
func pooled(parts []*Part) definitions {
	pool := definitions{}
	for _, part := range parts {
		for kind, d := range part.definitions {
			if first, seen := pool[kind]; !seen {
				pool[kind] = d
			} else if first != nil && !reflect.DeepEqual(first.versions(), d.versions()) {
				pool[kind] = nil
			}
		}
	}
	return pool
}

func (d *definition) kind() schema.GroupKind {
	spec := d.crd.Object["spec"]
	return schema.GroupKind{Group: manifest.Get[string](spec, "group"), Kind: manifest.Get[string](spec, "names", "kind")}
}

func (d *definition) versions() []any { return manifest.Get[[]any](d.crd.Object, "spec", "versions") }

// version returns the entry of a version that is served, or nil.
func (d *definition) version(name string) any {
	for _, version := range d.versions() {
		if manifest.Get[string](version, "name") == name && manifest.Get[bool](version, "served") {
			return version
		}
	}
	return nil
}

func (d *definition) servedVersions() string {
	var names []string
	for _, version := range d.versions() {
		if manifest.Get[bool](version, "served") {
			names = append(names, d.kind().Group+"/"+manifest.Get[string](version, "name"))
		}
	}
	return strings.Join(names, " or ")
}

// schema returns nil for a served version whose schema is absent or unusable.
func (d *definition) schema(version string) (_ *validate.Schema, served bool) {
	if d.version(version) == nil {
		return nil, false
	}
	prepared, _ := d.schemas.Get(version, func() (*validate.Schema, error) {
		versions, err := validate.CRDVersions(d.crd)
		if err != nil {
			return nil, err
		}
		return validate.NewSchema(versions[d.kind().WithVersion(version)])
	})
	return prepared, true
}

// listKeys returns the fields by which the definition tells apart the items of the list at path.
func (d *definition) listKeys(version string, path manifest.Path) []string {
	at := manifest.Get[any](d.version(version), "schema", "openAPIV3Schema")
	for _, step := range path {
		if step.InList {
			at = manifest.Get[any](at, "items")
		} else if property := manifest.Get[any](at, "properties", step.Key); property != nil {
			at = property
		} else {
			at = manifest.Get[any](at, "additionalProperties")
		}
	}
	var keys []string
	for _, key := range manifest.Find[string](at, nil, "x-kubernetes-list-map-keys") {
		keys = append(keys, key)
	}
	return keys
}
