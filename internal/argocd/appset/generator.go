package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kmt/internal/argocd/api"
	"kmt/internal/argocd/template"
	"kmt/internal/manifest"
)

// A scope is where a generator stands.
type scope struct {
	at    manifest.Path
	depth int
	// named are the clusters that a merge's lists name. isMerged says that the merge has several clusters generators.
	named    []Cluster
	isMerged bool
}

// A kind is one of the generators in an entry. An entry nearly always has one.
type kind struct {
	name     string
	template *api.Template
	rows     func(scope) []row
}

func (r *run) kindsOf(g *api.Generator, at manifest.Path) (kinds []kind) {
	if g.List != nil {
		kinds = append(kinds, kind{"list", g.List.Template, func(s scope) []row { return r.list(g.List, s.at) }})
	}
	if g.Clusters != nil {
		kinds = append(kinds, kind{"clusters", g.Clusters.Template, func(s scope) []row { return r.clusters(g.Clusters, s) }})
	}
	if g.Git != nil {
		kinds = append(kinds, kind{"git", g.Git.Template, func(s scope) []row { return r.git(g.Git, s.at) }})
	}
	if g.Matrix != nil {
		kinds = append(kinds, kind{"matrix", g.Matrix.Template, func(s scope) []row { return r.matrix(g.Matrix, s) }})
	}
	if g.Merge != nil {
		kinds = append(kinds, kind{"merge", g.Merge.Template, func(s scope) []row { return r.merge(g.Merge, s) }})
	}
	remote := map[string]api.Opaque{
		"pullRequest": g.PullRequest, "scmProvider": g.SCMProvider, "plugin": g.Plugin,
		"clusterDecisionResource": g.ClusterDecisionResource,
	}
	for _, name := range slices.Sorted(maps.Keys(remote)) {
		if remote[name] != nil {
			kinds = append(kinds, kind{name: name, rows: func(scope) []row {
				r.omit("kmt does not run a " + name + " generator")
				return nil
			}})
		}
	}
	if kinds == nil {
		r.fail(at, errors.New("this has no generator that Argo CD knows"))
	}
	return kinds
}

// rowsOf runs a generator, and keeps the rows that a selector matches.
func (r *run) rowsOf(k kind, selector *metav1.LabelSelector, s scope) []row {
	at := s.at
	s.at = at.Key(k.name)
	rows := k.rows(s)
	if len(rows) > MaxApps {
		r.fail(s.at, errTooMany)
	}
	if r.isOver {
		return nil
	} else if selector == nil {
		return rows
	}
	// Unlike a label, a parameter may have any value, so the selector is checked with none of its own.
	needs, blank := requirements(selector), &metav1.LabelSelector{}
	for _, need := range needs {
		need.Values = make([]string, len(need.Values))
		blank.MatchExpressions = append(blank.MatchExpressions, need)
	}
	if _, err := metav1.LabelSelectorAsSelector(blank); err != nil {
		r.fail(at.Key("selector"), err)
		return nil
	}
	var kept []row
	for _, row := range rows {
		flat := flatten(row.params)
		if !slices.ContainsFunc(needs, func(need metav1.LabelSelectorRequirement) bool { return !row.meets(need, flat) }) {
			if row.standIn != "" {
				row.standIn += selector.String()
			}
			kept = append(kept, row)
		}
	}
	return kept
}

func requirements(selector *metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	needs := slices.Clone(selector.MatchExpressions)
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		needs = append(needs, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{selector.MatchLabels[key]},
		})
	}
	return needs
}

func (row row) meets(need metav1.LabelSelectorRequirement, flat map[string]string) bool {
	value, has := flat[need.Key]
	switch {
	case row.standIn != "" && (IsPlaceholder(value) || !has && strings.HasPrefix(need.Key, "metadata.")):
		return true
	case need.Operator == metav1.LabelSelectorOpExists || need.Operator == metav1.LabelSelectorOpDoesNotExist:
		return has == (need.Operator == metav1.LabelSelectorOpExists)
	}
	return (has && slices.Contains(need.Values, value)) == (need.Operator == metav1.LabelSelectorOpIn)
}

// flatten joins nested keys, and the indexes of lists, with dots.
func flatten(params template.Params) map[string]string {
	flat := map[string]string{}
	var visit func(prefix string, value any)
	visit = func(prefix string, value any) {
		switch value := value.(type) {
		case template.Params:
			for key, item := range value {
				visit(prefix+key+".", item)
			}
		case map[string]string:
			for key, item := range value {
				flat[prefix+key] = item
			}
		case []any:
			for i, item := range value {
				visit(prefix+strconv.Itoa(i)+".", item)
			}
		default:
			flat[strings.TrimSuffix(prefix, ".")] = fmt.Sprint(value)
		}
	}
	visit("", params)
	return flat
}

func (r *run) list(g *api.List, at manifest.Path) (rows []row) {
	for i, element := range g.Elements {
		var params template.Params
		text, _ := json.Marshal(element) // it was decoded from JSON. This copies it, and makes floats of its numbers.
		_ = json.Unmarshal(text, &params)
		if r.spec.GoTemplate || r.makeFlat(params, at.Key("elements").Item(i, nil)) {
			rows = append(rows, row{params: params})
		}
	}
	var more []template.Params
	if err := template.Unmarshal(g.ElementsYAML, &more); err != nil && IsPlaceholder(g.ElementsYAML) {
		r.omit(needsClusters)
	} else if err != nil {
		r.fail(at.Key("elementsYaml"), errors.New("this does not come to a list of mappings"))
	}
	for _, params := range more {
		rows = append(rows, row{params: params})
	}
	return rows
}

// makeFlat reports whether an element has only what plain tags can use.
func (r *run) makeFlat(params template.Params, at manifest.Path) bool {
	if values, isMapping := params["values"].(template.Params); isMapping {
		delete(params, "values")
		for key, value := range values {
			params["values."+key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if _, isText := params[key].(string); !isText || key == "values" {
			if name, isValue := strings.CutPrefix(key, "values."); isValue {
				at, key = at.Key("values"), name
			}
			r.fail(at.Key(key), errors.New("without goTemplate, an element has only strings, and a mapping of them under "+
				"values; put it in quotes"))
			return false
		}
	}
	return true
}

// withValues adds a generator's values to a row. They may use its other parameters, and not each other.
func (r *run) withValues(rows []row, values map[string]string, at manifest.Path) (kept []row) {
	for _, row := range rows {
		filled, ok := map[string]string{}, true
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text, isFilled := r.fill(values[key], row, at.Key("values", key))
			filled[key], ok = text, ok && isFilled
		}
		for key, text := range filled {
			if r.spec.GoTemplate {
				row.params["values"] = filled
			} else {
				row.params["values."+key] = text
			}
		}
		if ok {
			kept = append(kept, row)
		}
	}
	return kept
}
