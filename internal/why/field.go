package why

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/suggest"
)

// findFields returns the fields that text selects as a whole path or, failing that, as the end of one.
// It looks at the finished object first, and then further and further back. Its errors follow the object's name.
func (v *viewer) findFields(o *provenance.Object, text string) ([]provenance.Field, error) {
	pattern, err := manifest.ParsePath(text)
	for _, isWhole := range []bool{true, false} {
		for layer := range slices.Backward(o.Layers()) {
			var found []provenance.Field
			starts := map[string]string{}
			for field := range o.FieldsOf(layer) {
				// A key with dots, as app.conf, needs no brackets if it is all that is given.
				start := len(field.Path) - 1
				if field.Path[start].Key != text {
					start = len(field.Path) - len(pattern)
					if err != nil || start < 0 || !pattern.Covers(field.Path[start:]) {
						continue
					}
				}
				if start == 0 || !isWhole {
					found = append(found, field)
					starts[fmt.Sprint([]manifest.Step(field.Path[:start]))] = v.path(o, layer, field.Path).String()
				}
			}
			if len(starts) > 1 {
				return nil, fmt.Errorf("has %s in several places; name one:\n%s", text,
					choices(slices.Sorted(maps.Values(starts))))
			}
			if found != nil {
				return found, nil
			}
		}
	}
	hint := v.hint(o, text)
	if err != nil && hint == "" {
		return nil, fmt.Errorf("has no such field: %w", err)
	}
	return nil, fmt.Errorf("never had a field %s%s", text, hint)
}

// hint compares text with the ends of every path, with and without brackets.
func (v *viewer) hint(o *provenance.Object, text string) string {
	meant := map[string]string{}
	mostSteps := strings.Count(text, ".") + strings.Count(text, "[") + 3
	for _, path := range v.paths(o) {
		for start := max(len(path)-mostSteps, 0); start < len(path); start++ {
			end := path[start:]
			meant[strings.Join(end.Keys(), ".")] = end.String()
			meant[end.String()] = end.String()
		}
	}
	closest := suggest.Closest(text, slices.Collect(maps.Keys(meant)))
	if closest == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %s?)", meant[closest])
}

func (v *viewer) paths(o *provenance.Object) (paths []manifest.Path) {
	last := o.Root().Layer
	for field := range o.FieldsOf(last) {
		paths = append(paths, v.path(o, last, field.Path))
	}
	return paths
}

// FieldNames returns the paths in the object that a question names, for completion.
func FieldNames(trace *provenance.Trace, q Question) (names []string) {
	v := newViewer(q)
	if o, _, err := v.findObject(trace, q); err == nil {
		for _, path := range v.paths(o) {
			names = append(names, path.String())
		}
	}
	return slices.Compact(names)
}
