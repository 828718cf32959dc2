package stored

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// assigned are the immutable fields that the server or a controller fills in where a manifest leaves them out.
var assigned = []string{"spec/clusterIP", "spec/storageClassName", "spec/volumeName", "spec/nodeAffinity"}

// ChangedImmutable returns a well-known immutable field that differs between two stored objects, or nil.
// before may be nil.
func ChangedImmutable(known kinds.Table, before, after *manifest.Object) manifest.Path {
	if before == nil {
		return nil
	}
	kind, _ := known.Lookup(before.GroupVersionKind().GroupKind())
	fields := kind.Immutable
	switch {
	case (before.Is(kinds.ConfigMap) || before.Is(kinds.Secret)) && manifest.Get[bool](before.Object, "immutable"):
		fields = []string{"type", "data", "binaryData", "immutable"}
	case before.Is(kinds.Job):
		fields = immutableInJob(before, fields)
	}
	for _, field := range fields {
		keys := strings.Split(field, "/")
		was, is := withoutEmpties(manifest.Get[any](before.Object, keys...)),
			withoutEmpties(manifest.Get[any](after.Object, keys...))
		// In a custom kind, a field that one side lacks may be a default that kmt does not know.
		isOpen := (was == nil || is == nil) && (slices.Contains(assigned, field) || !kinds.IsBuiltin(before.ID().Group))
		if !isOpen && !reflect.DeepEqual(was, is) {
			return manifest.Keys(keys...)
		}
	}
	return nil
}

// immutableInJob leaves out what only some Jobs may change.
func immutableInJob(job *manifest.Object, fields []string) []string {
	fields = slices.Clone(fields)
	if manifest.Get[string](job.Object, "spec", "completionMode") == "Indexed" {
		fields = slices.DeleteFunc(fields, func(field string) bool { return field == "spec/completions" })
	}
	if manifest.Get[bool](job.Object, "spec", "suspend") { // where its pods run is still open
		fields[slices.Index(fields, "spec/template")] = "spec/template/spec/containers"
	}
	return fields
}

// Refusal returns why the server would refuse to go from one manifest of an object to the next, or "". A default that
// only one of them spells out is no change.
func Refusal(known kinds.Table, before, after *manifest.Object) string {
	if kind, _ := known.Lookup(before.GroupVersionKind().GroupKind()); kind.Immutable == nil &&
		!manifest.Get[bool](before.Object, "immutable") {
		return ""
	}
	isHeadless := func(o *manifest.Object) bool { return manifest.Get[string](o.Object, "spec", "clusterIP") == "None" }
	switch hasAddress := manifest.Get[string](before.Object, "spec", "type") != "ExternalName"; {
	case before.Is(kinds.Service) && hasAddress && !isHeadless(before) && isHeadless(after):
		return "spec.clusterIP is immutable"
	case before.Is(kinds.Claim) && shrinks(before, after):
		return "spec.resources.requests.storage cannot shrink"
	}
	before, after = Pair(before, after)
	if field := ChangedImmutable(known, before, after); field != nil {
		return field.String() + " is immutable"
	}
	return ""
}

func shrinks(before, after *manifest.Object) bool {
	size := func(claim *manifest.Object) (resource.Quantity, error) {
		return resource.ParseQuantity(manifest.Get[string](claim.Object, "spec", "resources", "requests", "storage"))
	}
	old, oldErr := size(before)
	now, newErr := size(after)
	return oldErr == nil && newErr == nil && now.Cmp(old) < 0
}
