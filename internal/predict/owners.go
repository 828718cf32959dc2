package predict

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"kmt/internal/diff"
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

// countShared counts the owned fields that a manifest sets. A list counts as one.
func countShared(owned, desired manifest.Fields) (count int) {
	for key, value := range desired {
		below, isOwned := owned["f:"+key].(manifest.Fields)
		if fields, isMapping := value.(manifest.Fields); isMapping && len(below) > 0 {
			count += countShared(below, fields)
		} else if isOwned {
			count++
		}
	}
	return count
}

// noteOtherAppliers is for an object whose method is a guess. If the guess is wrong, a removal goes unseen.
func (it *item) noteOtherAppliers() {
	if it.Live == nil {
		return
	}
	for _, entry := range ownerEntries(it.Live) {
		if entry.isApply() && entry.subresource == "" && entry.manager != it.Method.Manager {
			it.Note(diff.Warning, nil, "kmt cannot tell how it is applied; if that is by %s, "+
				"pass --server-side --field-manager %[1]s", entry.manager)
		}
	}
}

func (e ownerEntry) size() int { return countKeys(e.fields) }

func countKeys(fields manifest.Fields) int {
	count := len(fields)
	for _, child := range fields {
		count += countKeys(manifest.Get[manifest.Fields](child))
	}
	return count
}

// noteOtherOwners names the manager of each field that the apply would take from it, as from an autoscaler.
func (it *item) noteOtherOwners() {
	for _, entry := range ownerEntries(it.Live) {
		ours := entry.manager == it.Method.Manager && entry.subresource == "" && entry.isApply() == it.Method.ServerSide
		if ours || entry.subresource == "status" || entry.manager == kubectlClientSide ||
			entry.manager == "before-first-apply" {
			continue
		}
		var set fieldpath.Set
		text, err := json.Marshal(entry.fields)
		if err != nil || set.FromJSON(bytes.NewReader(text)) != nil {
			continue
		}
		owner := entry.manager
		if entry.subresource != "" {
			owner += " (through " + entry.subresource + ")"
		}
		set.Leaves().Iterate(func(owned fieldpath.Path) {
			at, before := follow(it.Live.Object, owned)
			_, after := follow(it.After.Object, owned)
			if before != nil && !reflect.DeepEqual(before, after) && !isBookkeeping(at) {
				it.Note(diff.OtherOwner, at, "%s was set by %s", at, owner)
			}
		})
	}
}

func isBookkeeping(at manifest.Path) bool {
	return manifest.Keys("status").Covers(at) || at.Covers(manifest.Keys("metadata", "annotations", manifest.LastApplied))
}

// follow returns the value at a managed field's path, or nil.
func follow(current any, owned fieldpath.Path) (at manifest.Path, found any) {
	for _, element := range owned {
		if element.FieldName != nil {
			at, current = at.Key(*element.FieldName), manifest.Get[any](current, *element.FieldName)
			continue
		}
		items := manifest.Get[[]any](current)
		i := slices.IndexFunc(items, func(item any) bool {
			if element.Key == nil {
				return element.Value != nil && value.Equals(*element.Value, value.NewValueInterface(item))
			}
			return !slices.ContainsFunc(*element.Key, func(key value.Field) bool {
				return !value.Equals(key.Value, value.NewValueInterface(manifest.Get[any](item, key.Name)))
			})
		})
		if i < 0 {
			return at, nil
		}
		at, current = at.Item(i, items[i]), items[i]
	}
	return at, current
}
