package pipeline

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/refvar"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// A variable is an item of vars.
type variable struct {
	fieldPath string
	entry     history.Entry
}

func (a *accumulation) addVar(name string, v variable) error {
	if _, taken := a.vars[name]; taken {
		return errRefused
	}
	a.vars[name] = v
	return nil
}

// addVars binds each var to its object, which carries the var's name from then on.
func (d *directory) addVars(into *accumulation) error {
	for i, v := range d.k.Vars { //nolint:staticcheck // kustomize still reads vars
		v.Defaulting()
		id := resid.NewResIdWithNamespace(v.ObjRef.GVK(), v.ObjRef.Name, v.ObjRef.Namespace)
		matches := id.GvknEquals
		if id.Namespace != "" {
			matches = id.Equals
		}
		objects := into.withID(exactly(id.Name, id.Namespace), matches)
		if len(objects) > 1 {
			return errRefused
		}
		for _, o := range objects {
			o.AppendRefVarName(v)
		}
		if err := into.addVar(v.Name, variable{v.FieldRef.FieldPath, d.entry("vars").Item(i)}); err != nil {
			return err
		}
	}
	return nil
}

func (d *directory) expandVars(all *accumulation) (err error) {
	if len(all.vars) == 0 {
		return nil
	}
	objects, values, step := all.all(), map[string]any{}, d.step(history.Var, d.entry("vars"))
	for _, o := range objects {
		for _, name := range o.GetRefVarNames() {
			v := all.vars[name]
			values[name], err = o.GetFieldValue(v.fieldPath)
			if err != nil {
				return err
			}
			if step != nil {
				step.Sources = append(step.Sources, v.sourceIn(o, name))
			}
		}
	}
	if len(values) < len(all.vars) {
		return errRefused
	}
	uses := map[string]int{}
	expand := refvar.MakePrimitiveReplacer(uses, values)
	err = all.change(step, objects, func(o *object) error {
		for _, field := range all.config.VarReference {
			if err := o.ApplyFilter(refvar.Filter{MappingFunc: expand, FieldSpec: field}); err != nil {
				return err
			}
		}
		return nil
	})
	unused := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return uses[name] > 0 })
	if len(unused) > 0 {
		d.Warn(UnusedVars + strings.Join(unused, ","))
	}
	return err
}

// UnusedVars starts krusty's warning of the vars that it lists after this.
const UnusedVars = "well-defined vars that were never replaced: "

func (v variable) sourceIn(o *object, name string) history.Source {
	source := sourceAt(o, v.fieldPath)
	if source.Field == nil { // unlike a replacement, a var may have an index in brackets
		source.Field, _ = manifest.ParsePath(v.fieldPath)
	}
	source.Var, source.Entry = name, v.entry
	return source
}

// cloneVarNames gives one resource the vars that are bound to another.
func cloneVarNames(to, from *object) {
	for _, name := range from.GetRefVarNames() {
		to.AppendRefVarName(types.Var{Name: name})
	}
}
