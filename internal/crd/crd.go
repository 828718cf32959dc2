// Package crd is the one reader of CustomResourceDefinitions.
package crd

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/manifest"
)

// A Definition is what a CRD says of its kind. Reading is lenient, since validation reports a broken CRD.
type Definition struct {
	Object        *manifest.Object
	Kind          schema.GroupKind
	ClusterScoped bool
	Versions      []Version
}

// A Version is one API version of a custom kind.
type Version struct {
	Name string
	// Served is true only if the CRD says so, and Disabled only if it says served: false.
	Served, Disabled bool
	// Field is the version's place in the CRD, and SchemaField that of its Schema.
	Field, SchemaField manifest.Path
	Schema             any
	// ReplicasPath is that of the scale subresource, as in .spec.replicas.
	ReplicasPath string
}

// Read takes a CRD of apiextensions.k8s.io/v1, or of v1beta1, in which the versions may share their settings.
func Read(o *manifest.Object) *Definition {
	spec := manifest.Get[manifest.Fields](o.Object, "spec")
	d := &Definition{Object: o, ClusterScoped: spec["scope"] == string(apiextensionsv1.ClusterScoped)}
	d.Kind.Group, d.Kind.Kind = manifest.Get[string](spec, "group"), manifest.Get[string](spec, "names", "kind")
	versions := manifest.Get[[]any](spec, "versions")
	if len(versions) == 0 && spec["version"] != nil {
		versions = []any{manifest.Fields{"name": spec["version"]}}
	}
	for i, item := range versions {
		served, at := manifest.Get[any](item, "served"), manifest.Keys("spec", "versions").Item(i, item)
		v := Version{Name: manifest.Get[string](item, "name"), Served: served == true, Disabled: served == false, Field: at}
		v.Schema, v.SchemaField = manifest.Get[any](item, "schema", "openAPIV3Schema"), at.Key("schema", "openAPIV3Schema")
		if v.Schema == nil {
			v.Schema = manifest.Get[any](spec, "validation", "openAPIV3Schema")
			v.SchemaField = manifest.Keys("spec", "validation", "openAPIV3Schema")
		}
		for _, holder := range []any{spec, item} {
			if path := manifest.Get[string](holder, "subresources", "scale", "specReplicasPath"); path != "" {
				v.ReplicasPath = path
			}
		}
		d.Versions = append(d.Versions, v)
	}
	return d
}

// Served returns a version that the API server would serve, or nil.
func (d *Definition) Served(name string) *Version {
	for i, v := range d.Versions {
		if v.Name == name && v.Served {
			return &d.Versions[i]
		}
	}
	return nil
}

// Props returns the version's schema in the API server's own type.
func (v *Version) Props() (*apiextensionsv1.JSONSchemaProps, error) {
	fields, ok := v.Schema.(manifest.Fields)
	if !ok {
		return nil, fmt.Errorf("the CRD has no schema for %s", v.Name)
	}
	var props apiextensionsv1.JSONSchemaProps
	return &props, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &props)
}

// ListKeys returns the fields that identify the items of the list at path, if the schema names any.
func (v *Version) ListKeys(path manifest.Path) (keys []string) {
	for _, key := range manifest.Find[string](v.schemaAt(path), nil, "x-kubernetes-list-map-keys") {
		keys = append(keys, key)
	}
	return keys
}

// Description returns what the schema says of the field at path.
func (v *Version) Description(path manifest.Path) string {
	return manifest.Get[string](v.schemaAt(path), "description")
}

func (v *Version) schemaAt(path manifest.Path) any {
	at := v.Schema
	for _, step := range path {
		if step.InList {
			at = manifest.Get[any](at, "items")
		} else if property := manifest.Get[any](at, "properties", step.Key); property != nil {
			at = property
		} else {
			at = manifest.Get[any](at, "additionalProperties")
		}
	}
	return at
}
