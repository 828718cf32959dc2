// Package catalog finds the JSON Schemas of custom kinds: at kubeconform's locations, and by editors' comments.
package catalog

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/repo"
	"kmt/internal/source"
	"kmt/internal/validate"
)

// downloads is how many schemas are asked for at once.
const downloads = 8

// Options say where to look.
type Options struct {
	Locations []Location
	// KubeVersion is the release for Locations, or "" for the latest.
	KubeVersion   string
	ReadsComments bool
}

// A Catalog finds the schemas of one run.
type Catalog struct {
	Options
	// Fetchers has the same on both sides, unless a change is kept to the hosts of its base revision.
	Fetchers source.Sides
	// Review is nil unless there is a base revision. A change then leads to no file outside the repository.
	Review *repo.Checkout

	documents memo.Map[string, any]
}

// A Query asks for the schema that a comment names or, with none, for that of a kind.
type Query struct {
	Kind    schema.GroupVersionKind
	Comment Comment
}

// An Answer has neither a schema nor an error if no location has the kind.
type Answer struct {
	Schema *validate.JSONSchema
	Err    error
}

// Find answers each query, and reads each schema once.
func (c *Catalog) Find(ctx context.Context, queries []Query) []Answer {
	c.trustBase(queries)
	answers := make([]Answer, len(queries))
	ask := func(isOpen func(Answer) bool) {
		var schemas memo.Map[string, *validate.JSONSchema]
		for i, err := range parallel.Each(ctx, downloads, queries, func(i int, q Query) error {
			if isOpen(answers[i]) {
				answers[i].Schema, answers[i].Err = c.find(ctx, q, &schemas)
			}
			return answers[i].Err
		}) {
			answers[i].Err = err
		}
	}
	ask(func(Answer) bool { return true })
	// A schema of the base revision may since have led to a host that was refused.
	if isRefused := func(a Answer) bool { return source.IsRefusal(a.Err) }; slices.ContainsFunc(answers, isRefused) {
		ask(isRefused)
	}
	return answers
}

func (c *Catalog) find(
	ctx context.Context, q Query, schemas *memo.Map[string, *validate.JSONSchema],
) (*validate.JSONSchema, error) {
	if q.Comment != (Comment{}) {
		file := fileURL(q.Comment.Pos.File)
		address, err := file.Parse(q.Comment.Schema)
		if err != nil {
			return nil, errors.New("the comment's $schema is neither a URL nor a path")
		}
		return schemas.Get("comment "+address.String(), func() (*validate.JSONSchema, error) {
			if err := c.confine(file, address); err != nil {
				return nil, err
			}
			return c.read(ctx, address)
		})
	}
	for _, location := range c.Locations {
		addresses, err := location.addresses(q.Kind, c.KubeVersion)
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			if location.origin != "" {
				c.Fetchers.Old.Trust(address.String())
			}
			if _, err := c.load(ctx, nil, address); !errors.Is(err, errMissing) {
				return schemas.Get(address.String(), func() (*validate.JSONSchema, error) { return c.read(ctx, address) })
			}
		}
	}
	return nil, nil
}

func (c *Catalog) read(ctx context.Context, address *url.URL) (*validate.JSONSchema, error) {
	found, err := validate.ReadJSONSchema(address, func(from, address *url.URL) (any, error) {
		return c.load(ctx, from, address)
	})
	if invalid, ok := errors.AsType[*validate.SchemaError](err); ok {
		err = diag.Position{File: nameOf(invalid.Document)}.Errorf("not a valid JSON Schema: %w", invalid.Err)
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

var errMissing = errors.New("no such schema")

// load returns a document that from refers to. from is nil for the first.
func (c *Catalog) load(ctx context.Context, from, address *url.URL) (any, error) {
	if err := c.confine(from, address); err != nil {
		return nil, err
	}
	data, err := c.content(ctx, from, address)
	if err != nil {
		return nil, err
	}
	return c.documents.Get(address.String(), func() (any, error) {
		return decode(diag.Position{File: nameOf(address)}, data)
	})
}

// content asks the fetcher each time, so that the guard sees each use.
func (c *Catalog) content(ctx context.Context, from, address *url.URL) ([]byte, error) {
	place := diag.Position{File: nameOf(address)}
	if address.Scheme == "file" {
		data, err := manifest.ReadRegular(pathOf(address))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, place.Errorf("%w", errMissing)
		} else if err != nil {
			return nil, diag.Of(err).At(place)
		}
		return data, nil
	}
	c.trustReference(from, address)
	data, isFound, err := c.Fetchers.New.OptionalFile(ctx, address.String())
	// Some sites have a page for any path.
	if err == nil && (!isFound || bytes.HasPrefix(bytes.TrimSpace(data), []byte("<"))) {
		return nil, place.Errorf("%w", errMissing)
	}
	return data, err
}

func decode(place diag.Position, data []byte) (any, error) {
	text, err := manifest.Text(place.File, data)
	if err != nil {
		return nil, err
	}
	for _, chunk := range manifest.Split(place.File, text) {
		values, err := chunk.Values()
		if err != nil {
			return nil, err
		} else if len(values) > 0 && values[0].Data != nil {
			return values[0].Data, nil
		}
	}
	return nil, place.Errorf("not a valid JSON Schema: it is empty")
}

// nameOf returns a document as messages name it.
func nameOf(address *url.URL) string {
	if address.Scheme != "file" {
		return mask.URLs(address.String())
	}
	return diag.Shorten(diag.WorkingDir(), pathOf(address))
}
