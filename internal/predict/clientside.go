package predict

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	kubectlutil "k8s.io/kubectl/pkg/util"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
	"kmt/internal/validate"
)

// annotated returns desired as a client-side apply sends it, with a copy of itself in an annotation.
func annotated(desired *manifest.Object) ([]byte, error) {
	return kubectlutil.GetModifiedConfiguration(&desired.WithOwnMetadata().Unstructured, true,
		unstructured.UnstructuredJSONScheme)
}

// modified returns the manifest as the applier sends it. Only kubectl's client-side apply adds the annotation.
func (it *item) modified() ([]byte, error) {
	if it.isAnnotated() {
		return annotated(it.Desired)
	}
	return json.Marshal(it.Desired.Object)
}

func (it *item) isAnnotated() bool {
	return !it.Method.ServerSide && !it.Method.Replace && it.plan.release == nil
}

// previous returns the manifest of the last client-side apply, or nil.
func (it *item) previous() *manifest.Object {
	if it.plan.release != nil {
		return it.plan.release.previous
	} else if fields := lastApplied(it.Live); fields != nil {
		return manifest.New(fields)
	}
	return nil
}

// creationBody returns what is posted for a new object. kubectl removes its nulls.
func (it *item) creationBody() ([]byte, error) {
	body, err := it.modified()
	var fields manifest.Fields
	if err == nil {
		err = utiljson.Unmarshal(body, &fields)
	}
	if err != nil {
		return nil, err
	}
	delete(manifest.Get[manifest.Fields](fields, "metadata"), "resourceVersion")
	dropNulls(fields)
	return json.Marshal(fields)
}

func dropNulls(fields manifest.Fields) {
	manifest.Walk(fields, nil, func(_ manifest.Path, value any) bool {
		maps.DeleteFunc(manifest.Get[manifest.Fields](value), func(_ string, child any) bool { return child == nil })
		return true
	})
}

// A threeWay is the patch of a client-side apply.
type threeWay struct {
	kind    types.PatchType
	body    []byte
	current []byte
	rules   strategicpatch.LookupPatchMeta // nil for a custom kind, whose lists are replaced
}

// threeWay computes the patch for a live object. kubectl takes the merge keys from the server's
// OpenAPI, which it parses anew for each object; the compiled-in types have the same.
func (p *predictor) threeWay(ctx context.Context, it *item, live *manifest.Object) (patch threeWay, err error) {
	desired, isHelm := it.Desired, it.plan.release != nil
	original := []byte(live.Annotation(manifest.LastApplied))
	var modified []byte
	var errs [3]error
	if isHelm {
		modified, errs[0] = json.Marshal(desired.Object)
		original = nil
	} else {
		modified, errs[0] = annotated(desired)
	}
	if isHelm && it.previous() != nil {
		original, errs[1] = json.Marshal(it.previous().Object)
	}
	// managedFields are half of the object, and no manifest sets them.
	patch.current, errs[2] = json.Marshal(withField(live, "managedFields", nil).Object)
	if err := errors.Join(errs[:]...); err != nil {
		return patch, err
	}

	patch.kind = types.MergePatchType
	switch typed, notBuiltin := kinds.Types().New(desired.GroupVersionKind()); {
	case notBuiltin == nil:
		patch.rules = lenientRules{strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(typed).Elem()}}
	case isHelm && original != nil: // it does not look at a live custom resource
		patch.body, err = jsonpatch.CreateMergePatch(original, modified)
	default:
		patch.body, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, patch.current)
		if !isHelm && err == nil && !patch.isEmpty() {
			patch.rules = p.models.patchRules(ctx, it.resource.GroupVersionKind)
		}
	}
	if patch.rules != nil {
		patch.kind = types.StrategicMergePatchType
		patch.body, err = parallel.Try(func() ([]byte, error) {
			return strategicpatch.CreateThreeWayMergePatch(original, modified, patch.current, patch.rules, true)
		})
	}
	// The library panics, in kubectl too, if a merge key is a list or a mapping, as in name: {APP}.
	if _, panicked := errors.AsType[*parallel.Panic](err); panicked {
		faults, _ := validate.Builtin(desired, validate.LatestMinor)
		err = cmp.Or(faultsError(faults), err)
	}
	if err != nil {
		return patch, fmt.Errorf("a client-side apply cannot compute its patch: %w", err)
	}
	return patch, nil
}

func (t threeWay) isEmpty() bool { return string(t.body) == "{}" }

// apply patches the live object as the server would, short of defaults and validation.
func (t threeWay) apply() (*manifest.Object, error) {
	var merged []byte
	var err error
	if t.rules == nil {
		merged, err = jsonpatch.MergePatch(t.current, t.body)
	} else {
		merged, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(t.current, t.body, t.rules)
	}
	if err != nil {
		return nil, err
	}
	result := manifest.New(nil)
	return result, utiljson.Unmarshal(merged, &result.Object)
}

// lenientRules let a field that kmt's types lack reach the server, which may be newer and will validate it.
type lenientRules struct {
	known strategicpatch.LookupPatchMeta
}

func (r lenientRules) LookupPatchMetadataForStruct(
	key string,
) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return r.lookup(strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct, key)
}

func (r lenientRules) LookupPatchMetadataForSlice(
	key string,
) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return r.lookup(strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice, key)
}

func (lenientRules) Name() string { return "" }

func (r lenientRules) lookup(
	in func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error),
	key string,
) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if r.known != nil {
		if below, meta, err := in(r.known, key); err == nil {
			return lenientRules{below}, meta, nil
		}
	}
	return lenientRules{}, strategicpatch.PatchMeta{}, nil
}
