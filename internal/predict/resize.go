package predict

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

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
