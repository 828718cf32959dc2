package template

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	gotemplate "text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A VariesError is the call of a function whose result differs each time.
type VariesError struct{ Function string }

func (e VariesError) Error() string {
	return "its template calls " + e.Function + ", whose result differs each time"
}

// varying matches the functions that read the clock or make something at random.
var varying = memo.Regexp(`^(?:now|ago|rand.*|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|gen[A-Z].*)$`)

// functions are those of Argo CD. Go's own that make strings are among them, so that they are held to the limits too.
var functions = sync.OnceValue(func() map[string]any {
	all := sprig.GenericFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	for name := range all {
		if varying().MatchString(name) {
			all[name] = func(...any) (string, error) { return "", VariesError{name} }
		}
	}
	maps.Copy(all, map[string]any{
		"normalize": Normalize, "slugify": slugify, "toYaml": toYAML, "fromYaml": fromYAML[Params],
		"fromYamlArray": fromYAML[[]any], "keys": sortedKeys, "values": sortedValues,
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": gotemplate.HTMLEscaper, "js": gotemplate.JSEscaper, "urlquery": gotemplate.URLQueryEscaper,
	})
	return all
})

// Normalize makes a text fit to be an object's name.
func Normalize(text string) string {
	const longest = 253
	name := strings.Map(func(r rune) rune {
		if r == '.' || r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(text))
	return strings.Trim(name[:min(len(name), longest)], "-.")
}

// slugify takes a text, and before that perhaps the greatest length, and whether to keep words whole.
func slugify(args ...any) string {
	longest, keepsWords := 50, true
	if len(args) > 1 {
		longest = args[0].(int) // the template package makes an error of a panic
	}
	if len(args) > 2 {
		keepsWords = args[1].(bool)
	}
	words := strings.FieldsFunc(Normalize(args[len(args)-1].(string)), func(r rune) bool { return r == '.' || r == '-' })
	slug := strings.Join(words, "-")
	switch {
	case longest <= 0 || len(slug) <= longest:
		return slug
	case keepsWords:
		return slug[:cmp.Or(max(strings.LastIndex(slug[:longest+1], "-"), 0), longest)]
	}
	return strings.TrimRight(slug[:longest], "-")
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML[T any](text string) (value T, err error) {
	err = Unmarshal(text, &value)
	return value, err
}

// Unmarshal reads YAML as Argo CD does, with every number as a float. It holds aliases and nesting to kmt's limits.
func Unmarshal(text string, into any) error {
	if err := manifest.CheckLimits(manifest.Split("", text)...); err != nil {
		return err
	}
	return yaml.Unmarshal([]byte(text), into)
}

// sortedKeys and sortedValues stand for functions that give them in any order.
func sortedKeys(dicts ...Params) (keys []string) {
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict Params) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// keepingHidden returns a function whose text is a token if it was made from one. In capitals or in base64, a token
// would be shown, and a weak password could be guessed against it.
func keepingHidden(function any) any {
	hasToken := func(value reflect.Value) bool {
		switch value := value.Interface().(type) {
		case string:
			return mask.HasToken(value)
		case []any: // the rest of the arguments, or a list
			return slices.ContainsFunc(value, func(item any) bool { return mask.HasToken(manifest.Get[string](item)) })
		}
		return false
	}
	return around(function, func(args []reflect.Value, call func() []reflect.Value) []reflect.Value {
		results := call()
		if text, _ := results[0].Interface().(string); text != "" && mask.Tokens(text) == text &&
			slices.ContainsFunc(args, hasToken) {
			results[0] = reflect.ValueOf(mask.TokenOf(text))
		}
		return results
	})
}

// around returns a function of the same type, which leaves each call to wrapper.
func around(function any, wrapper func(args []reflect.Value, call func() []reflect.Value) []reflect.Value) any {
	f := reflect.ValueOf(function)
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		return wrapper(args, func() []reflect.Value { return call(args) })
	}).Interface()
}
