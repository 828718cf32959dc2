package predict

import (
	"cmp"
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

// creationBody returns what a client-side apply posts for a new object. kubectl removes its nulls.
func creationBody(desired *manifest.Object) ([]byte, error) {
	body, err := annotated(desired)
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

// newThreeWay computes kubectl's patch. kubectl takes the merge keys from the server's
// OpenAPI, which it parses anew for each object; the compiled-in types have the same.
func newThreeWay(desired, live *manifest.Object) (threeWay, error) {
	modified, err := annotated(desired)
	if err != nil {
		return threeWay{}, err
	}
	slim := manifest.New(maps.Clone(live.Object))
	metadata := maps.Clone(manifest.Get[manifest.Fields](live.Object, "metadata"))
	delete(metadata, "managedFields") // half of the object, and no manifest sets it
	slim.Object["metadata"] = metadata
	patch := threeWay{kind: types.MergePatchType}
	patch.current, err = json.Marshal(slim.Object)
	if err != nil {
		return patch, err
	}
	original := []byte(live.Annotation(manifest.LastApplied))

	if typed, notBuiltin := kinds.Types().New(desired.GroupVersionKind()); notBuiltin != nil {
		patch.body, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, patch.current)
	} else {
		patch.kind, patch.rules = types.StrategicMergePatchType, lenientRules{
			strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(typed).Elem()},
		}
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
