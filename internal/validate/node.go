package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A node is one place in an object, with the means to find fault with it.
// A check on a value passes where the value is absent or of another type: those are faults of their own.
type node struct {
	value any
	path  manifest.Path
	other manifest.Path
	*report
}

type report struct {
	faults []Fault
	minor  int  // of the release of Kubernetes
	secret bool // values may not be quoted
}

func (n node) fields() manifest.Fields { return manifest.Get[manifest.Fields](n.value) }
func (n node) list() []any             { return manifest.Get[[]any](n.value) }
func (n node) text() string            { return manifest.Get[string](n.value) }
func (n node) isTrue() bool            { return manifest.Get[bool](n.value) }
func (n node) number() int64           { return manifest.Get[int64](n.value) }
func (n node) keys() []string          { return slices.Sorted(maps.Keys(n.fields())) }

// isSet reports whether the server would see anything here. An empty mapping counts: emptyDir is one.
func (n node) isSet() bool {
	list, isList := n.value.([]any)
	return n.value != nil && n.value != "" && (!isList || len(list) > 0)
}

func (n node) has(key string) bool { return node{value: n.fields()[key]}.isSet() }

func (n node) at(keys ...string) node {
	return node{manifest.Get[any](n.value, keys...), n.path.Key(keys...), n.other, n.report}
}

func (n node) item(i int) node {
	return node{n.list()[i], n.path.Item(i, n.list()[i]), n.other, n.report}
}

// against returns n for faults that are faults only because of another field.
func (n node) against(other node) node {
	n.other = other.path
	return n
}

// each returns the items of the lists under the given keys.
func (n node) each(keys ...string) []node {
	var items []node
	for _, key := range keys {
		list := n.at(key)
		for i := range list.list() {
			items = append(items, list.item(i))
		}
	}
	return items
}

func (n node) fault(reason diag.Code, format string, args ...any) {
	n.faults = append(n.faults, Fault{
		Path: n.path, ConflictsWith: n.other, Code: reason, Message: fmt.Sprintf(format, args...),
	})
}

func (n node) invalid(format string, args ...any) { n.fault(InvalidValue, format, args...) }

// quoted returns a short scalar as the start of a message, or nothing.
func (n node) quoted() string {
	const longest = 80
	if n.secret {
		return ""
	}
	switch value := n.value.(type) {
	case string:
		if len(value) <= longest {
			return fmt.Sprintf("%q: ", value)
		}
	case int64, float64:
		return fmt.Sprintf("%v: ", value)
	}
	return ""
}

func (n node) require(keys ...string) {
	for _, key := range keys {
		if !n.has(key) {
			n.at(key).fault(MissingField, "required; add it")
		}
	}
}

func (n node) forbid(why string, keys ...string) {
	for _, key := range keys {
		if n.has(key) {
			n.at(key).invalid("may not be set %s", why)
		}
	}
}

// atMostOne returns how many of the keys are set.
func (n node) atMostOne(keys ...string) int {
	set := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !n.has(key) })
	if len(set) > 1 {
		n.at(set[1]).against(n.at(set[0])).invalid("may not be set together with %s; remove one", set[0])
	}
	return len(set)
}

func (n node) exactlyOne(keys ...string) {
	if n.atMostOne(keys...) == 0 {
		n.fault(MissingField, "needs one of %s", strings.Join(keys, ", "))
	}
}

// A format is one of the libraries' checks on a string. It returns what is wrong.
type format = func(string) []string

func (n node) is(check format) {
	if n.text() == "" {
		return
	}
	if problems := check(n.text()); len(problems) > 0 {
		n.invalid("%s%s", n.quoted(), brief(problems[0]))
	}
}

func (n node) keysAre(check format) {
	for key := range n.fields() {
		if problems := check(key); len(problems) > 0 {
			n.at(key).invalid("bad key: %s", brief(problems[0]))
		}
	}
}

func (n node) oneOf(allowed ...string) {
	if n.text() != "" && !slices.Contains(allowed, n.text()) {
		n.invalid("%smust be one of %s", n.quoted(), strings.Join(allowed, ", "))
	}
}

func (n node) between(low, high int64) {
	if value, ok := n.value.(int64); ok && (value < low || value > high) {
		n.invalid("%smust be between %d and %d", n.quoted(), low, high)
	}
}

func (n node) atLeast(low int64, keys ...string) {
	for _, key := range keys {
		if value, ok := n.fields()[key].(int64); ok && value < low {
			n.at(key).invalid("%d: must be %d or more", value, low)
		}
	}
}

// unique faults each item whose key repeats an earlier item's.
func unique(items []node, key string) {
	seen := map[string]node{}
	for _, item := range items {
		value := item.at(key)
		if earlier, repeated := seen[value.text()]; repeated && value.text() != "" {
			value.against(earlier).invalid("%srepeats another entry; give each its own", value.quoted())
		}
		seen[value.text()] = value
	}
}
