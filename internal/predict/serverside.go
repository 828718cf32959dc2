package predict

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// An applier may take over the fields of other managers, and then apply to remove those that its manifest lacks.
// The handing over is a real write, so both steps are made here, and the server gets only their result.

func (p *predictor) dryRunServerSide(ctx context.Context, it *item, method diff.Method) (*manifest.Object, error) {
	// Helm makes no first apply. And if the manifest is that of the last client-side one, that could tell nothing.
	applied := it.Live
	if !it.takesOverFrom(it.Live) || it.Method.Tool != diff.Helm && !p.isAsLastApplied(ctx, it, method) {
		body, err := json.Marshal(it.Desired.Object)
		if err != nil {
			return nil, err
		}
		applied, err = p.send(ctx, it, types.ApplyPatchType, body, method)
		if err != nil || it.Live == nil || !it.takesOverFrom(applied) {
			return applied, err
		}
	}
	migrated, err := p.takeOver(ctx, it, applied, method, nil)
	if err != nil {
		return nil, err
	}
	// That also removed the server's defaults. A dry run of the result puts them back, and validates it.
	body, err := p.mergePatch(it.Live, migrated)
	if err != nil {
		return nil, err
	}
	return p.send(ctx, it, types.MergePatchType, body, diff.Method{Manager: method.Manager})
}

// takesOverFrom reports whether an object, which may be nil, has a manager whose fields the apply takes over.
func (it *item) takesOverFrom(o *manifest.Object) bool {
	return o != nil && it.plan.takesOver != nil && slices.ContainsFunc(ownerEntries(o), it.isTakenOver)
}

func (it *item) isTakenOver(entry ownerEntry) bool {
	return entry.subresource == "" && it.plan.takesOver(entry)
}

// isAsLastApplied reports whether the manifest is that of the last client-side apply, and has no conflict with that. It
// has one where the server has put a default inside a value that is owned whole.
func (p *predictor) isAsLastApplied(ctx context.Context, it *item, method diff.Method) bool {
	patch, err := p.threeWay(ctx, it, it.Live)
	if err == nil && patch.isEmpty() && !method.Force {
		_, err = p.models.apply(ctx, it.Desired, it.Live, method, nil)
	}
	return err == nil && patch.isEmpty()
}

// takeOver makes both steps. If limit is set, a client-side apply hands over only the fields that are in that.
func (p *predictor) takeOver(
	ctx context.Context, it *item, applied *manifest.Object, method diff.Method, limit manifest.Fields,
) (*manifest.Object, error) {
	if method.Tool == diff.Flux || method.Tool == diff.Helm { // kubectl's code applies first, and these do not
		applied = it.Live.WithOwnMetadata()
		applied.SetAPIVersion(it.Desired.GetAPIVersion())
	}
	var kept []any
	var fields manifest.Fields
	entries := manifest.Get[[]any](applied.Object, "metadata", "managedFields")
	for i, entry := range ownerEntries(applied) {
		switch {
		case limit != nil && entry.isClientSide() && it.isTakenOver(entry):
			fields = union(fields, within(entry.fields, limit))
		case it.isTakenOver(entry), entry.manager == method.Manager && entry.isApply() && entry.subresource == "":
			fields = union(fields, entry.fields)
		default:
			kept = append(kept, entries[i])
		}
	}
	handed := withField(applied, "managedFields", append(kept, manifest.Fields{
		"manager": method.Manager, "operation": string(metav1.ManagedFieldsOperationApply),
		"apiVersion": applied.GetAPIVersion(), "fieldsType": "FieldsV1", "fieldsV1": fields,
	}))
	return p.models.apply(ctx, it.Desired, handed, method, p.changedDefinition(it))
}

// keepFirstApply is for kubectl, which applies before it takes over, and only warns if it then cannot apply again.
func (p *predictor) keepFirstApply(ctx context.Context, it *item) {
	if !it.isInvalid || it.Method.Tool != "" || !it.Method.ServerSide || !it.takesOverFrom(it.Live) {
		return
	}
	first := *it
	first.plan.takesOver, first.Err, first.NeedsReplace, first.isInvalid, first.isRefused = nil, nil, false, false, false
	p.predictUpdate(ctx, &first)
	if first.Err == nil {
		first.Note(diff.ServerWarning, nil, "kubectl cannot remove what its client-side apply has set, so the apply after "+
			"this one fails: %v", it.Err)
		*it = first
	}
}

func isBuiltin(o *manifest.Object) bool { return kinds.IsBuiltin(o.GroupVersionKind().Group) }

func (p *predictor) mergePatch(from, to *manifest.Object) ([]byte, error) {
	if !p.opts.ShowManagedFields { // they are half of the object
		from, to = withField(from, "managedFields", nil), withField(to, "managedFields", nil)
	}
	before, err1 := json.Marshal(from.Object)
	after, err2 := json.Marshal(to.Object)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}
