package cluster

import (
	"context"
	"encoding/json"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kmt/internal/manifest"
)

// A Write is a request that kubectl apply would send.
type Write struct {
	Resource        Resource
	Namespace, Name string
	Patch           types.PatchType // empty for a create
	Body            []byte
	Manager         string
	Force           bool
}

// DryRun returns what the server would store, and its warnings. Unknown fields are errors, as in an apply.
func (c *Client) DryRun(ctx context.Context, w Write) (*manifest.Object, []string, error) {
	request := c.rest.Post().SetHeader("Content-Type", "application/json")
	if w.Patch != "" {
		request = c.rest.Patch(w.Patch).Name(w.Name)
	}
	w.Resource.at(request, w.Namespace).Body(w.Body).
		Param("fieldManager", w.Manager).
		Param("fieldValidation", metav1.FieldValidationStrict)
	if w.Force {
		request.Param("force", "true")
	}
	fields, warnings, err := do[manifest.Fields](ctx, request)
	object, err := objectOf(fields, err)
	return object, warnings, err
}

// Allowed reports whether the user may use a verb on an object. It tells a 403
// by RBAC from one by an admission rule, which the real apply would also get.
func (c *Client) Allowed(ctx context.Context, verb string, r Resource, namespace, name string) (bool, error) {
	review := authorizationv1.SelfSubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: authorizationv1.SchemeGroupVersion.String(), Kind: "SelfSubjectAccessReview"},
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: r.Group, Resource: r.Plural, Namespace: namespace, Name: name,
		}},
	}
	body, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	request := c.rest.Post().AbsPath(apiPath(authorizationv1.SchemeGroupVersion), "selfsubjectaccessreviews").
		SetHeader("Content-Type", "application/json").Body(body)
	review, _, err = do[authorizationv1.SelfSubjectAccessReview](ctx, request)
	return review.Status.Allowed, err
}
