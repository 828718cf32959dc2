package predict

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"kmt/internal/manifest"
)

// An ownerEntry is an entry of managedFields, read in place: decoding them all costs more than the rest of a diff.
type ownerEntry struct {
	manager, subresource string
	operation            metav1.ManagedFieldsOperationType
	time                 string // RFC 3339 in UTC, which sorts as text
	fields               manifest.Fields
}

func ownerEntries(o *manifest.Object) []ownerEntry {
	var entries []ownerEntry
	for _, entry := range manifest.Get[[]any](o.Object, "metadata", "managedFields") {
		entries = append(entries, ownerEntry{
			manager:     manifest.Get[string](entry, "manager"),
			subresource: manifest.Get[string](entry, "subresource"),
			operation:   metav1.ManagedFieldsOperationType(manifest.Get[string](entry, "operation")),
			time:        manifest.Get[string](entry, "time"),
			fields:      manifest.Get[manifest.Fields](entry, "fieldsV1"),
		})
	}
	return entries
}

func (e ownerEntry) isApply() bool { return e.operation == metav1.ManagedFieldsOperationApply }

func (e ownerEntry) ownsAnnotation(key string) bool {
	return manifest.Get[any](e.fields, "f:metadata", "f:annotations", "f:"+key) != nil
}

// isClientSide reports whether the entry is that of the last client-side apply.
func (e ownerEntry) isClientSide() bool {
	return !e.isApply() && e.ownsAnnotation(manifest.LastApplied)
}

// lastApplied returns the manifest of that apply, or nil.
func lastApplied(live *manifest.Object) (fields manifest.Fields) {
	_ = utiljson.Unmarshal([]byte(live.Annotation(manifest.LastApplied)), &fields) // any other text is no manifest
	return fields
}

// An ownedField is a field that an entry names.
type ownedField struct {
	at manifest.Path
	// in has its value in each of some objects, or nil.
	in []any
	// isLeaf says that the entry names nothing below it, and isItem that it owns it as an item of a list.
	isLeaf, isItem bool
}

// walk visits the fields of an entry that the first of some objects has, in order. It enters one if visit returns true.
func (e ownerEntry) walk(visit func(ownedField) bool, objects ...any) {
	var walk func(owned manifest.Fields, parent ownedField)
	walk = func(owned manifest.Fields, parent ownedField) {
		for _, key := range slices.Sorted(maps.Keys(owned)) {
			below, step := manifest.Get[manifest.Fields](owned[key]), stepTo(key)
			f := ownedField{in: make([]any, len(parent.in)), isLeaf: len(below) == 0}
			index := 0
			for i := range slices.Backward(parent.in) {
				f.in[i], index = step(parent.in[i])
			}
			if f.in[0] == nil {
				continue
			}
			if name, isField := strings.CutPrefix(key, "f:"); isField {
				f.at = parent.at.Key(name)
			} else {
				f.at, f.isItem = parent.at.Item(index, f.in[0]), f.isLeaf || below["."] != nil
			}
			if visit(f) {
				walk(below, f)
			}
		}
	}
	walk(e.fields, ownedField{in: objects})
}

// stepTo returns the way from a mapping or a list to what a key of managedFields names. That gives nil if it is absent.
func stepTo(key string) func(parent any) (child any, index int) {
	if name, isField := strings.CutPrefix(key, "f:"); isField || key == "." {
		return func(parent any) (any, int) { return manifest.Get[any](parent, name), 0 }
	}
	element, _ := fieldpath.DeserializePathElement(key) // the zero element matches nothing
	matches := func(item any, mayLack bool) bool {
		if element.Key == nil {
			return element.Value != nil && value.Equals(*element.Value, value.NewValueInterface(item))
		}
		return !slices.ContainsFunc(*element.Key, func(key value.Field) bool {
			own := manifest.Get[any](item, key.Name)
			return (own != nil || !mayLack) && !value.Equals(key.Value, value.NewValueInterface(own))
		})
	}
	return func(parent any) (any, int) {
		items := manifest.Get[[]any](parent)
		// A manifest may leave a part of the key to a default.
		for _, mayLack := range []bool{false, true} {
			if i := slices.IndexFunc(items, func(item any) bool { return matches(item, mayLack) }); i >= 0 {
				return items[i], i
			}
		}
		return nil, 0
	}
}

// union returns the fields that either of two entries has. Both are shared with the result.
func union(a, b manifest.Fields) manifest.Fields {
	if a == nil {
		return b
	}
	both := maps.Clone(a)
	for key, below := range b {
		ours, theirs := manifest.Get[manifest.Fields](a[key]), manifest.Get[manifest.Fields](below)
		merged := union(ours, theirs)
		if ours != nil && (len(ours) == 0) != (len(theirs) == 0) { // an empty mapping stands for the field itself
			merged["."] = manifest.Fields{}
		}
		both[key] = merged
	}
	return both
}

// within returns the part of an entry's fields that a manifest sets.
func within(owned manifest.Fields, set any) manifest.Fields {
	part := manifest.Fields{}
	for key, below := range owned {
		fields := manifest.Get[manifest.Fields](below)
		if child, _ := stepTo(key)(set); key == "." {
			part[key] = below
		} else if inner := within(fields, child); child != nil && (len(inner) > 0 || len(fields) == 0) {
			part[key] = inner
		}
	}
	return part
}
