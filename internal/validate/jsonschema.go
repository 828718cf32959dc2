package validate

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"kmt/internal/manifest"
)

// A JSONSchema checks custom resources as the API server would by the CRD that it was made from. It is safe for
// concurrent use.
//
// The server's validator has no $ref and no if, so it is given one value at a time. The usual library has both, but
// compiles its metaschemas at start-up, which slows that of every command by a fifth.
type JSONSchema struct {
	forbids bool
	types   []string
	values  spec.SchemaProps

	properties  map[string]*JSONSchema
	patterns    []patternSchema
	otherFields *JSONSchema
	required    []string
	dependents  map[string]*JSONSchema
	firstItems  []*JSONSchema
	otherItems  *JSONSchema

	allOf, anyOf, oneOf        []*JSONSchema
	not, when, then, otherwise *JSONSchema

	// isResource allows apiVersion, kind and metadata. isPartial says that some keyword is not checked.
	hasDefault, isResource, isPartial bool
}

type patternSchema struct {
	pattern *regexp.Regexp
	schema  *JSONSchema
}

// The limits on the work for one object. References can form a loop, or double the work at each level.
const (
	maxSchemaSteps = 2_000_000
	maxSchemaDepth = 10 * manifest.MaxDepth
)

// A schemaWalk is the validation of one object.
type schemaWalk struct {
	isUnknown    func(string) bool
	steps, depth int
	// guesses counts the values and the keywords that were passed over.
	guesses int
}

// Validate checks o as a new object. A text for which isUnknown holds may stand for any value.
func (s *JSONSchema) Validate(o *manifest.Object, isUnknown func(string) bool) ([]Fault, error) {
	n, w := root(o), &schemaWalk{isUnknown: isUnknown}
	w.check(n, s)
	if w.steps > maxSchemaSteps {
		return nil, errors.New("its JSON Schema refers to itself without end, or takes more than the limit of steps")
	}
	n.faults = slices.DeleteFunc(n.faults, func(f Fault) bool {
		return f.Code != UnknownField && manifest.Keys("status").Covers(f.Path)
	})
	builtins().conform(n.at("metadata"), reflect.TypeFor[metav1.ObjectMeta](), false)
	checkMetadata(n, content.IsDNS1123Subdomain)
	return tidy(n.faults), nil
}

// check takes nil for a schema that allows anything.
func (w *schemaWalk) check(n node, s *JSONSchema) {
	w.steps++
	if w.depth > maxSchemaDepth {
		w.steps += maxSchemaSteps
	}
	switch {
	case s == nil || w.steps > maxSchemaSteps:
		return
	case s.forbids:
		n.invalid("may not be set")
		return
	case n.text() != "" && w.isUnknown(n.text()):
		w.guesses++
		return
	case !s.takes(n.value):
		n.mistyped(typeNames(s.types))
		return
	case s.isPartial:
		w.guesses++
	}
	w.depth++
	s.checkValue(n)
	if n.fields() != nil {
		w.checkFields(n, s)
	}
	for i := range n.list() {
		if i < len(s.firstItems) {
			w.check(n.item(i), s.firstItems[i])
		} else {
			w.check(n.item(i), s.otherItems)
		}
	}
	w.checkConditions(n, s)
	w.depth--
}

func (s *JSONSchema) takes(value any) bool {
	has := func(name string) bool { return s.types == nil || slices.Contains(s.types, name) }
	switch value := value.(type) {
	case manifest.Fields:
		return has("object")
	case []any:
		return has("array")
	case string:
		return has("string")
	case bool:
		return has("boolean")
	case int64:
		return has("integer") || has("number")
	case float64:
		return has("number") || has("integer") && value == math.Trunc(value)
	}
	return has("null")
}

func typeNames(types []string) string {
	var names []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(types))) {
		if name != "null" {
			names = append(names, typeName(name))
		}
	}
	return cmp.Or(strings.Join(names, " or "), "null")
}

func (s *JSONSchema) checkValue(n node) {
	schema := &spec.Schema{SchemaProps: s.values}
	if _, isText := n.value.(string); isText && schema.Format != "" {
		schema.Type = []string{"string"}
		_ = validation.StripUnsupportedFormatsPostProcess(schema) // it never fails
	} else {
		schema.Format = ""
	}
	if n.value != nil && !reflect.ValueOf(schema.SchemaProps).IsZero() {
		n.adopt(validation.ValidateCustomResource(nil, n.value, validation.NewSchemaValidatorFromOpenAPI(schema)))
	}
}

