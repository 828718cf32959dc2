// Package manifest reads Kubernetes objects from files, directories and streams,
// and remembers where each one came from.
package manifest

import (
	"cmp"
	"fmt"
	"maps"

	"kmt/internal/diag"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// LastApplied is the annotation in which a client-side apply keeps a full copy of its input.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Fields is a decoded JSON mapping. Its values are Fields, []any, string, int64, float64, bool or nil.
type Fields = map[string]any

// An Object is one Kubernetes object. Stages share Objects, so each one clones before it edits.
type Object struct {
	unstructured.Unstructured
	Pos diag.Position
	// IsSubstituted says that variables were filled in after its build, so that a hash in its name is of other content.
	IsSubstituted bool
}

// New wraps fields that have no place in a file.
func New(fields Fields) *Object {
	return &Object{Unstructured: unstructured.Unstructured{Object: fields}}
}

// Clone returns a copy that shares nothing with o.
func (o *Object) Clone() *Object { return o.WithFields(o.DeepCopy().Object) }

// WithFields returns an object with other fields, from the same place.
func (o *Object) WithFields(fields Fields) *Object {
	return &Object{Unstructured: unstructured.Unstructured{Object: fields}, Pos: o.Pos, IsSubstituted: o.IsSubstituted}
}

// WithOwnMetadata returns a copy whose top level and metadata can be edited. All else is shared with o.
func (o *Object) WithOwnMetadata() *Object {
	fields := maps.Clone(o.Object)
	if metadata, ok := fields["metadata"].(Fields); ok {
		fields["metadata"] = runtime.DeepCopyJSONValue(metadata)
	}
	return o.WithFields(fields)
}

// InNamespace returns o as it would be in a namespace, or in none.
func (o *Object) InNamespace(namespace string) *Object {
	if o.GetNamespace() != namespace {
		o = o.WithOwnMetadata()
		o.SetNamespace(namespace)
	}
	return o
}

// Duplicate returns the error for an input that defines one object several times.
func Duplicate(copies ...*Object) error {
	first, second := copies[0], copies[1]
	times, where := "twice", fmt.Sprintf("at %s and at %s", first.Pos, second.Pos)
	if len(copies) > 2 {
		times, where = fmt.Sprintf("%d times", len(copies)), "first "+where
	}
	if first.GetAPIVersion() != second.GetAPIVersion() {
		where += fmt.Sprintf(", as %s and as %s", first.GetAPIVersion(), second.GetAPIVersion())
	}
	return fmt.Errorf("defined %s, %s", times, where)
}

// ID returns o's identity. An object that has only a generateName is identified by that.
func (o *Object) ID() ID {
	gvk := o.GroupVersionKind()
	return ID{
		Group: gvk.Group, Kind: gvk.Kind, Namespace: o.GetNamespace(), Name: cmp.Or(o.GetName(), o.GetGenerateName()),
	}
}

// Is reports whether o is of the given kind.
func (o *Object) Is(kind schema.GroupKind) bool {
	return o.GroupVersionKind().GroupKind() == kind
}

// Label returns one label's value. Unlike GetLabels it works beside a label that is not a string.
func (o *Object) Label(key string) string {
	return Get[string](o.Object, "metadata", "labels", key)
}

// Annotation returns one annotation's value, as Label does a label's.
func (o *Object) Annotation(key string) string {
	return Get[string](o.Object, "metadata", "annotations", key)
}

// An ID names an object. The API version is no part of it: a cluster serves one object in several.
type ID struct {
	Group, Kind, Namespace, Name string
}

// GroupKind returns the kind that id belongs to.
func (id ID) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: id.Group, Kind: id.Kind}
}

// String returns "Kind/name".
func (id ID) String() string { return id.Kind + "/" + id.Name }

// Qualified returns "namespace/Kind/name", or "Kind/name" where there is no namespace.
func (id ID) Qualified() string {
	if id.Namespace == "" {
		return id.String()
	}
	return id.Namespace + "/" + id.String()
}

// Compare orders IDs by namespace, group, kind and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Group, other.Group),
		cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Name, other.Name))
}
