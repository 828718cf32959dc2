package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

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
	if it.Err != nil {
		return
	}

	faults, builtin := addedFaults(it.After, it.Live)
	if !builtin {
		custom, err := p.models.custom(ctx, it.Desired.GroupVersionKind(), p.changedDefinition(it))
		if err != nil {
			it.Err = err
			return
		}
		it.After = custom.Default(it.After)
		faults = custom.Validate(it.After, it.Live)
		if len(faults) > 0 && it.Live != nil {
			it.NeedsReplace = len(custom.Validate(it.After, nil)) == 0
		}
	}
	if len(faults) > 0 {
		it.Err = faultsError(faults)
	} else if field := changedImmutable(it.Live, it.After); field != "" {
		it.Err, it.NeedsReplace = fmt.Errorf("%s: field is immutable", field), true
	}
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
	if it.Live == nil {
		after := it.Desired.Clone()
		dropNulls(after.Object)
		return stored.Normalize(mask.MergeStringData(after), cmp.Or(it.Match.Old, manifest.New(nil))), nil
	}
	live := it.Live.WithOwnMetadata()
	live.SetAPIVersion(it.Desired.GetAPIVersion()) // they differ if the CRD is about to add this version
	var after *manifest.Object
	var err error
	if method.ServerSide {
		after, err = p.models.apply(ctx, it.Desired, live, method, p.changedDefinition(it))
		if err != nil {
			return nil, err
		}
	}
	// Taking over from a client-side apply strips every default for the server to put back. Where
	// kmt does not know them all, a client-side merge stands in: it removes the same of the manifest's fields.
	knowsDefaults := !isBuiltin(live) || live.Is(kinds.Secret)
	if method.ServerSide && knowsDefaults {
		after, err = p.takeOver(ctx, it, after, method)
		if err != nil {
			return nil, err
		}
	} else if !method.ServerSide || len(clientSideManagers(live)) > 0 {
		patch, err := newThreeWay(it.Desired, live)
		if err != nil {
			return nil, err
		}
		after, err = patch.apply()
		if err != nil {
			return nil, err
		}
		if owners := manifest.Get[any](live.Object, "metadata", "managedFields"); owners != nil {
			manifest.Get[manifest.Fields](after.Object, "metadata")["managedFields"] = owners
		}
	}
	return stored.Normalize(mask.MergeStringData(after), live), nil
}

// changedImmutable returns a well-known immutable field that differs, or "".
func changedImmutable(live, after *manifest.Object) string {
	if live == nil {
		return ""
	}
	kind, _ := kinds.Lookup(live.GroupVersionKind().GroupKind())
	fields := kind.Immutable
	frozen := (live.Is(kinds.ConfigMap) || live.Is(kinds.Secret)) && manifest.Get[bool](live.Object, "immutable")
	if frozen {
		fields = []string{"type", "data", "binaryData", "immutable"}
	}
	for _, field := range fields {
		keys := strings.Split(field, "/")
		before, now := manifest.Get[any](live.Object, keys...), manifest.Get[any](after.Object, keys...)
		// In other kinds, a field that one side lacks may be a default that kmt does not know.
		if (frozen || before != nil && now != nil) && !reflect.DeepEqual(before, now) {
			return manifest.Keys(keys...).String()
		}
	}
	return ""
}
