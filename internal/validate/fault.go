// Package validate says, without a server, why the API server would refuse an object.
package validate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Fault is one reason to refuse an object. It never quotes a Secret's values.
type Fault struct {
	Path    manifest.Path
	Message string
	Code    diag.Code
	// ConflictsWith is the other field, where the fault is that two do not go together.
	ConflictsWith manifest.Path

	meant string // the field that an unknown one is taken to be a misspelling of
}

// The classes of fault. Each is a rule of kmt check.
const (
	UnknownField     diag.Code = "unknown-field"
	WrongType        diag.Code = "wrong-type"
	MissingField     diag.Code = "missing-field"
	InvalidValue     diag.Code = "invalid-value"
	SelectorMismatch diag.Code = "selector-mismatch"
	MissingVolume    diag.Code = "missing-volume"
	FailedRule       diag.Code = "cel-rule"
)

// tidy orders faults, and drops those that only follow from another.
func tidy(faults []Fault) []Fault {
	misspelt, mistyped := map[string]bool{}, map[string]bool{}
	for _, f := range faults {
		if f.meant != "" {
			misspelt[f.Path[:len(f.Path)-1].Key(f.meant).String()] = true
		}
		if f.Code == WrongType {
			mistyped[f.Path.String()] = true
		}
	}
	faults = slices.DeleteFunc(faults, func(f Fault) bool {
		for n := range len(f.Path) + 1 {
			at := f.Path[:n].String()
			if misspelt[at] && f.Code == MissingField || mistyped[at] && f.Code != WrongType {
				return true
			}
		}
		return false
	})
	// Writing a path out is slow, so it is done once for each fault and not for each comparison.
	byKey := map[[2]string]Fault{}
	for _, f := range slices.Backward(faults) {
		byKey[[2]string{f.Path.String(), f.Message}] = f
	}
	faults = faults[:0]
	for _, key := range slices.SortedFunc(maps.Keys(byKey), func(a, b [2]string) int {
		return slices.Compare(a[:], b[:])
	}) {
		faults = append(faults, byKey[key])
	}
	return faults
}

// adopt records the errors of a Kubernetes library, whose paths start at n.
func (n node) adopt(errs field.ErrorList) {
	for _, err := range errs {
		at := n.resolve(err.Field)
		// The OpenAPI validator repeats the path, as "spec.size in body should be…".
		_, detail, found := strings.Cut(err.Detail, " in body ")
		if !found {
			detail = err.Detail
		}
		// For a failed choice, it gives the path only there.
		if path, rest, isChoice := strings.Cut(detail, `" must validate `); isChoice && err.Field == "<nil>" {
			at, detail = n.resolve(strings.TrimPrefix(path, `"`)), "must validate "+rest
		}
		detail = brief(detail)
		switch err.Type {
		case field.ErrorTypeRequired:
			at.fault(MissingField, "required; %s", cmp.Or(detail, "add it"))
		case field.ErrorTypeTypeInvalid:
			wanted, _, _ := strings.Cut(strings.TrimPrefix(detail, "must be of type "), ":")
			at.mistyped(typeName(wanted))
		case field.ErrorTypeDuplicate:
			at.invalid("repeats an earlier entry")
		case field.ErrorTypeNotSupported:
			at.invalid("%smust be one of %s", at.quoted(),
				strings.ReplaceAll(strings.TrimPrefix(detail, "supported values: "), `"`, ""))
		default:
			at.invalid("%s%s", at.quoted(), cmp.Or(detail, strings.ToLower(err.Type.String())))
		}
	}
}

// brief cuts the examples and the regular expression from a library's message.
func brief(message string) string {
	message, _, _ = strings.Cut(message, " (e.g. ")
	message, _, _ = strings.Cut(message, " (regex used")
	return message
}

// resolve follows a path as the libraries write it. They do not escape keys, so only the data can say where one ends.
func (n node) resolve(path string) node {
	for path != "" && path != "<nil>" {
		path = strings.TrimPrefix(path, ".")
		bracket := strings.HasPrefix(path, "[")
		key, rest := path, ""
		if bracket {
			key, rest, _ = strings.Cut(path[1:], "]")
		} else if i := strings.IndexAny(path, ".["); i >= 0 {
			key, rest = path[:i], path[i:]
		}
		if index, err := strconv.Atoi(key); err == nil && index >= 0 && index < len(n.list()) {
			n, path = n.item(index), rest
			continue
		}
		for name := range n.fields() {
			tail, ok := strings.CutPrefix(path, name)
			if ok && !bracket && len(name) > len(key) && (tail == "" || tail[0] == '.' || tail[0] == '[') {
				key, rest = name, tail
			}
		}
		n, path = n.at(key), rest
	}
	return n
}
