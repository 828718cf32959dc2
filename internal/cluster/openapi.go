package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// An openAPI is what kmt needs of the document for one API version, which any signed-in user may read.
type openAPI struct {
	Components spec3.Components `json:"components"`
	Paths      map[string]struct {
		Patch struct {
			Kind        metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
			RequestBody struct {
				Content map[types.PatchType]*struct{} `json:"content"`
			} `json:"requestBody"`
		} `json:"patch"`
	} `json:"paths"`
}

func (c *Client) openAPI(ctx context.Context, gv schema.GroupVersion) (*openAPI, error) {
	return c.schemas.Get(gv, func() (*openAPI, error) {
		answer, _, err := do[openAPI](ctx, c.rest.Get().AbsPath("openapi", "v3", apiPath(gv)))
		if err != nil {
			err = fmt.Errorf("reading the schema of %s: %w", gv, err)
		}
		return &answer, err
	})
}

// Schemas returns the OpenAPI schemas of an API version. Do not change them.
func (c *Client) Schemas(ctx context.Context, gv schema.GroupVersion) (map[string]*spec.Schema, error) {
	document, err := c.openAPI(ctx, gv)
	if err != nil {
		return nil, err
	}
	return document.Components.Schemas, nil
}

// TakesStrategicPatch reports whether the server says that a kind does. That of a CRD never does.
func (c *Client) TakesStrategicPatch(ctx context.Context, gvk schema.GroupVersionKind) bool {
	document, err := c.openAPI(ctx, gvk.GroupVersion())
	if err != nil { // kubectl then sends a merge patch too
		return false
	}
	for _, path := range document.Paths {
		if path.Patch.Kind == metav1.GroupVersionKind(gvk) {
			return path.Patch.RequestBody.Content[types.StrategicMergePatchType] != nil
		}
	}
	return false
}
