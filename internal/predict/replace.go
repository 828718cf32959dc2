package predict

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// dryRunReplace sends the whole manifest in the place of the live object.
func (p *predictor) dryRunReplace(ctx context.Context, it *item, method diff.Method) (*manifest.Object, error) {
	body, err := json.Marshal(withField(it.Desired, "resourceVersion", it.Live.GetResourceVersion()).Object)
	if err != nil {
		return nil, err
	}
	after, err := p.send(ctx, it, "", body, method)
	if apierrors.IsConflict(err) {
		return nil, errMoved
	}
	return after, err
}

// recreate predicts that the applier deletes the live object and creates the manifest, if it is one that does.
func (p *predictor) recreate(ctx context.Context, it *item) {
	why := cmp.Or(it.plan.always, it.plan.ifChanged)
	if why == "" && it.isInvalid {
		why = it.plan.ifRefused
	}
	if why == "" || it.Live == nil || it.Err != nil && !it.isInvalid {
		return
	}
	if it.Err == nil && it.plan.always == "" && !it.Method.Replace && !diff.Differ(it.Live, it.After) {
		return
	}
	fresh, unvalidated, err := p.asNew(ctx, it)
	if err != nil {
		it.Err, it.NeedsReplace = err, false
		it.Note(diff.Warning, nil, "the live object is deleted before the new one is refused, as %s", why)
		return
	}
	if it.plan.always == "" && !diff.Differ(it.Live, fresh) { // it comes back as it is
		fresh, why = it.Live, ""
	}
	it.After, it.Recreated, it.Err, it.NeedsReplace, it.isRefused = fresh, why, nil, false, false
	if it.Unvalidated == "" {
		it.Unvalidated = unvalidated
	}
}

// alias is a name that no object has.
const alias = "kmt-dry-run-5f0c1e"

// asNew returns what the manifest would be as a new object. The server takes a dry run of that only under another name.
// unvalidated is set if it could not be asked.
func (p *predictor) asNew(ctx context.Context, it *item) (fresh *manifest.Object, unvalidated string, _ error) {
	other := &item{resource: it.resource, plan: it.plan, Outcome: diff.Outcome{ID: it.ID, Method: it.Method}}
	other.ID.Name, other.Desired = alias, withField(it.Desired, "name", alias)
	body, err := other.creationBody()
	if err != nil {
		return nil, "", err
	}
	patch := types.PatchType("")
	if it.Method.ServerSide {
		patch = types.ApplyPatchType
	}
	err = errors.New("it was not asked")
	if it.Unvalidated == "" {
		fresh, _, err = p.Client.DryRun(ctx, other.write(patch, body, it.Method))
	}
	// The name of some kinds must fit their content, and a Service's ports and address are still the live one's.
	needsOwnName := it.Desired.Is(kinds.Service) || it.Desired.Is(kinds.CRD) || it.ID.Kind == "APIService"
	switch {
	case err == nil:
		named := manifest.MapTexts(fresh.Object, func(text string) string {
			return strings.ReplaceAll(text, alias, it.ID.Name)
		})
		return withoutPlaceholders(manifest.New(named.(manifest.Fields)), it.Desired, nil), "", nil
	case apierrors.IsInvalid(err) && !needsOwnName && it.unfilled == nil:
		return nil, "", errors.New(strings.ReplaceAll(err.Error(), alias, it.ID.Name))
	}
	other.ID, other.Desired, other.unfilled, other.Match.Old = it.ID, it.Desired, it.unfilled, it.Live
	other.After, err = p.merge(ctx, other, it.Method)
	if err == nil {
		other.After = withoutPlaceholders(other.After, it.Desired, nil)
		err = p.validateLocally(ctx, other)
	}
	return other.After, "a new object cannot be tried beside the live one", err
}

// changedField returns a reason if a field of the manifest differs in the live object, or "".
func (it *item) changedField(keys ...string) string {
	if it.Live == nil {
		return ""
	}
	at := manifest.Keys(keys...)
	if reflect.DeepEqual(at.Counterpart(it.Live.Object), at.Counterpart(it.Desired.Object)) {
		return ""
	}
	return fmt.Sprintf("%s changes", at)
}
