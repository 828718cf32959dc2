package diagnose

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// badEntry finds the item of a kustomization's list that an error is about.
func (f *failure) badEntry() error {
	k := f.current()
	if k == nil {
		return nil
	}
	at := func(list string, i int, format string, args ...any) error {
		field := manifest.Keys(list).Item(i, nil)
		return f.errorf(k.Pos(field), field.String()+": "+format, args...)
	}
	for i, patch := range k.Patches {
		if problem := f.patchProblem(patch); problem != "" {
			return at("patches", i, "%s", problem)
		}
	}
	for i, replicas := range k.Replicas {
		if strings.Contains(f.message, "resource with name "+replicas.Name+" does not match") {
			return at("replicas", i, "no Deployment, StatefulSet or other workload that kustomize knows is named %s; "+
				"correct the name or, for a custom kind, add a schema (see kmt schema merge)", replicas.Name)
		}
	}
	for field, generator := range k.GeneratorEntries() {
		if generator.Name == "" && f.says(`must have a name`) != nil {
			return at(field[0].Key, field[1].Index, "needs a name")
		}
	}
	return f.badPlugin(k)
}

func (f *failure) patchProblem(patch types.Patch) ownWords {
	switch hasText := strings.TrimSpace(patch.Patch) != ""; {
	case hasText && patch.Path != "" && f.says(`can't be set at the same time`) != nil:
		return "has both patch and path; keep one"
	case !hasText && patch.Path == "" && f.says(`must specify one of patch and path`) != nil:
		return "needs a patch or a path"
	case patch.Target == nil || f.says(`error parsing regexp|unable to parse requirement`) == nil:
		return ""
	}
	target := patch.Target
	for i, pattern := range []string{target.Group, target.Version, target.Kind, target.Name, target.Namespace} {
		if _, err := regexp.Compile(pattern); err != nil {
			field := []ownWords{"group", "version", "kind", "name", "namespace"}[i]
			return "the target's " + field + " is not a regular expression; for any text, write .*"
		}
	}
	for i, selector := range []string{target.LabelSelector, target.AnnotationSelector} {
		if _, err := labels.Parse(selector); err != nil {
			return "the target's " + []ownWords{"label", "annotation"}[i] +
				"Selector is not a selector such as app=shop,tier!=db"
		}
	}
	return ""
}

// badPlugin finds the configuration of a generator or transformer that would not load.
func (f *failure) badPlugin(k *kustfile.File) error {
	m := f.says(`plugin (\w+)\.\S*/([^\s.]+)\S* fails configuration|unable to load external plugin '(\w+)'`)
	if m == nil {
		return nil
	}
	for _, u := range f.Inputs.Below(k, nil) {
		for _, chunk := range f.documents(u.Path) {
			docs, _ := chunk.Documents() // what does not parse is not the plugin
			for _, o := range manifest.Objects(docs) {
				if o.GetKind() == m[3] {
					return f.errorf(o.Pos, "%s is a plugin; pass --enable-alpha-plugins to run it", o.GetKind())
				}
				if o.GetKind() == m[1] && strings.HasPrefix(o.GetName()+".", m[2]+".") {
					return f.errorf(o.Pos, "%s", f.cleaned())
				}
			}
		}
	}
	return nil
}
