package check

import (
	"context"
	"slices"

	"kmt/internal/catalog"
	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/input"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/source"
	"kmt/internal/validate"
)

// jsonSchemas returns those of some objects, and records a failure for any that is named and cannot be had.
func (c *checker) jsonSchemas(
	ctx context.Context, from *catalog.Catalog, objects []*checkedObject,
) map[*checkedObject]*validate.JSONSchema {
	var queries []catalog.Query
	askers, comments := map[catalog.Query][]*checkedObject{}, map[string]map[int]catalog.Comment{}
	for _, o := range objects {
		q := catalog.Query{Kind: o.GroupVersionKind()}
		if from.ReadsComments {
			q.Comment = o.schemaComment(from, comments)
		}
		if askers[q] == nil {
			queries = append(queries, q)
		}
		askers[q] = append(askers[q], o)
	}
	answers, schemas := from.Find(ctx, queries), map[*checkedObject]*validate.JSONSchema{}
	for i, q := range queries {
		for _, o := range askers[q] {
			schemas[o] = answers[i].Schema
		}
		isDeployed := func(o *checkedObject) bool { return !o.in.isLoose }
		if err := answers[i].Err; err != nil && c.isLenient && !slices.ContainsFunc(askers[q], isDeployed) {
			c.notes = append(c.notes, diag.Notef("%s", schemaFailures(queries[i:i+1], answers[i:i+1])[0].Err))
			answers[i].Err = nil
		}
	}
	c.failures = append(c.failures, schemaFailures(queries, answers)...)
	return schemas
}

// schemaComment returns that of the document which defines the object. known has those of each file that was read.
func (o *checkedObject) schemaComment(
	from *catalog.Catalog, known map[string]map[int]catalog.Comment,
) catalog.Comment {
	texts := o.Texts(history.Resource)
	if texts == nil {
		return catalog.Comment{}
	}
	pos := texts[0].Pos(texts[0].Root)
	if _, isRead := known[pos.File]; !isRead {
		known[pos.File] = nil
		if pos.File == input.Stdin || from.Heeds(pos.File) {
			known[pos.File] = catalog.Comments(pos.File, o.in.dataOf(pos.File))
		}
	}
	return known[pos.File][pos.Line]
}

// schemaFailures gives each reason once, as a host that is down fails for every kind.
func schemaFailures(queries []catalog.Query, answers []catalog.Answer) (failures []Failure) {
	var firsts []int
	kinds := map[string][]string{}
	for i, answer := range answers {
		if answer.Err == nil {
			continue
		}
		reason, kind := source.Reason(answer.Err).Error(), queries[i].Kind.GroupKind().String()
		if kinds[reason] == nil {
			firsts = append(firsts, i)
		}
		if !slices.Contains(kinds[reason], kind) {
			kinds[reason] = append(kinds[reason], kind)
		}
	}
	for _, i := range firsts {
		cause := answers[i].Err
		names := kinds[source.Reason(cause).Error()]
		failures = append(failures, Failure{Input: names[0], Err: queries[i].Comment.Pos.Errorf(
			"cannot read the schema of %s: %s", diag.Some(names, 3), cause.Error())})
	}
	return failures
}

func (o *checkedObject) useJSONSchema(schema *validate.JSONSchema) (err error) {
	o.faults, err = schema.Validate(o.Object.Object, o.in.isUnknown)
	if err != nil {
		id, _ := mask.Identity(o.Object.Object)
		return o.Locate(manifest.Keys("kind")).Pos.Errorf("%s: %w", id, err)
	}
	o.in.checked++
	return nil
}
