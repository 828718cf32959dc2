package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/predict/stored"
	"kmt/internal/validate"
)

// predictLocally stands in for a dry run that the server cannot make, with such checks as need no server.
func (p *predictor) predictLocally(ctx context.Context, it *item, reason string) {
	it.Unvalidated = reason
	it.Err = p.checkNamespace(ctx, it)
	if it.Err != nil {
		return
	}
	it.After, it.Err = p.merge(ctx, it, it.Method)
	if conflicts := describeConflicts(it.Err); conflicts != nil {
		it.After, _ = p.merge(ctx, it, diff.Method{ServerSide: true, Manager: it.Method.Manager, Force: true})
		it.Err = conflicts
	}
	if it.Err != nil && it.unfilled != nil && it.Live != nil { // a variable may stand for another type than a string
		it.After, it.Err = p.merge(ctx, it, diff.Method{Manager: it.Method.Manager})
	}
	it.isInvalid = apierrors.IsInvalid(it.Err)
	if it.Err == nil {
		it.Err = p.validateLocally(ctx, it)
	}
	it.isRefused = it.Err != nil
}

// validateLocally checks it.After, to which it adds a custom kind's defaults.
func (p *predictor) validateLocally(ctx context.Context, it *item) error {
	faults, builtin := addedFaults(it.After, it.Live)
	isValidAsNew := false
	if !builtin {
		custom, err := p.models.custom(ctx, it.Desired.GroupVersionKind(), p.changedDefinition(it))
		if err != nil {
			return err
		}
		it.After = custom.Default(it.After)
		faults = custom.Validate(it.After, it.Live)
		isValidAsNew = len(faults) > 0 && it.Live != nil && len(custom.Validate(it.After, nil)) == 0
	}
	faults = slices.DeleteFunc(faults, func(f validate.Fault) bool {
		if f.Code == validate.UnknownField && it.plan.isLax && !it.Method.ServerSide {
			f.Path.Remove(it.After.Object)
			return true
		}
		value, _ := f.Path.Lookup(it.After.Object)
		return it.unfilled != nil && it.isUnfilled(value)
	})
	it.isInvalid = true
	if err := apivalidation.ValidateAnnotationsSize(it.After.GetAnnotations()); err != nil && it.isAnnotated() {
		return it.tooLargeToAnnotate(fmt.Errorf("metadata.annotations: %w", err))
	}
	if len(faults) > 0 {
		it.NeedsReplace = isValidAsNew
		return faultsError(faults)
	}
	if err := p.checkResize(ctx, it); err != nil {
		return err
	}
	if field := stored.ChangedImmutable(p.opts.Kinds, it.Live, it.After); field != nil {
		it.NeedsReplace = true
		return fmt.Errorf("%s: field is immutable", field)
	}
	it.isInvalid = false
	return nil
}

// addedFaults validates a built-in object, and leaves out what the live one has too.
// The server has accepted that, and it may be newer than kmt's types.
func addedFaults(after, live *manifest.Object) (faults []validate.Fault, builtin bool) {
	faults, builtin = validate.Builtin(after, validate.LatestMinor)
	if live == nil || len(faults) == 0 {
		return faults, builtin
	}
	accepted := map[[2]string]bool{}
	old, _ := validate.Builtin(live, validate.LatestMinor)
	for _, f := range old {
		accepted[[2]string{f.Path.String(), f.Message}] = true
	}
	isOld := func(f validate.Fault) bool { return accepted[[2]string{f.Path.String(), f.Message}] }
	return slices.DeleteFunc(faults, isOld), builtin
}

// faultsError joins faults into one error, or returns nil if there are none.
func faultsError(faults []validate.Fault) error {
	var messages []string
	for _, fault := range faults {
		messages = append(messages, fmt.Sprintf("%s: %s", fault.Path, fault.Message))
	}
	if messages == nil {
		return nil
	}
	return errors.New(strings.Join(messages, "; "))
}

// checkNamespace makes the check that the server would have made first, if the user may read namespaces.
func (p *predictor) checkNamespace(ctx context.Context, it *item) error {
	if it.Live != nil || it.ID.Namespace == "" ||
		p.toBeCreated[manifest.ID{Kind: kinds.Namespace.Kind, Name: it.ID.Namespace}] {
		return nil
	}
	resource, err := p.Client.AnyVersion(ctx, kinds.Namespace)
	if err != nil {
		return err
	}
	if namespace, err := p.get(ctx, collection{resource: resource}, it.ID.Namespace); namespace == nil && err == nil {
		return missingNamespace(it)
	}
	return nil
}

// merge computes the result of an apply without the server.
func (p *predictor) merge(ctx context.Context, it *item, method diff.Method) (*manifest.Object, error) {
	if it.Live == nil || method.Replace {
		return it.asWhole()
	}
	live := it.Live.WithOwnMetadata()
	live.SetAPIVersion(it.Desired.GetAPIVersion()) // they differ if the CRD is about to add this version
	var after *manifest.Object
	var err error
	if method.ServerSide {
		after, err = p.mergeServerSide(ctx, it, live, method)
	} else {
		after, err = p.mergeClientSide(ctx, it, live)
	}
	if err != nil {
		return nil, err
	}
	return stored.Normalize(mask.MergeStringData(after), live), nil
}

// asWhole is merge for a manifest that is sent whole.
func (it *item) asWhole() (*manifest.Object, error) {
	body, err := it.creationBody()
	after := manifest.New(nil)
	if err == nil {
		err = utiljson.Unmarshal(body, &after.Object)
	}
	if err != nil {
		return nil, err
	}
	if it.Live != nil {
		after.SetUID(it.Live.GetUID())
	} else {
		after = stored.Create(after)
	}
	return stored.Normalize(mask.MergeStringData(after), cmp.Or(it.liveOrPrevious(), manifest.New(nil))), nil
}

func (p *predictor) mergeClientSide(ctx context.Context, it *item, live *manifest.Object) (*manifest.Object, error) {
	patch, err := p.threeWay(ctx, it, live)
	if err != nil {
		return nil, err
	}
	after, err := patch.apply()
	if err != nil {
		return nil, err
	}
	return withField(after, "managedFields", manifest.Get[any](live.Object, "metadata", "managedFields")), nil
}

func (p *predictor) mergeServerSide(
	ctx context.Context, it *item, live *manifest.Object, method diff.Method,
) (*manifest.Object, error) {
	after, err := p.models.apply(ctx, it.Desired, live, method, p.changedDefinition(it))
	if err != nil || !it.takesOverFrom(after) {
		return after, err
	}
	if faults, _ := addedFaults(after, live); method.Tool == "" && len(faults) > 0 { // kubectl gets no further
		return after, nil
	}
	// Taking over from a client-side apply strips every default for the server to put back. kmt does not know them all
	// for built-in kinds, so there it takes over only what that apply's manifest had, and the defaults that it knows.
	var limit manifest.Fields
	if previous := it.previous(); previous != nil && isBuiltin(live) && !live.Is(kinds.Secret) {
		limit = stored.Normalize(previous, manifest.New(nil)).Object
	}
	return p.takeOver(ctx, it, after, method, limit)
}
