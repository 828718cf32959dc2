package predict

import (
	"context"
	"encoding/json"
	"errors"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

func (p *predictor) dryRunServerSide(ctx context.Context, it *item, method diff.Method) (*manifest.Object, error) {
	body, err := json.Marshal(it.Desired.Object)
	if err != nil {
		return nil, err
	}
	after, err := p.send(ctx, it, types.ApplyPatchType, body, method)
	if err != nil || it.Live == nil {
		return after, err
	}
	migrated, err := p.takeOver(ctx, it, after, method)
	if err != nil || migrated == after {
		return migrated, err
	}
	// That also removed the server's defaults. A dry run of the result puts them back, and validates it.
	body, err = mergePatch(it.Live, migrated)
	if err != nil {
		return nil, err
	}
	return p.send(ctx, it, types.MergePatchType, body, diff.Method{Manager: method.Manager})
}

// takeOver does what kubectl does after the first server-side apply of an object that was applied client-side:
// it hands the old manager's fields over, and applies again to remove those that the manifest has dropped.
// The handing over is a real write, so both steps are made here. It returns applied itself if they change nothing.
func (p *predictor) takeOver(
	ctx context.Context, it *item, applied *manifest.Object, method diff.Method,
) (*manifest.Object, error) {
	formerManagers := clientSideManagers(applied)
	if len(formerManagers) == 0 {
		return applied, nil
	}
	if err := csaupgrade.UpgradeManagedFields(applied, sets.New(formerManagers...), method.Manager); err != nil {
		return nil, err
	}
	migrated, err := p.models.apply(ctx, it.Desired, applied, method, p.changedDefinition(it))
	if err != nil || isBuiltin(applied) {
		return migrated, err
	}
	// The server's merge makes null of a mapping that loses all its keys, and a CRD refuses that. kubectl only warns.
	result := migrated
	manifest.Walk(migrated.Object["spec"], manifest.Keys("spec"), func(at manifest.Path, value any) bool {
		if value == nil && len(at) > 1 && it.emptiesAt(at) {
			it.Note(diff.Warning, at, "%s is empty, so the apply cannot remove what a client-side apply set; leave it out", at)
			result = applied
		}
		return true
	})
	return result, nil
}

// emptiesAt reports whether the manifest has an empty mapping at a path.
func (it *item) emptiesAt(at manifest.Path) (empty bool) {
	manifest.Walk(it.Desired.Object, nil, func(path manifest.Path, value any) bool {
		if fields, ok := value.(manifest.Fields); ok && len(fields) == 0 && at.Covers(path) {
			empty = true
		}
		return path.Covers(at)
	})
	return empty
}

func isBuiltin(o *manifest.Object) bool { return kinds.IsBuiltin(o.GroupVersionKind().Group) }

func mergePatch(from, to *manifest.Object) ([]byte, error) {
	before, err1 := json.Marshal(from.Object)
	after, err2 := json.Marshal(to.Object)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}
