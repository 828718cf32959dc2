package manifest

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kmt/internal/memo"
)

// A Path leads from the top of an object to one field.
type Path []Step

// A Step enters a mapping by Key or, if InList is set, a list by Index.
type Step struct {
	Key    string
	InList bool
	Index  int
	Name   string // the list item's own name field, which outlasts reordering
}

// Keys returns the path through the given mapping keys.
func Keys(keys ...string) Path { return Path(nil).Key(keys...) }

// Key returns p extended by mapping keys.
func (p Path) Key(keys ...string) Path {
	p = slices.Clip(p)
	for _, key := range keys {
		p = append(p, Step{Key: key})
	}
	return slices.Clip(p)
}

// Item returns p extended by the list item at index.
func (p Path) Item(index int, item any) Path {
	return append(slices.Clip(p), Step{InList: true, Index: index, Name: Get[string](item, "name")})
}

// Keys returns the mapping keys of p, without its list items.
func (p Path) Keys() (keys []string) {
	for _, step := range p {
		if !step.InList {
			keys = append(keys, step.Key)
		}
	}
	return keys
}

// Lookup returns the value at p, and how many of its steps exist.
func (p Path) Lookup(value any) (found any, steps int) {
	for _, step := range p {
		child, ok := Get[Fields](value)[step.Key]
		if list := Get[[]any](value); step.InList {
			ok = step.Index < len(list)
			if ok {
				child = list[step.Index]
			}
		}
		if !ok {
			break
		}
		value, steps = child, steps+1
	}
	return value, steps
}

// Holder returns the nearest mapping around the value at p, or nil.
func (p Path) Holder(root any) Fields {
	for p[len(p)-1].InList {
		p = p[:len(p)-1]
	}
	holder, _ := p[:len(p)-1].Lookup(root)
	return Get[Fields](holder)
}

// Replace puts another value in the place of the one at p, which must exist.
func (p Path) Replace(root, value any) {
	parent, _ := p[:len(p)-1].Lookup(root)
	if last := p[len(p)-1]; last.InList {
		Get[[]any](parent)[last.Index] = value
	} else {
		Get[Fields](parent)[last.Key] = value
	}
}

var bareKey = memo.Regexp(`^[\w$-]+$`)

// String writes p as in spec.containers[name=web].args[0] or data["nginx.conf"].
func (p Path) String() string {
	var b strings.Builder
	for _, step := range p {
		switch {
		case step.InList && step.Name != "" && !strings.Contains(step.Name, "]"):
			fmt.Fprintf(&b, "[name=%s]", step.Name)
		case step.InList:
			fmt.Fprintf(&b, "[%d]", step.Index)
		case bareKey().MatchString(step.Key):
			b.WriteString("." + step.Key)
		default:
			fmt.Fprintf(&b, "[%q]", step.Key)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// AnyIndex is the Index of a parsed [*] or [name=…] step.
const AnyIndex = -1

var pathStep = memo.Regexp(`^(?:\.?([^.\[\]]+)|\[("(?:[^"\\]|\\.)*")\]|\[(\d+|\*)\]|\[name=([^\]]+)\])`)

// ParsePath reads what Path.String writes, and [*] for every item of a list.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := text; rest != "" || path == nil; {
		m := pathStep().FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf(`%q is not a field path such as spec.replicas, data["a.conf"] or spec.ports[*].nodePort`,
				text)
		}
		rest = rest[len(m[0]):]
		step := Step{Key: m[1], InList: m[3]+m[4] != "", Name: m[4]}
		var err error
		switch {
		case m[2] != "":
			step.Key, err = strconv.Unquote(m[2])
		case m[3] == "*" || m[4] != "":
			step.Index = AnyIndex
		case m[3] != "":
			step.Index, err = strconv.Atoi(m[3])
		}
		if err != nil {
			return nil, fmt.Errorf("field path %q: %w", text, err)
		}
		path = append(path, step)
	}
	return path, nil
}

// Selects reports whether the parsed step s stands for the concrete step other.
func (s Step) Selects(other Step) bool {
	switch {
	case s.InList != other.InList:
		return false
	case !s.InList:
		return s.Key == other.Key
	case s.Name != "":
		return s.Name == other.Name
	}
	return s.Index == AnyIndex || s.Index == other.Index
}

// Covers reports whether other is the field that p selects, or lies inside it.
func (p Path) Covers(other Path) bool {
	return len(p) <= len(other) && slices.EqualFunc(p, other[:len(p)], Step.Selects)
}

// Overlaps reports whether two paths lead to one field, or one lies inside the other.
func (p Path) Overlaps(other Path) bool { return p.Covers(other) || other.Covers(p) }

// Get returns the T under the given keys, or T's zero value if something else or nothing is there.
func Get[T any](value any, keys ...string) T {
	for _, key := range keys {
		fields, _ := value.(Fields)
		value = fields[key]
	}
	found, _ := value.(T)
	return found
}

// Find yields each T that a slash-separated pattern leads to, with its path below from.
// As in kustomize's field specs, lists are entered at any level, and \/ is a slash in a key.
func Find[T any](value any, from Path, pattern string) iter.Seq2[Path, T] {
	return func(yield func(Path, T) bool) { find(value, from, pattern, yield) }
}

func find[T any](value any, at Path, pattern string, yield func(Path, T) bool) bool {
	if found, ok := value.(T); ok && pattern == "" {
		return yield(at, found)
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if !find(item, at.Item(i, item), pattern, yield) {
				return false
			}
		}
	case Fields:
		key, rest := cutStep(pattern)
		if child, ok := value[key]; ok && pattern != "" {
			return find(child, at.Key(key), rest, yield)
		}
	}
	return true
}

// Pattern returns the one that leads through some keys.
func Pattern(keys ...string) string {
	steps := make([]string, len(keys))
	for i, key := range keys {
		steps[i] = strings.ReplaceAll(key, "/", `\/`)
	}
	return strings.Join(steps, "/")
}

// PatternKeys undoes Pattern.
func PatternKeys(pattern string) (keys []string) {
	for pattern != "" {
		var key string
		key, pattern = cutStep(pattern)
		keys = append(keys, key)
	}
	return keys
}

// cutStep returns the first key of a pattern, and the rest.
func cutStep(pattern string) (key, rest string) {
	key, rest, _ = strings.Cut(pattern, "/")
	if before, isEscaped := strings.CutSuffix(key, `\`); isEscaped && rest != "" {
		key, rest = cutStep(rest)
		return before + "/" + key, rest
	}
	return key, rest
}

// Walk visits value and all that it holds, in key order. It enters a value only if visit returns true.
func Walk(value any, at Path, visit func(Path, any) bool) {
	if !visit(at, value) {
		return
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			Walk(item, at.Item(i, item), visit)
		}
	case Fields:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			Walk(value[key], at.Key(key), visit)
		}
	}
}
