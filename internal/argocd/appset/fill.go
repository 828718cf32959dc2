package appset

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"kmt/internal/argocd/template"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/suggest"
)

// A gap is a key that one field uses, and that some row lacks.
type gap struct {
	at    manifest.Path
	key   string
	row   row
	stops bool
}

// fill fills in one string, and records what is wrong with it.
func (r *run) fill(text string, row row, at manifest.Path) (_ string, ok bool) {
	if r.isOver {
		return "", false
	}
	if row.standIn != "" && r.spec.GoTemplate && decidesObjects(at) && branch().MatchString(text) &&
		ofCluster().MatchString(text) {
		r.qualify("its template chooses by values that only the real clusters have")
	}
	filled, missing, err := r.engine.Fill(text, row.params)
	for _, key := range missing {
		r.noteGap(gap{at: at, key: key, row: row})
	}
	return filled, r.accept(err, row, at)
}

// These find a template of which a stand-in takes one way, and a real cluster perhaps another.
var (
	branch    = memo.Regexp(`(?:\{\{-?|[|(])\s*(?:if|with|range|ternary)\b`)
	ofCluster = memo.Regexp(`[."](?:metadata|name|nameNormalized|server|project|clusters)\b`)
)

func decidesObjects(field manifest.Path) bool {
	return slices.ContainsFunc(field.Keys(), func(key string) bool {
		return strings.HasPrefix(key, "source") || key == "templatePatch" || key == "generators"
	})
}

// accept reports whether an error is nil. It does not blame a template for what a stand-in may have caused.
func (r *run) accept(err error, row row, at manifest.Path) bool {
	missing, isKey := errors.AsType[template.KeyError](err)
	_, isLimit := errors.AsType[template.LimitError](err)
	switch {
	case err == nil:
	case isKey && (row.standIn == "" || !isOfMetadata(missing.Key)):
		r.noteGap(gap{at: at, key: missing.Key, row: row, stops: true})
	case row.standIn != "" && !isLimit && !errors.Is(err, template.ErrSyntax):
		r.omit(needsClusters)
	default:
		r.fail(at, err)
	}
	return err == nil
}

// isOfMetadata reports whether a key may be a label or an annotation, of which a stand-in has only some.
func isOfMetadata(key string) bool {
	return strings.HasPrefix(key, "$") || strings.Contains(key, "metadata.labels") ||
		strings.Contains(key, "metadata.annotations")
}

func (r *run) noteGap(g gap) {
	if !slices.ContainsFunc(r.gaps, func(other gap) bool { return other.key == g.key && slices.Equal(other.at, g.at) }) {
		r.gaps = append(r.gaps, g)
	}
}

func (r *run) reportGaps() {
	if len(r.gaps) == 0 {
		return
	}
	given := map[string]bool{}
	for _, row := range r.given {
		for key := range flatten(row.params) {
			given[key] = true
		}
	}
	for _, g := range r.gaps {
		key, keys := strings.TrimPrefix(g.key, "."), g.at.Keys()
		f := Fault{Path: g.at, Stops: g.stops, IsKey: true}
		// These hold the text of other programs, which have tags of their own.
		f.IsDoubtful = !r.spec.GoTemplate && slices.ContainsFunc(keys, func(key string) bool {
			return key == "patch" || key == "valuesObject" || key == "values" && slices.Contains(keys, "helm")
		})
		switch isGiven := given[key] && !slices.Contains(keys, "generators"); {
		case !r.spec.GoTemplate && key != g.key && (given[key] || given[strings.TrimSuffix(key, ".path")]):
			f.Message, f.IsDoubtful = "{{"+g.key+"}} stays as it is; set goTemplate: true, or leave out the dot", false
		case !r.spec.GoTemplate && key != g.key:
			continue
		case isGiven && !g.stops && slices.Contains(keys, "valueFiles"): // a file that only some have
			continue
		case isGiven:
			f.Message = "only some Applications are given " + g.key + g.row.example()
		default:
			known := slices.Sorted(maps.Keys(flatten(g.row.params)))
			for i := 0; key != g.key && i < len(known); i++ {
				known[i] = "." + known[i]
			}
			f.Message = "no generator gives " + g.key + suggest.Hint(g.key, known)
		}
		r.report(f)
	}
}

// example names a row, to end a message.
func (row row) example() string {
	flat := flatten(row.params)
	for _, key := range []string{"name", "path", "path.path", "cluster"} {
		if flat[key] != "" {
			return ", and not the one whose " + key + " is " + flat[key]
		}
	}
	return ""
}

// mapStrings returns a copy of some JSON, in which each key and string with a tag is replaced. ok is false if that
// failed for any.
func mapStrings(value any, at manifest.Path, replace func(string, manifest.Path) (string, bool)) (_ any, ok bool) {
	ok = true
	var visit func(value any) any
	text := func(written string) string {
		if !strings.Contains(written, "{{") {
			return written
		}
		filled, isFilled := replace(written, slices.Clone(at))
		ok = ok && isFilled
		return filled
	}
	below := func(step manifest.Step, work func()) {
		at = append(at, step)
		work()
		at = at[:len(at)-1]
	}
	visit = func(value any) any {
		switch value := value.(type) {
		case string:
			return text(value)
		case []any:
			items := make([]any, len(value))
			for i, item := range value {
				below(manifest.Step{InList: true, Index: i}, func() { items[i] = visit(item) })
			}
			return items
		case manifest.Fields:
			fields := make(manifest.Fields, len(value))
			for _, key := range slices.Sorted(maps.Keys(value)) {
				below(manifest.Step{Key: key}, func() { fields[text(key)] = visit(value[key]) })
			}
			return fields
		}
		return value
	}
	at = slices.Clone(at)
	return visit(value), ok
}
