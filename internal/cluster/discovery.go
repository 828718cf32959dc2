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
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"kmt/internal/parallel"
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
	// IsStored says that its objects can be listed and deleted.
	IsStored bool
}

func apiPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("api", gv.Version)
	}
	return path.Join("apis", gv.Group, gv.Version)
}

// at points a request at r's objects in a namespace.
func (r Resource) at(request *rest.Request, namespace string) *rest.Request {
	return request.AbsPath(apiPath(r.GroupVersion())).NamespaceIfScoped(namespace, r.Namespaced && namespace != "").
		Resource(r.Plural)
}

// Resource finds a kind. It asks only for that kind's API group, so
// a broken aggregated API troubles none but its own objects, and no cache can go stale.
func (c *Client) Resource(ctx context.Context, gvk schema.GroupVersionKind) (Resource, error) {
	resources, err := c.resourcesOf(ctx, gvk.GroupVersion())
	if err != nil {
		return Resource{}, err
	}
	if i := slices.IndexFunc(resources, func(r Resource) bool { return r.Kind == gvk.Kind }); i >= 0 {
		return resources[i], nil
	}
	return Resource{}, fmt.Errorf("%w %s in %s", ErrNotServed, gvk.Kind, gvk.GroupVersion())
}

func (c *Client) resourcesOf(ctx context.Context, gv schema.GroupVersion) ([]Resource, error) {
	return c.resources.Get(gv, func() (resources []Resource, _ error) {
		list, _, err := do[metav1.APIResourceList](ctx, c.rest.Get().AbsPath(apiPath(gv)))
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("discovering %s: %w", gv, err)
		}
		for _, r := range list.APIResources {
			if !strings.Contains(r.Name, "/") {
				isStatus := func(other metav1.APIResource) bool { return other.Name == r.Name+"/status" }
				resources = append(resources, Resource{
					GroupVersionKind: gv.WithKind(r.Kind), Plural: r.Name, Namespaced: r.Namespaced,
					HasStatus: slices.ContainsFunc(list.APIResources, isStatus),
					IsStored:  slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete"),
				})
			}
		}
		return resources, nil
	})
}

// AllResources returns each kind in each of its versions, the best first, and the API versions that did not answer.
func (c *Client) AllResources(ctx context.Context) (all []Resource, broken []string, _ error) {
	list, _, err := do[metav1.APIGroupList](ctx, c.rest.Get().AbsPath("apis"))
	if err != nil {
		return nil, nil, fmt.Errorf("discovering the API groups: %w", err)
	}
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range list.Groups {
		for _, version := range group.Versions {
			versions = append(versions, schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	const atOnce = 8
	found := make([][]Resource, len(versions))
	for i, err := range parallel.Each(ctx, atOnce, versions, func(i int, gv schema.GroupVersion) (err error) {
		found[i], err = c.resourcesOf(ctx, gv)
		return err
	}) {
		if err != nil {
			broken = append(broken, versions[i].String())
		}
	}
	return slices.Concat(found...), broken, nil
}

// Version returns the server's release, as in v1.34.3.
func (c *Client) Version(ctx context.Context) (string, error) {
	info, _, err := do[version.Info](ctx, c.rest.Get().AbsPath("version"))
	return info.GitVersion, err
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
