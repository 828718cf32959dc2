package predict

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// These stand in for the server's checks of an update.

// changedImmutable returns a well-known immutable field that differs, or "".
func changedImmutable(known kinds.Table, live, after *manifest.Object) string {
	if live == nil {
		return ""
	}
	kind, _ := known.Lookup(live.GroupVersionKind().GroupKind())
	fields := kind.Immutable
	frozen := (live.Is(kinds.ConfigMap) || live.Is(kinds.Secret)) && manifest.Get[bool](live.Object, "immutable")
	if frozen {
		fields = []string{"type", "data", "binaryData", "immutable"}
	}
	isJob := live.Is(kinds.Job)
	if isJob {
		fields = immutableInJob(live, fields)
	}
	for _, field := range fields {
		keys := strings.Split(field, "/")
		before, now := manifest.Get[any](live.Object, keys...), manifest.Get[any](after.Object, keys...)
		// In other kinds, a field that one side lacks may be a default that kmt does not know.
		if (frozen || isJob || before != nil && now != nil) && !reflect.DeepEqual(before, now) {
			return manifest.Keys(keys...).String()
		}
	}
	return ""
}

// immutableInJob leaves out what only some Jobs may change.
func immutableInJob(live *manifest.Object, fields []string) []string {
	fields = slices.Clone(fields)
	if manifest.Get[string](live.Object, "spec", "completionMode") == "Indexed" {
		fields = slices.DeleteFunc(fields, func(field string) bool { return field == "spec/completions" })
	}
	if manifest.Get[bool](live.Object, "spec", "suspend") { // where its pods run is still open
		fields[slices.Index(fields, "spec/template")] = "spec/template/spec/containers"
	}
	return fields
}

// checkResize makes the server's checks of a claim's new size. It needs the claim's class, if the user may read that.
func (p *predictor) checkResize(ctx context.Context, it *item) error {
	if it.Live == nil || it.ID.GroupKind() != kinds.Claim {
		return nil
	}
	size := func(o *manifest.Object, keys ...string) *resource.Quantity {
		quantity, _ := resource.ParseQuantity(manifest.Get[string](o.Object, append(keys, "storage")...)) // or else it is 0
		return &quantity
	}
	const field = "spec.resources.requests.storage"
	wanted := size(it.After, "spec", "resources", "requests")
	growth := wanted.Cmp(*size(it.Live, "spec", "resources", "requests"))
	switch isBound := manifest.Get[string](it.Live.Object, "status", "phase") == "Bound"; {
	case growth < 0 && (!isBound || wanted.Cmp(*size(it.Live, "status", "capacity")) <= 0):
		it.NeedsReplace = true
		return errors.New(field + ": a claim cannot shrink")
	case growth <= 0:
		return nil
	case !isBound:
		it.NeedsReplace = true
		return errors.New(field + ": only a bound claim can grow")
	}
	name := manifest.Get[string](it.Live.Object, "spec", "storageClassName")
	class, err := p.getByID(ctx, manifest.ID{Group: "storage.k8s.io", Kind: "StorageClass", Name: cmp.Or(name, alias)})
	if err == nil && (class == nil || !manifest.Get[bool](class.Object, "allowVolumeExpansion")) {
		it.isInvalid = false // it is admission that refuses it
		return errors.New(field + ": the claim's StorageClass does not allow it to grow")
	}
	return nil
}
