package appset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"

	"kmt/internal/argocd/api"
	"kmt/internal/argocd/template"
	"kmt/internal/manifest"
)

// child returns the rows of a generator in a matrix or a merge.
func (r *run) child(g *api.Generator, s scope, index int) []row {
	const deepest = 2
	s.at, s.depth = s.at.Key("generators").Item(index, nil), s.depth+1
	switch kinds := r.kindsOf(g, s.at); {
	case len(kinds) > 1:
		r.fail(s.at, errors.New("this entry has more than one generator; start each with a dash"))
	case s.depth >= deepest && (g.Matrix != nil || g.Merge != nil):
		r.fail(s.at, errors.New("a matrix or a merge can be nested only once"))
	case len(kinds) == 1:
		return r.rowsOf(kinds[0], g.Selector, s)
	}
	return nil
}

func (r *run) matrix(g *api.Matrix, s scope) (rows []row) {
	if len(g.Generators) != 2 {
		r.fail(s.at.Key("generators"), fmt.Errorf("a matrix takes two generators, not %d", len(g.Generators)))
		return nil
	}
	at, written := s.at.Key("generators").Item(1, nil), fieldsOf(g.Generators[1])
	for _, first := range r.child(&g.Generators[0], s, 0) {
		second, ok := r.interpolate(written, first, at)
		if !ok {
			continue
		}
		for _, other := range r.child(second, s, 1) {
			params, err := r.combine(first.params, other.params)
			if err != nil {
				r.fail(s.at, err)
				continue
			}
			rows = append(rows, row{params, first.standIn + other.standIn})
		}
		if len(rows) > MaxApps || r.isOver {
			break
		}
	}
	return rows
}

// interpolate fills in the second generator of a matrix from a row of the first.
func (r *run) interpolate(written manifest.Fields, first row, at manifest.Path) (_ *api.Generator, ok bool) {
	filled, ok := mapStrings(written, at, func(text string, at manifest.Path) (string, bool) {
		keys := at.Keys()
		below := keys[slices.Index(keys, "matrix")+1:]
		switch last := len(keys) - 1; {
		case len(first.params) == 0:
			return text, true
		case keys[last-1] == "values" && (keys[last-2] == "git" || keys[last-2] == "clusters"):
			// A value may be for the generator's own parameters.
			if filled, _, err := r.strict.Fill(text, first.params); err == nil {
				return filled, true
			}
			return text, true
		case !r.spec.GoTemplate && slices.Contains(below, "matrix"): // so may any tag in a nested matrix
			filled, _, err := r.engine.Fill(text, first.params)
			return filled, r.accept(err, first, at)
		}
		return r.fill(text, first, at)
	})
	g := &api.Generator{}
	return g, ok && convert(filled, g) == nil
}

// combine lets the first generator win or, without Go's templates, refuses a disagreement.
func (r *run) combine(first, second template.Params) (template.Params, error) {
	params := template.Params{}
	if r.spec.GoTemplate {
		err := errors.Join(mergo.Merge(&params, second, mergo.WithOverride), mergo.Merge(&params, first, mergo.WithOverride))
		return params, err
	}
	for key, value := range first {
		params[key] = fmt.Sprint(value)
	}
	for _, key := range slices.Sorted(maps.Keys(second)) {
		value := fmt.Sprint(second[key])
		if other, has := params[key]; has && other != value {
			return nil, fmt.Errorf("both generators give %s, with different values; rename it, or set pathParamPrefix", key)
		}
		params[key] = value
	}
	return params, nil
}

func (r *run) merge(g *api.Merge, s scope) []row {
	if len(g.Generators) < 2 || len(g.MergeKeys) == 0 {
		r.fail(s.at, errors.New("a merge takes two generators or more, and mergeKeys"))
		return nil
	}
	s.named = append(slices.Clip(s.named), namedBy(g)...)
	hasClusters := func(g api.Generator) bool { return g.Clusters != nil }
	s.isMerged = s.isMerged || slices.ContainsFunc(g.Generators[1:], hasClusters)
	omissions := r.omissions
	rows := r.child(&g.Generators[0], s, 0)
	base, ok := r.byKey(rows, g.MergeKeys, s.at)
	for i := 1; i < len(g.Generators) && ok; i++ {
		var overrides map[string]*row
		overrides, ok = r.byKey(r.child(&g.Generators[i], s, i), g.MergeKeys, s.at)
		for key, override := range overrides {
			row := base[key]
			if row == nil {
				continue
			}
			row.standIn = cmp.Or(row.standIn, override.standIn)
			if r.spec.GoTemplate {
				ok = r.accept(mergo.Merge(&row.params, override.params, mergo.WithOverride), *row, s.at) && ok
			} else {
				maps.Copy(row.params, override.params)
			}
		}
	}
	if !ok || r.omissions > omissions { // what is missing may override any row
		return nil
	}
	return rows
}

func (r *run) byKey(rows []row, keys []string, at manifest.Path) (_ map[string]*row, areUnique bool) {
	found := map[string]*row{}
	for i, row := range rows {
		values := template.Params{}
		for _, key := range keys {
			values[key] = row.params[key]
		}
		text, _ := json.Marshal(values) // they are plain data
		if found[string(text)] != nil {
			r.fail(at.Key("mergeKeys"), fmt.Errorf("one generator gives %s twice", text))
			return nil, false
		}
		found[string(text)] = &rows[i]
	}
	return found, true
}
