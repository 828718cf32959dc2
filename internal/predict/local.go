package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/validate"
)

// predictLocally stands in for a dry run that the server cannot make, with such checks as need no server.
func (p *predictor) predictLocally(ctx context.Context, it *item, reason string) {
	it.Unvalidated = reason
	if it.Err = p.checkNamespace(ctx, it); it.Err != nil {
		return
	}
	it.After, it.Err = p.merge(ctx, it, it.Method)
	if conflicts := describeConflicts(it.Err); conflicts != nil {
		it.After, _ = p.merge(ctx, it, Method{ServerSide: true, Manager: it.Method.Manager, Force: true})
		it.Err = conflicts
	}
	if it.Err != nil {
		return
	}

	faults, builtin := validate.Builtin(it.After)
	if !builtin {
		custom, err := p.models.custom(ctx, it.Desired.GroupVersionKind(), p.newDefinition(it))
		if err != nil {
			it.Err = err
			return
		}
		it.After = custom.Default(it.After)
		if faults = custom.Validate(it.After, it.Live); len(faults) > 0 && it.Live != nil {
			it.NeedsReplace = len(custom.Validate(it.After, nil)) == 0
		}
	}
	if len(faults) > 0 {
		it.Err = faultsError(faults)
	} else if field := changedImmutable(it.Live, it.After); field != "" {
		it.Err, it.NeedsReplace = fmt.Errorf("%s: field is immutable", field), true
	}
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
	if it.Live != nil || it.ID.Namespace == "" || p.arriving[manifest.ID{Kind: kinds.Namespace.Kind, Name: it.ID.Namespace}] {
		return nil
	}
	resource, err := p.client.AnyVersion(ctx, kinds.Namespace)
	if err != nil {
		return err
	}
	if namespace, err := p.get(ctx, shelf{resource: resource}, it.ID.Namespace); namespace == nil && err == nil {
		return missingNamespace(it)
	}
	return nil
}

// merge computes the result of an apply without the server.
func (p *predictor) merge(ctx context.Context, it *item, method Method) (*manifest.Object, error) {
	if it.Live == nil {
		after := it.Desired.Clone()
		dropNulls(after.Object)
		return settle(mask.Fold(after), cmp.Or(it.Match.Old, manifest.New(nil))), nil
	}
	live := it.Live.WithOwnMetadata()
	live.SetAPIVersion(it.Desired.GetAPIVersion()) // they differ if the CRD is about to add this version
	var after *manifest.Object
	var err error
	if method.ServerSide {
		if after, err = p.models.apply(ctx, it.Desired, live, method, p.newDefinition(it)); err != nil {
			return nil, err
		}
	}
	// Taking over from a client-side apply strips every default for the server to put back. Where
	// kmt does not know them all, a client-side merge stands in: it removes the same of the manifest's fields.
	knowsDefaults := !isBuiltin(live) || live.Is(kinds.Secret)
	if method.ServerSide && knowsDefaults {
		if after, err = p.takeOver(ctx, it, after, method); err != nil {
			return nil, err
		}
	} else if !method.ServerSide || len(clientSideManagers(live)) > 0 {
		patch, err := newThreeWay(it.Desired, live)
		if err != nil {
			return nil, err
		}
		if after, err = patch.apply(); err != nil {
			return nil, err
		}
		if owners := manifest.Get[any](live.Object, "metadata", "managedFields"); owners != nil {
			manifest.Get[manifest.Fields](after.Object, "metadata")["managedFields"] = owners
		}
	}
	return settle(mask.Fold(after), live), nil
}

// changedImmutable returns a well-known immutable field that differs, or "".
func changedImmutable(live, after *manifest.Object) string {
	if live == nil {
		return ""
	}
	kind, _ := kinds.Lookup(live.GroupVersionKind().GroupKind())
	fields := kind.Immutable
	if (live.Is(kinds.ConfigMap) || live.Is(kinds.Secret)) && manifest.Get[bool](live.Object, "immutable") {
		fields = []string{"type", "data", "binaryData", "immutable"}
	}
	for _, field := range fields {
		keys := strings.Split(field, "/")
		before, now := manifest.Get[any](live.Object, keys...), manifest.Get[any](after.Object, keys...)
		if before != nil && now != nil && !reflect.DeepEqual(before, now) {
			return manifest.Keys(keys...).String()
		}
	}
	return ""
}
