package pipeline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/utils"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"kmt/internal/history"
)

// replacements configures a list whose items are each a replacement, or the path of a file with one or several.
func (d *directory) replacements(entry history.Entry, items []types.ReplacementField) (actions []action, _ error) {
	for i, item := range items {
		if item.Path == "" {
			actions = append(actions, replace(d.step(history.Replacement, entry.Item(i)), item.Replacement))
			continue
		}
		if item.Source != nil || len(item.Targets) > 0 {
			return nil, errRefused
		}
		data, err := d.loader.Load(item.Path)
		if err != nil {
			return nil, err
		}
		var list []types.Replacement
		if yaml.Unmarshal(data, &list) != nil || list == nil {
			list = make([]types.Replacement, 1)
			if err := yaml.Unmarshal(data, &list[0]); err != nil {
				return nil, err
			}
		}
		for n, r := range list {
			actions = append(actions, replace(d.textStep(history.Replacement, entry.Item(i), d.loader.last(), n), r))
		}
	}
	return actions, nil
}

// replace shows kustomize's filter the source and the targets of one replacement. An object that becomes a
// target only through what an earlier target does to it is among them already.
func replace(step *history.Step, r types.Replacement) action {
	return func(s *set) error {
		if len(r.Targets) == 0 {
			return errRefused
		}
		r := withDefaults(r)
		if r.Source != nil && strings.Contains(r.Source.FieldPath, transformersAnnotation) {
			return unsupportedf("a copy of the annotation %s", transformersAnnotation)
		}
		sources := s.sourcesOf(r.Source)
		objects, targets := slices.Clone(sources), make([][]*object, len(r.Targets))
		for i, target := range r.Targets {
			var err error
			targets[i], err = s.replacementTargets(target)
			if err != nil {
				return err
			}
			objects = append(objects, targets[i]...)
		}
		objects = inOrder(objects)
		if step != nil && len(sources) == 1 {
			step.Sources = []history.Source{sourceAt(sources[0], r.Source.FieldPath)}
		}
		if _, err := (replacement.Filter{Replacements: []types.Replacement{r}}).Filter(nodesOf(objects)); err != nil {
			return err
		}
		for i := 0; step != nil && i < len(targets); i++ {
			touch(targets[i], r.Targets[i].FieldPaths)
			s.recordMatch(history.Match{Entry: step.Entry, Step: step, Target: r.Targets[i].Select, Index: i},
				len(targets[i]) > 0)
		}
		return s.change(step, objects, func(*object) error { return nil })
	}
}

// withDefaults fills in a copy, where the filter would write into a kustomization that other builds share.
func withDefaults(r types.Replacement) types.Replacement {
	if r.Source != nil {
		r.Source = new(*r.Source)
		r.Source.FieldPath = cmp.Or(r.Source.FieldPath, types.DefaultReplacementFieldPath)
	}
	r.Targets = slices.Clone(r.Targets)
	for i, target := range r.Targets {
		if len(target.FieldPaths) == 0 {
			r.Targets[i] = new(*target)
			r.Targets[i].FieldPaths = []string{types.DefaultReplacementFieldPath}
		}
	}
	return r
}

func (s *set) sourcesOf(source *types.SourceSelector) []*object {
	if source == nil {
		return nil
	}
	q := exactly(source.Name, source.Namespace)
	q.kind = regexp.QuoteMeta(source.Kind)
	return s.withID(q, func(id resid.ResId) bool {
		id.Gvk = resid.Gvk{Group: id.Group, Version: id.Version, Kind: id.Kind} // the filter knows nothing of scope
		return id.IsSelectedBy(source.ResId)
	})
}

func (s *set) replacementTargets(target *types.TargetSelector) ([]*object, error) {
	if target.Select == nil {
		return nil, errRefused
	}
	patterns, err := types.NewTargetSelectorRegex(target)
	for _, selector := range append([]*types.Selector{target.Select}, target.Reject...) {
		err = cmp.Or(err, checkLabelSelectors(selector))
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.withID(queryOf(target.Select), patterns.Selects), func(o *object) bool {
		rejects := func(reject *types.Selector) bool {
			return reject.LabelSelector+reject.AnnotationSelector != "" && hasLabels(o, reject)
		}
		return !hasLabels(o, target.Select) || patterns.RejectsAny(o.ids) || slices.ContainsFunc(target.Reject, rejects)
	}), nil
}

func sourceAt(o *object, fieldPath string) history.Source {
	source := history.Source{Versions: slices.Clip(o.versions)}
	if node, err := o.Pipe(kyaml.Lookup(utils.SmarterPathSplitter(fieldPath, ".")...)); err == nil && node != nil {
		source.Field, _ = history.PathTo(o.YNode(), node.YNode())
	}
	return source
}

// touch marks what a replacement wrote, so that the history has it even if the value is the same.
func touch(objects []*object, fieldPaths []string) {
	for _, o := range objects {
		for _, path := range fieldPaths {
			// A path into the text of a value finds nothing here, and is recorded only if it changes that.
			fields, _ := o.Pipe(&kyaml.PathMatcher{Path: utils.SmarterPathSplitter(path, ".")})
			for _, field := range fields.Content() {
				history.Touch(field)
			}
		}
	}
}
