package cluster

import (
	"context"
	"encoding/json"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kmt/internal/manifest"
)

// A Write is a request that an applier would send.
type Write struct {
	Resource        Resource
	Namespace, Name string
	Patch           types.PatchType // empty for a create or a replace
	Replace         bool
	Body            []byte
	Manager         string
	Force           bool
	// Lax makes an unknown field a warning. Otherwise it is an error, as with kubectl.
	Lax bool
}

// DryRun returns what the server would store, and its warnings.
func (c *Client) DryRun(ctx context.Context, w Write) (*manifest.Object, []string, error) {
	request := c.rest.Post().SetHeader("Content-Type", "application/json")
	if w.Patch != "" {
		request = c.rest.Patch(w.Patch).Name(w.Name)
	} else if w.Replace {
		request = c.rest.Put().Name(w.Name).SetHeader("Content-Type", "application/json")
	}
	validation := metav1.FieldValidationStrict
	if w.Patch == types.ApplyPatchType {
		// Its merge refuses an unknown field in any case. Strict would only parse the body again, for repeated keys.
		validation = metav1.FieldValidationIgnore
	} else if w.Lax {
		validation = metav1.FieldValidationWarn
	}
	w.Resource.at(request, w.Namespace).Body(w.Body).Param("fieldManager", w.Manager).Param("fieldValidation", validation)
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