func (w *schemaWalk) checkFields(n node, s *JSONSchema) {
	isResource := s.isResource || len(n.path) == 0
	for key, value := range n.fields() {
		var schemas []*JSONSchema
		if schema := s.properties[key]; schema != nil {
			schemas = append(schemas, schema)
		}
		for _, p := range s.patterns {
			if p.pattern.MatchString(key) {
				schemas = append(schemas, p.schema)
			}
		}
		switch isOwn := isResource && (key == "apiVersion" || key == "kind" || key == "metadata"); {
		case isOwn && key == "metadata" && schemas != nil: // a CRD declares only the fields that it restricts
			faults, _ := w.try(n.at(key), schemas[0])
			n.faults = append(n.faults, slices.DeleteFunc(faults, func(f Fault) bool { return f.Code == UnknownField })...)
			continue
		case schemas != nil || isOwn || s.otherFields == nil:
		case s.otherFields.forbids:
			n.at(key).unknown(slices.Collect(maps.Keys(s.properties)))
		default:
			schemas = append(schemas, s.otherFields)
		}
		if value != nil { // the server drops a field that is null
			for _, schema := range schemas {
				w.check(n.at(key), schema)
			}
			w.check(n, s.dependents[key])
		}
	}
	for _, key := range s.required {
		value, isWritten := n.fields()[key]
		property := s.properties[key]
		if value == nil && (property == nil || !property.hasDefault && (!isWritten || !property.takes(nil))) {
			n.at(key).fault(MissingField, "required; add it")
		}
	}
}

// try returns the faults that a schema finds. If there are none, isSure says that nothing was passed over.
func (w *schemaWalk) try(n node, s *JSONSchema) (_ []Fault, isSure bool) {
	guesses := w.guesses
	n.report = &report{secret: n.secret}
	w.check(n, s)
	return n.faults, w.guesses == guesses
}

func (w *schemaWalk) checkConditions(n node, s *JSONSchema) {
	for _, part := range s.allOf {
		w.check(n, part)
	}
	w.choose(n, s.anyOf)
	if w.choose(n, s.oneOf) > 1 {
		n.invalid("fits more than one of the forms that the schema allows; keep the fields of one")
	}
	if s.not != nil {
		if faults, isSure := w.try(n, s.not); len(faults) == 0 && isSure {
			n.invalid("%shas a form that the schema forbids", n.quoted())
		}
	}
	if s.when != nil {
		if faults, isSure := w.try(n, s.when); len(faults) > 0 {
			w.check(n, s.otherwise)
		} else if isSure {
			w.check(n, s.then)
		}
	}
}

// choose returns how many of some forms surely fit. If none can, it reports the faults of the nearest.
func (w *schemaWalk) choose(n node, forms []*JSONSchema) (fitting int) {
	var misses [][]Fault
	var types, missing []string
	for _, form := range forms {
		switch faults, isSure := w.try(n, form); {
		case len(faults) > 0:
			misses, types = append(misses, tidy(faults)), append(types, form.types...)
		case isSure:
			fitting++
		}
	}
	if len(misses) < len(forms) || len(forms) == 0 {
		return fitting
	}
	// A form of another type is the farthest. Then come those with more faults, and with faults nearer the top.
	distance := func(faults []Fault) (sum float64) {
		for _, f := range faults {
			if len(f.Path) == len(n.path) && f.Code == WrongType {
				return math.Inf(1)
			}
			sum += 1 / float64(1+len(f.Path)-len(n.path))
		}
		return sum
	}
	for _, faults := range misses {
		if f := faults[0]; len(faults) == 1 && f.Code == MissingField && len(f.Path) == len(n.path)+1 {
			missing = append(missing, f.Path[len(n.path)].Key)
		}
	}
	missing = slices.Compact(slices.Sorted(slices.Values(missing)))
	switch nearest := slices.MinFunc(misses, func(a, b []Fault) int { return cmp.Compare(distance(a), distance(b)) }); {
	case types != nil && !slices.ContainsFunc(forms, func(form *JSONSchema) bool { return form.takes(n.value) }):
		n.mistyped(typeNames(types))
	case len(missing) > 1 && len(nearest) == 1 && nearest[0].Code == MissingField:
		n.fault(MissingField, "needs one of %s", strings.Join(missing, ", "))
	default:
		n.faults = append(n.faults, nearest...)
	}
	return 0
}
