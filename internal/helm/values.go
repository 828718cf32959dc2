package helm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"
	"sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// Values are a release's. As in helm, a number from a file is a float64, and one from --set is an int64.
// A string may have tokens of package mask in it, and a scalar may be a Secret.
type Values = manifest.Fields

// A Secret is a string or a number that comes from one.
type Secret struct{ Value any }

// Placeholder is in each value that kmt cannot have.
const Placeholder = "stand-in"

// ReadValues parses one document as helm does. Its error has the line, and quotes nothing.
func ReadValues(document manifest.Chunk) (values Values, _ error) {
	if err := manifest.CheckLimits(document); err != nil {
		return nil, err
	}
	if yaml.Unmarshal([]byte(document.Text), &values) != nil {
		_, err := document.Decode()
		return nil, cmp.Or(err, document.Pos.Errorf("values must be a mapping"))
	}
	return values, nil
}

// ReadValuesFile merges the documents of a file, as helm 4 does. second is where one follows the first, if any does.
func ReadValuesFile(name string, data []byte) (values Values, second diag.Position, _ error) {
	text, err := manifest.Text(name, data)
	if err != nil {
		return nil, second, diag.Of(err)
	}
	for _, document := range manifest.Split(name, text) {
		more, err := ReadValues(document)
		if err != nil {
			return nil, second, err
		} else if len(values) > 0 && len(more) > 0 {
			second = cmp.Or(second, document.Pos)
		}
		values = Merge(values, more)
	}
	return values, second, nil
}

// Merge returns new values, in which those of over win. Only mappings are merged, and the rest are shared.
func Merge(base, over Values) Values {
	merged := Values{}
	maps.Copy(merged, base)
	for key, value := range over {
		ours, isMapping := value.(Values)
		if theirs, areBoth := merged[key].(Values); isMapping && areBoth {
			value = Merge(theirs, ours)
		}
		merged[key] = value
	}
	return merged
}

// MapScalars returns a copy of some values with each scalar replaced.
func MapScalars(value any, replace func(at manifest.Path, scalar any) any) any {
	return mapValues(value, func(key string) string { return key }, replace)
}

func mapValues(value any, rename func(key string) string, replace func(at manifest.Path, scalar any) any) any {
	var visit func(at manifest.Path, value any) any
	visit = func(at manifest.Path, value any) any {
		switch value := value.(type) {
		case Values:
			fields := make(Values, len(value))
			for _, key := range slices.Sorted(maps.Keys(value)) {
				fields[rename(key)] = visit(at.Key(key), value[key])
			}
			return fields
		case []any:
			items := make([]any, len(value))
			for i, item := range value {
				items[i] = visit(at.Item(i, nil), item)
			}
			return items
		}
		return replace(at, value)
	}
	return visit(nil, value)
}

// AsSecret marks all the strings and numbers in a value.
func AsSecret(value any) any {
	return MapScalars(value, func(_ manifest.Path, scalar any) any {
		switch scalar.(type) {
		case string, float64, int64:
			return Secret{scalar}
		}
		return scalar
	})
}

// A Setting is a flag such as --set.
type Setting struct {
	// Path and Text are in the syntax of that flag. With IsLiteral, Text is in none.
	Path, Text                    string
	IsString, IsLiteral, IsSecret bool
}

// Clone returns values that share nothing with these.
func Clone(values Values) Values {
	return MapScalars(values, func(_ manifest.Path, scalar any) any { return scalar }).(Values)
}

// Set applies a setting in place, so it also reaches the values that share a mapping with these.
func Set(values Values, s Setting) error {
	apply := func(into Values) error {
		switch line := s.Path + "=" + s.Text; {
		case s.IsLiteral:
			return strvals.ParseIntoFile(s.Path+"=text", into, func([]rune) (any, error) { return s.Text, nil })
		case s.IsString:
			return strvals.ParseIntoString(line, into)
		default:
			return strvals.ParseInto(line, into)
		}
	}
	own := Values{}
	if err := cmp.Or(apply(own), apply(values)); err != nil && (s.IsSecret || mask.HasToken(s.Text)) {
		return errors.New("helm cannot set the value there; a comma in it starts another")
	} else if err != nil {
		return fmt.Errorf("helm cannot set this: %w", err)
	}
	MapScalars(own, func(at manifest.Path, scalar any) any {
		if _, steps := at.Lookup(values); s.IsSecret && scalar != nil && steps == len(at) {
			at.Replace(values, AsSecret(scalar))
		}
		return nil
	})
	return nil
}

var encrypted = memo.Regexp(`^ENC\[AES256_GCM,.*,type:(\w+)\]$`)

// WithoutCiphertext puts a placeholder for each value that SOPS has encrypted, and returns those.
func WithoutCiphertext(values Values) (_ Values, ciphertexts []string) {
	if manifest.Get[string](values, "sops", "mac") != "" || manifest.Get[Secret](values, "sops", "mac").Value != nil {
		values = maps.Clone(values)
		delete(values, "sops")
	}
	return MapScalars(values, func(_ manifest.Path, scalar any) any {
		text := manifest.Get[string](scalar) + manifest.Get[string](manifest.Get[Secret](scalar).Value)
		m := encrypted().FindStringSubmatch(text)
		if m == nil {
			return scalar
		}
		ciphertexts = append(ciphertexts, text)
		if m[1] == "bool" { // either choice would be a guess
			return nil
		}
		return Placeholder
	}).(Values), ciphertexts
}

var needsEscape = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

// integerFlags returns a --set for each int64 that is no Secret. No file can give helm one, and a template can tell.
func integerFlags(values Values) (flags []string) {
	MapScalars(values, func(at manifest.Path, scalar any) any {
		number, isInteger := scalar.(int64)
		if !isInteger || mask.HasToken(at.String()) {
			return nil
		}
		path := ""
		for _, step := range at {
			if step.InList {
				path += "[" + strconv.Itoa(step.Index) + "]"
			} else {
				path += "." + needsEscape.Replace(step.Key)
			}
		}
		flags = append(flags, fmt.Sprintf("--set=%s=%d", path[1:], number))
		return nil
	})
	return flags
}
