package diff

import (
	"maps"
	"reflect"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// denoise returns copies of both sides without what a server adds for its own bookkeeping.
func denoise(before, after *manifest.Object, keepManagedFields bool) (_, _ *manifest.Object) {
	oldCopy, newCopy := withoutBookkeeping(before, keepManagedFields), withoutBookkeeping(after, keepManagedFields)
	// A status is a manifest's to change only in a custom kind that has no status subresource.
	switch {
	case before == nil:
	case after != nil && reflect.DeepEqual(before.Object["status"], after.Object["status"]):
		delete(oldCopy.Object, "status")
		delete(newCopy.Object, "status")
	case before.GetUID() != "" && (after == nil || after.GetUID() != before.GetUID()):
		delete(oldCopy.Object, "status")
	}
	return oldCopy, newCopy
}

func withoutBookkeeping(o *manifest.Object, keepManagedFields bool) *manifest.Object {
	if o == nil {
		return nil
	}
	o = o.Clone()
	if o.Is(kinds.Job) && o.GetUID() != "" {
		dropJobUID(o)
	}
	metadata := manifest.Get[manifest.Fields](o.Object, "metadata")
	for _, key := range []string{"creationTimestamp", "generation", "resourceVersion", "selfLink", "uid"} {
		delete(metadata, key)
	}
	for _, entry := range manifest.Get[[]any](metadata, "managedFields") {
		delete(manifest.Get[manifest.Fields](entry), "time")
	}
	if !keepManagedFields {
		delete(metadata, "managedFields")
	}
	annotations := manifest.Get[manifest.Fields](metadata, "annotations")
	delete(annotations, manifest.LastApplied)
	if o.GroupVersionKind().Group == "apps" {
		delete(annotations, "deployment.kubernetes.io/revision")
		delete(annotations, "deprecated.daemonset.template.generation")
	}
	dropIfEmpty(metadata, "annotations")
	dropIfEmpty(metadata, "labels")
	dropNullTimestamps(o.Object)
	return o
}

// dropJobUID removes the labels and selector that the server makes from a Job's uid.
func dropJobUID(job *manifest.Object) {
	uid := string(job.GetUID())
	for _, pattern := range []string{"metadata/labels", "spec/template/metadata/labels", "spec/selector/matchLabels"} {
		for _, labels := range manifest.Find[manifest.Fields](job.Object, nil, pattern) {
			maps.DeleteFunc(labels, func(_ string, value any) bool { return value == uid })
		}
	}
	spec := manifest.Get[manifest.Fields](job.Object, "spec")
	dropIfEmpty(manifest.Get[manifest.Fields](spec, "selector"), "matchLabels")
	dropIfEmpty(spec, "selector")
}

func dropIfEmpty(fields manifest.Fields, key string) {
	if child, isMap := fields[key].(manifest.Fields); fields[key] == nil || isMap && len(child) == 0 {
		delete(fields, key)
	}
}

// dropNullTimestamps removes what servers before 1.34, and many generators, put in each template's metadata.
func dropNullTimestamps(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropNullTimestamps(item)
		}
	case manifest.Fields:
		if metadata := manifest.Get[manifest.Fields](value, "metadata"); metadata["creationTimestamp"] == nil {
			delete(metadata, "creationTimestamp")
		}
		for _, child := range value {
			dropNullTimestamps(child)
		}
	}
}
