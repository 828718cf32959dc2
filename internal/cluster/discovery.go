package cluster

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// ErrNotServed means that the server has no such kind, or not in that version.
var ErrNotServed = errors.New("the cluster does not serve")

// A Resource is a kind as the server serves it.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
	// HasStatus says that status is a subresource, which no apply changes.
	HasStatus bool
}

func apiPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("api", gv.Version)
	}
	return path.Join("apis", gv.Group, gv.Version)
}

// at points a request at r's objects in a namespace.
func (r Resource) at(request *rest.Request, namespace string) *rest.Request {
	return request.AbsPath(apiPath(r.GroupVersion())).NamespaceIfScoped(namespace, r.Namespaced).Resource(r.Plural)
}

// Resource finds a kind. It asks only for that kind's API group, so
// a broken aggregated API troubles none but its own objects, and no cache can go stale.
func (c *Client) Resource(ctx context.Context, gvk schema.GroupVersionKind) (Resource, error) {
	resources, err := c.resources.Get(gvk.GroupVersion(), func() ([]metav1.APIResource, error) {
		list, _, err := do[metav1.APIResourceList](ctx, c.rest.Get().AbsPath(apiPath(gvk.GroupVersion())))
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return list.APIResources, err
	})
	if err != nil {
		return Resource{}, fmt.Errorf("discovering %s: %w", gvk.GroupVersion(), err)
	}
	for _, resource := range resources {
		if resource.Kind == gvk.Kind && !strings.Contains(resource.Name, "/") {
			hasStatus := slices.ContainsFunc(resources, func(r metav1.APIResource) bool {
				return r.Name == resource.Name+"/status"
			})
			return Resource{
				GroupVersionKind: gvk, Plural: resource.Name, Namespaced: resource.Namespaced, HasStatus: hasStatus,
			}, nil
		}
	}
	return Resource{}, fmt.Errorf("%w %s in %s", ErrNotServed, gvk.Kind, gvk.GroupVersion())
}

// AnyVersion finds a kind in the best version that serves it.
func (c *Client) AnyVersion(ctx context.Context, kind schema.GroupKind) (Resource, error) {
	if kind.Group == "" {
		return c.Resource(ctx, kind.WithVersion("v1"))
	}
	versions, err := c.versions.Get(kind.Group, func() ([]metav1.GroupVersionForDiscovery, error) {
		group, _, err := do[metav1.APIGroup](ctx, c.rest.Get().AbsPath("apis", kind.Group))
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return group.Versions, err
	})
	if err != nil {
		return Resource{}, fmt.Errorf("discovering %s: %w", kind.Group, err)
	}
	for _, version := range versions {
		if resource, err := c.Resource(ctx, kind.WithVersion(version.Version)); !errors.Is(err, ErrNotServed) {
			return resource, err
		}
	}
	return Resource{}, fmt.Errorf("%w %s", ErrNotServed, kind)
}

// Schemas returns the OpenAPI schemas of an API version, which any signed-in user may read. Do not change them.
func (c *Client) Schemas(ctx context.Context, gv schema.GroupVersion) (map[string]*spec.Schema, error) {
	return c.schemas.Get(gv, func() (map[string]*spec.Schema, error) {
		type document struct {
			Components spec3.Components `json:"components"`
		}
		answer, _, err := do[document](ctx, c.rest.Get().AbsPath("openapi", "v3", apiPath(gv)))
		if err != nil {
			return nil, fmt.Errorf("reading the schema of %s: %w", gv, err)
		}
		return answer.Components.Schemas, nil
	})
}
