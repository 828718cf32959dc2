package predict

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestDescribeConflicts(t *testing.T) {
	const advice, none = "; drop the field from the manifest, or apply with --force-conflicts", "<nil>"
	conflict := func(causes ...metav1.StatusCause) error { return apierrors.NewApplyConflict(causes, "Apply failed") }
	applier := metav1.StatusCause{Type: "FieldManagerConflict", Field: ".spec.paused", Message: `conflict with "ci"`}
	updater := metav1.StatusCause{Type: "FieldManagerConflict", Field: ".spec.replicas",
		Message: `conflict with "hpa" with subresource "scale" using apps/v1 at 2025-01-01T00:00:00Z`}
	const paused = `conflict with "ci" on spec.paused`
	const replicas = `conflict with "hpa" with subresource "scale" on spec.replicas`
	for name, test := range map[string]struct {
		err  error
		want string
	}{
		"applier":       {conflict(applier), paused + advice},
		"two, sorted":   {conflict(updater, applier), paused + ", " + replicas + advice},
		"wrapped":       {fmt.Errorf("dry run: %w", conflict(applier)), paused + advice},
		"no error":      {nil, none},
		"another error": {errors.New("conflict"), none},
		"no details":    {apierrors.NewBadRequest("bad"), none},
		"stale version": {apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("modified")), none},
		"invalid": {apierrors.NewInvalid(schema.GroupKind{}, "web",
			field.ErrorList{field.Required(field.NewPath("spec"), "")}), none},
	} {
		if got := fmt.Sprint(describeConflicts(test.err)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
