package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/util/retry"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

const pageSize = 500

// Get returns an object, or nil if there is none.
func (c *Client) Get(ctx context.Context, r Resource, namespace, name string) (*manifest.Object, error) {
	fields, _, err := do[manifest.Fields](ctx, r.at(c.rest.Get(), namespace).Name(name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return objectOf(fields, err)
}

func objectOf(fields manifest.Fields, err error) (*manifest.Object, error) {
	if err != nil {
		return nil, err
	}
	object := manifest.New(fields)
	if object.GetName() == "" {
		return nil, errors.New("the server's answer is not an object")
	}
	return object, nil
}

// A Query says what List is to return.
type Query struct {
	Namespace string // empty for all
	Selector  string
	Name      string // if set, only the objects of that name
	// MetadataOnly leaves out all but each object's metadata.
	MetadataOnly bool
	// AtMost, if positive, makes List give up with ErrTooMany before it reads more objects than this.
	AtMost int
}

// ErrTooMany is List's answer when there are more objects than Query.AtMost.
var ErrTooMany = errors.New("too many objects to list")

// List returns the objects of one kind, page by page.
func (c *Client) List(ctx context.Context, r Resource, query Query) (objects []*manifest.Object, err error) {
	// The token for the next page expires when the server compacts its history. The list must then start again.
	isExpired := func(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
	err = retry.OnError(retry.DefaultRetry, isExpired, func() error {
		objects, err = c.listPages(ctx, r, query)
		return err
	})
	return objects, err
}

func (c *Client) listPages(ctx context.Context, r Resource, query Query) ([]*manifest.Object, error) {
	type page struct {
		Kind     string            `json:"kind"`
		Metadata *metav1.ListMeta  `json:"metadata"`
		Items    []manifest.Fields `json:"items"`
	}
	var objects []*manifest.Object
	limit, token := pageSize, ""
	if query.AtMost > 0 && query.Selector == "" {
		limit = 1 // the first page tells how many there are
	}
	for {
		request := r.at(c.rest.Get(), query.Namespace).Param("limit", strconv.Itoa(limit))
		if query.Selector != "" {
			request.Param("labelSelector", query.Selector)
		}
		if query.Name != "" {
			request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", query.Name).String())
		}
		if token != "" {
			request.Param("continue", token)
		}
		if query.MetadataOnly {
			request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
		}
		answer, _, err := do[page](ctx, request)
		if err != nil {
			return nil, err
		}
		if answer.Metadata == nil || answer.Kind == "Status" {
			return nil, errors.New("the server's answer is not a list")
		}
		for _, fields := range answer.Items {
			object, err := objectOf(fields, nil)
			if err != nil {
				return nil, err
			}
			object.SetGroupVersionKind(r.GroupVersionKind)
			objects = append(objects, object)
		}
		token = answer.Metadata.Continue
		if token == "" {
			return objects, nil
		}
		remaining := 1
		if count := answer.Metadata.RemainingItemCount; count != nil {
			remaining = int(*count)
		}
		if query.AtMost > 0 && len(objects)+remaining > query.AtMost {
			return nil, fmt.Errorf("%w: more than %d %s", ErrTooMany, query.AtMost, r.Plural)
		}
		limit = pageSize
	}
}

// CRDs returns the cluster's CustomResourceDefinitions.
func (c *Client) CRDs(ctx context.Context) ([]*manifest.Object, error) {
	if err := c.Ping(ctx); err != nil {
		return nil, err
	}
	resource, err := c.Resource(ctx, kinds.CRD.WithVersion("v1"))
	if err != nil {
		return nil, err
	}
	return c.List(ctx, resource, Query{})
}
