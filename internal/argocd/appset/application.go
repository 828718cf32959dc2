package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dario.cat/mergo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"kmt/internal/argocd/api"
	"kmt/internal/argocd/template"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// fieldsOf returns one of package api's types as JSON has it.
func fieldsOf[T any](value T) manifest.Fields {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&value) // it was decoded from JSON
	return fields
}

// convert is the reverse.
func convert(fields, into any) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Get[manifest.Fields](fields), into)
}

// makeApps takes the field of the generator's own template, which wins wherever it has a value.
func (r *run) makeApps(k kind, own manifest.Path, rows []row) {
	var merged api.Template
	if k.template == nil {
		own = nil
	} else {
		_ = convert(fieldsOf(*k.template), &merged) // a copy, which mergo may change
	}
	_ = mergo.Merge(&merged, r.spec.Template) // the two have one type
	written := fieldsOf(merged)
	size, _ := json.Marshal(written)
	for _, row := range rows {
		if !r.accept(r.engine.Spend(len(size)), row, inSpec("template")) || r.isOver {
			return
		}
		filled, ok := mapStrings(written, nil, func(text string, at manifest.Path) (string, bool) {
			if len(row.params) == 0 {
				return text, true
			}
			return r.fill(text, row, App{Template: own}.Field(r.set, at))
		})
		var a api.Application
		if !ok || !r.accept(convert(filled, &a), row, inSpec("template")) {
			continue
		}
		if len(a.Finalizers) == 0 && len(row.params) > 0 && !r.spec.SyncPolicy.PreserveResourcesOnDeletion {
			a.Finalizers = []string{api.Finalizer}
		}
		made := App{Template: own, StandIn: row.standIn}
		if r.spec.TemplatePatch == nil || r.patch(&a, &made, row) {
			r.add(a, made)
		}
	}
}

// Field returns the field of the ApplicationSet that one of the Application comes from.
func (a App) Field(set *manifest.Object, field manifest.Path) manifest.Path {
	has := func(value any, path manifest.Path) bool {
		found, steps := path.Lookup(value)
		return steps == len(path) && found != nil && found != ""
	}
	switch own := slices.Concat(a.Template, field); {
	case len(field) > 0 && has(a.Patch, field):
		return inSpec("templatePatch")
	case a.Template != nil && has(set.Object, own):
		return own
	}
	return slices.Concat(inSpec("template"), field)
}

// patch applies templatePatch, which cannot change the project.
func (r *run) patch(a *api.Application, made *App, row row) (ok bool) {
	at := inSpec("templatePatch")
	text, ok := r.fill(*r.spec.TemplatePatch, row, at)
	if !ok {
		return false
	}
	if template.Unmarshal(text, &made.Patch) != nil { // the parser's words could quote a Secret
		return r.accept(errors.New("with its parameters filled in, this is not valid YAML"+row.example()), row, at)
	}
	if made.Patch == nil {
		return true
	}
	var patched api.Application
	if wrong := validate.Decode(made.Patch, &patched); wrong != nil {
		return r.accept(fmt.Errorf("with its parameters filled in, %s %s", wrong.Path, wrong.Message), row, at)
	}
	original, _ := json.Marshal(a) // it was decoded from JSON
	patch, _ := json.Marshal(made.Patch)
	result, err := strategicpatch.StrategicMergePatch(original, patch, api.Application{})
	patched = api.Application{}
	if err == nil {
		err = json.Unmarshal(result, &patched)
	}
	if err != nil {
		return r.accept(errors.New("this does not apply as a strategic merge patch"), row, at)
	}
	for _, unknown := range validate.Shape[api.Application](made.Patch) {
		if unknown.Code == validate.UnknownField && !strings.Contains(unknown.Path.String(), "$") {
			r.report(Fault{Path: at, Message: unknown.Path.String() + ": " + unknown.Message, IsUnknownField: true})
		}
	}
	patched.Spec.Project = a.Spec.Project
	*a = patched
	return true
}

func (r *run) add(a api.Application, made App) {
	if a.Name == "" {
		r.fail(inSpec("template", "metadata", "name"), errors.New("an Application comes out with no name"))
		return
	}
	// Two selectors may choose different real clusters, and both get the stand-in.
	for name, count := a.Name, 2; made.StandIn != "" && r.names[a.Name] != "" && r.names[a.Name] != made.StandIn; count++ {
		a.Name = name + "-" + strconv.Itoa(count)
	}
	r.names[a.Name] = made.StandIn
	a.Spec.Normalise()
	made.Spec, made.Object = a.Spec, manifest.New(fieldsOf(api.Application{
		TypeMeta: metav1.TypeMeta{APIVersion: api.APIVersion, Kind: api.ApplicationKind.Kind}, Spec: a.Spec,
		ObjectMeta: metav1.ObjectMeta{
			Name: a.Name, Namespace: r.set.GetNamespace(), Labels: a.Labels, Annotations: a.Annotations,
			Finalizers: a.Finalizers,
		},
	}))
	made.Pos = r.set.Pos
	r.Apps = append(r.Apps, made)
}
