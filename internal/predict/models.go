package predict

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"kmt/internal/cluster"
	"kmt/internal/diff"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/validate"
)

const (
	gvkExtension = "x-kubernetes-group-version-kind"
	objectMeta   = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
)

// models hold the schemas that local work needs: the server's, or a definition's if one is given.
// A kind is always asked for with the same definition.
type models struct {
	client   *cluster.Client
	managers memo.Map[schema.GroupVersionKind, *managedfields.FieldManager]
	schemas  memo.Map[schema.GroupVersionKind, *validate.Schema]
}

// apply makes a server-side apply with the server's own merging code.
func (m *models) apply(
	ctx context.Context, desired, live *manifest.Object, method diff.Method, def *definition,
) (*manifest.Object, error) {
	gvk := desired.GroupVersionKind()
	manager, err := m.managers.Get(gvk, func() (*managedfields.FieldManager, error) {
		schemas, err := m.openAPI(ctx, gvk, def)
		if err != nil {
			return nil, err
		}
		types, err := managedfields.NewTypeConverter(schemas, false)
		if err != nil {
			return nil, err
		}
		return managedfields.NewDefaultCRDFieldManager(types, sameShape{}, unstructuredscheme.NewUnstructuredDefaulter(),
			unstructuredscheme.NewUnstructuredCreator(), gvk, gvk.GroupVersion(), "", nil)
	})
	if err != nil {
		return nil, err
	}
	applied := desired.DeepCopy()
	delete(applied.Object, "status") // the server ignores it
	merged, err := manager.Apply(live.DeepCopy(), applied, method.Manager, method.Force)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(merged)
	if err == nil && !isBuiltin(live) {
		err = refuseEmptied(desired, fields)
	}
	return manifest.New(fields), err
}

// refuseEmptied is for a custom resource. The merge makes null of a mapping that loses all its keys, and a CRD refuses
// that.
func refuseEmptied(desired *manifest.Object, merged manifest.Fields) (err error) {
	manifest.Walk(merged, nil, func(at manifest.Path, value any) bool {
		if value == nil && at[0].Key != "metadata" && at.Counterpart(desired.Object) != nil {
			err = apierrors.NewInvalid(desired.ID().GroupKind(), desired.GetName(),
				field.ErrorList{field.Invalid(field.NewPath(at.String()), nil, emptiedAdvice)})
		}
		return err == nil
	})
	return err
}

const emptiedAdvice = "the apply makes null of a mapping that it empties; leave that out"

func (m *models) openAPI(
	ctx context.Context, gvk schema.GroupVersionKind, def *definition,
) (map[string]*spec.Schema, error) {
	if def == nil {
		return m.client.Schemas(ctx, gvk.GroupVersion())
	}
	// A CRD does not describe metadata. Any small built-in group does.
	schemas, err := m.client.Schemas(ctx, schema.GroupVersion{Group: "coordination.k8s.io", Version: "v1"})
	if err != nil {
		return nil, err
	}
	kind, err := recode[spec.Schema](def.schema)
	if err != nil {
		return nil, err
	}
	kind.SetProperty("apiVersion", *spec.StringProperty()).SetProperty("kind", *spec.StringProperty()).
		SetProperty("metadata", *spec.RefProperty("#/components/schemas/" + objectMeta))
	kind.AddExtension(gvkExtension, []any{manifest.Fields{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind}})
	schemas = maps.Clone(schemas)
	schemas[gvk.Kind] = kind
	return schemas, nil
}

// custom returns the schema that validates a custom kind.
func (m *models) custom(ctx context.Context, gvk schema.GroupVersionKind, def *definition) (*validate.Schema, error) {
	return m.schemas.Get(gvk, func() (*validate.Schema, error) {
		if def != nil {
			return validate.NewSchema(def.schema)
		}
		schemas, err := m.client.Schemas(ctx, gvk.GroupVersion())
		if err != nil {
			return nil, err
		}
		published := schemaOf(gvk, schemas)
		if published == nil {
			return nil, fmt.Errorf("the server publishes no schema for %s", gvk.Kind)
		}
		props, err := recode[apiextensionsv1.JSONSchemaProps](published)
		if err != nil {
			return nil, err
		}
		openReferences(props)
		return validate.NewSchema(props)
	})
}

// schemaOf returns nil if the kind has none.
func schemaOf(gvk schema.GroupVersionKind, schemas map[string]*spec.Schema) *spec.Schema {
	for _, published := range schemas {
		var gvks []metav1.GroupVersionKind
		if published.Extensions.GetObject(gvkExtension, &gvks) == nil && slices.Contains(gvks, metav1.GroupVersionKind(gvk)) {
			return published
		}
	}
	return nil
}

// patchRules returns the merge keys of a kind that has no Go type here, such as a CRD or that of an aggregated API.
// They are nil if it takes no strategic patch.
func (m *models) patchRules(ctx context.Context, gvk schema.GroupVersionKind) strategicpatch.LookupPatchMeta {
	if gvk.Empty() || !m.client.TakesStrategicPatch(ctx, gvk) {
		return nil
	}
	schemas, _ := m.client.Schemas(ctx, gvk.GroupVersion()) // it has just been read
	return lenientRules{strategicpatch.PatchMetaFromOpenAPIV3{Schema: schemaOf(gvk, schemas), SchemaList: schemas}}
}

// openReferences allows any value where a published schema refers to another, as it does for metadata.
func openReferences(props *apiextensionsv1.JSONSchemaProps) {
	if props.Ref != nil || len(props.AllOf) == 1 && props.AllOf[0].Ref != nil {
		*props = apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	}
	for name, property := range props.Properties {
		openReferences(&property)
		props.Properties[name] = property
	}
	if props.Items != nil && props.Items.Schema != nil {
		openReferences(props.Items.Schema)
	}
}

// recode converts between two Go types for the same JSON.
func recode[T any](from any) (*T, error) {
	text, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	to := new(T)
	return to, json.Unmarshal(text, to)
}

// sameShape converts between API versions by name alone, as a CRD without a conversion webhook does.
type sameShape struct{ runtime.ObjectConvertor }

func (sameShape) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	object, isUnstructured := in.(*unstructured.Unstructured)
	gvk, ok := target.KindForGroupVersionKinds([]schema.GroupVersionKind{in.GetObjectKind().GroupVersionKind()})
	if !ok || !isUnstructured {
		return nil, errors.New("cannot convert to " + target.Identifier())
	}
	converted := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	converted.SetGroupVersionKind(gvk)
	return converted, nil
}
