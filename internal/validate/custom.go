package validate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"kmt/internal/manifest"
)

// A Schema checks the objects of one custom kind with the API server's own code. It is safe for concurrent use.
type Schema struct {
	structure *structural.Structural
	openAPI   validation.SchemaValidator
	rules     func() *cel.Validator // nil where there are none; compiling them is slow
}

// NewSchema prepares one version's schema.
func NewSchema(props *apiextensionsv1.JSONSchemaProps) (*Schema, error) {
	if props == nil {
		return nil, errors.New("the definition has no schema")
	}
	internal, structure, err := structureOf(props)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(internal)
	if err != nil {
		return nil, err
	}
	rules := sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structure, true, celconfig.PerCallLimit) })
	return &Schema{structure: structure, openAPI: openAPI, rules: rules}, nil
}

func structureOf(
	props *apiextensionsv1.JSONSchemaProps,
) (*apiextensions.JSONSchemaProps, *structural.Structural, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(props, &internal,
		nil); err != nil {
		return nil, nil, err
	}
	structure, err := structural.NewStructural(&internal)
	return &internal, structure, err
}

// Default returns a copy of o with the schema's defaults filled in. Unknown fields stay, for Validate to find.
func (s *Schema) Default(o *manifest.Object) *manifest.Object {
	o = o.Clone()
	defaulting.PruneNonNullableNullsWithoutDefaults(o.Object, s.structure)
	defaulting.Default(o.Object, s.structure)
	return o
}

// Validate checks o as a new object or, if old is not nil, as an update of old.
// It passes over the values in status, which the server most often discards.
func (s *Schema) Validate(o, old *manifest.Object) []Fault {
	o = s.Default(o)
	n := root(o)
	builtins().conform(n.at("metadata"), reflect.TypeFor[metav1.ObjectMeta](), false)
	checkMetadata(n, content.IsDNS1123Subdomain)

	pruned := o.Clone().Object
	for _, path := range pruning.PruneWithOptions(pruned, s.structure, true,
		structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		at := n.resolve(path)
		at.unknown(s.fieldsAt(at.path[:len(at.path)-1]))
	}

	ctx := context.Background()
	errs := objectmeta.Validate(ctx, nil, pruned, s.structure, false)
	var before any
	var options []cel.Option
	if old == nil {
		errs = append(errs, validation.ValidateCustomResource(nil, pruned, s.openAPI)...)
	} else {
		// The server lets a value that was already wrong stay as it is.
		before = s.Default(old).Object
		pair := common.NewCorrelatedObject(pruned, before, &model.Structural{Structural: s.structure})
		options = append(options, cel.WithRatcheting(pair))
		errs = append(errs, validation.ValidateCustomResourceUpdate(nil, pruned, before, s.openAPI,
			validation.WithRatcheting(pair))...)
	}
	if old == nil || len(listtype.ValidateListSetsAndMaps(nil, s.structure, old.Object)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structure, pruned)...)
	}
	errs = slices.DeleteFunc(errs, inStatus)
	n.adopt(errs)

	if !slices.ContainsFunc(errs, blocksRules) && s.rules() != nil {
		errs, _ = s.rules().Validate(ctx, nil, s.structure, pruned, before, celconfig.RuntimeCELCostBudget, options...)
		for _, err := range slices.DeleteFunc(errs, inStatus) {
			n.resolve(err.Field).fault(FailedRule, "%s", cmp.Or(err.Detail, err.Type.String()))
		}
	}
	return tidy(n.faults)
}

func inStatus(err *field.Error) bool { return strings.HasPrefix(err.Field+".", "status.") }

// blocksRules reports whether an error makes the server skip CEL rules.
func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany,
		field.ErrorTypeTypeInvalid,
	}, err.Type)
}

// fieldsAt returns the names of the fields that the schema allows in the mapping at path.
func (s *Schema) fieldsAt(path manifest.Path) []string {
	at := s.structure
	for _, step := range path {
		switch property, ok := at.Properties[step.Key]; {
		case step.InList:
			at = at.Items
		case ok:
			at = &property
		case at.AdditionalProperties != nil:
			at = at.AdditionalProperties.Structural
		default:
			at = nil
		}
		if at == nil {
			return nil
		}
	}
	return slices.Collect(maps.Keys(at.Properties))
}
