package review

import (
	"strings"

	"kmt/internal/crd"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/predict/stored"
	"kmt/internal/validate"
)

// An updateJudge tells, with no cluster, which updates the API server would refuse.
type updateJudge struct {
	known   kinds.Table
	schemas memo.Map[crdVersion, *validate.Schema]
}

type crdVersion struct {
	crd  *manifest.Object
	name string
}

// refusal is for diff.Options.
func (j *updateJudge) refusal(before, after *manifest.Object, around *diff.Surroundings) string {
	why := stored.Refusal(j.known, mask.MergeStringData(before), mask.MergeStringData(after))
	gvk := after.GroupVersionKind()
	if why != "" || kinds.IsBuiltin(gvk.Group) || before.GroupVersionKind() != gvk {
		return why
	}
	if definition := around.Definition(gvk.GroupKind()); definition != nil {
		return brokenTransition(j.schemaOf(definition, gvk.Version), before, after)
	}
	return ""
}

// schemaOf returns nil unless the version has a rule that compares an update with the old object.
func (j *updateJudge) schemaOf(definition *crd.Definition, name string) *validate.Schema {
	schema, _ := j.schemas.Get(crdVersion{definition.Object, name}, func() (*validate.Schema, error) {
		version, hasRule := definition.Served(name), false
		if version != nil {
			mask.EachText(version.Schema, func(text string) { hasRule = hasRule || strings.Contains(text, "oldSelf") })
		}
		if !hasRule {
			return nil, nil
		}
		props, err := version.Props()
		if err != nil {
			return nil, err // kmt check reports it
		}
		return validate.NewSchema(props)
	})
	return schema
}

// brokenTransition leaves an object that is invalid in itself to kmt check. schema may be nil.
func brokenTransition(schema *validate.Schema, before, after *manifest.Object) string {
	if schema == nil {
		return ""
	}
	faults := schema.Validate(after, schema.Default(before))
	if len(faults) == 0 || len(schema.Validate(after, nil)) > 0 {
		return ""
	}
	return mask.Paths(after)(faults[0].Path).String() + ": " + faults[0].Message
}
