package predict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kmt/internal/cluster"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// interpret decides whether the real apply would get a dry run's error too.
func (p *predictor) interpret(ctx context.Context, it *item, refusal error) {
	reason, err := p.dryRunOnlyFailure(ctx, it, refusal)
	if err != nil {
		it.Err = err
		return
	}
	if reason != "" {
		p.predictLocally(ctx, it, reason)
		return
	}
	it.Err = refusal
	if cluster.IsTransient(refusal) {
		it.Err = fmt.Errorf("the dry run could not be made: %w", refusal)
	}
	if !it.Method.ServerSide && slices.ContainsFunc(causesOf(refusal), overflowsAnnotations) {
		it.Err = fmt.Errorf("%w; a client-side apply copies the whole object into one, so apply with --server-side", refusal)
	}
	forced := it.Method
	forced.Force = forced.ServerSide
	if conflicts := describeConflicts(refusal); conflicts != nil {
		it.Err = conflicts
		if after, err := p.dryRun(ctx, it, forced); err == nil {
			it.After = withoutPlaceholders(after, it.Desired, it.Live)
			return
		}
	}
	if apierrors.IsInvalid(refusal) && it.Live != nil {
		p.tryAsNew(ctx, it, refusal)
	}
	// Show the rejected change too, if it can be computed.
	if !errors.Is(refusal, errMoved) {
		it.After, _ = p.merge(ctx, it, forced)
	}
}

func overflowsAnnotations(cause metav1.StatusCause) bool {
	return cause.Type == metav1.CauseTypeTooLong && cause.Field == "metadata.annotations"
}

// tryAsNew tells an immutable field from an invalid one. The server validates a create before
// it looks for the name, so "already exists" means that the object would be fine as a new one.
func (p *predictor) tryAsNew(ctx context.Context, it *item, refusal error) {
	body, err := creationBody(it.Desired)
	if it.Method.ServerSide {
		body, err = it.Desired.MarshalJSON()
	}
	if err != nil {
		return
	}
	_, _, err = p.Client.DryRun(ctx, it.write("", body, diff.Method{Manager: it.Method.Manager}))
	switch {
	case apierrors.IsAlreadyExists(err) && p.mergedIsInvalid(ctx, it):
		it.Err = fmt.Errorf("%w; the manifest is valid, but clashes with a field that the apply leaves in the live object: "+
			"remove that with kubectl patch", refusal)
	case apierrors.IsAlreadyExists(err):
		it.NeedsReplace = true
	case apierrors.IsBadRequest(err):
		it.Err = err // it names the field, where the patch's error quotes the whole object
	case slices.ContainsFunc(causesOf(err), func(c metav1.StatusCause) bool {
		return slices.Contains(causesOf(refusal), c)
	}):
	default:
		// A create can fail for reasons of its own, such as a node port that the live object holds.
		merged, err := p.merge(ctx, it, it.Method)
		it.NeedsReplace = err == nil && changedImmutable(it.Live, merged) != ""
	}
}

// mergedIsInvalid reports whether the merged object would be invalid even as a new one, as with a
// rollingUpdate left beside type: Recreate.
func (p *predictor) mergedIsInvalid(ctx context.Context, it *item) bool {
	merged, err := p.merge(ctx, it, diff.Method{ServerSide: it.Method.ServerSide, Manager: it.Method.Manager, Force: true})
	if err != nil || changedImmutable(it.Live, merged) != "" {
		return false
	}
	faults, _ := addedFaults(merged, it.Live)
	return len(faults) > 0
}

// dryRunOnlyFailure returns why a refusal would not hold for the real apply, or "" if it would.
func (p *predictor) dryRunOnlyFailure(ctx context.Context, it *item, refusal error) (reason string, err error) {
	namespace := manifest.ID{Kind: kinds.Namespace.Kind, Name: it.ID.Namespace}
	if isNotFound(refusal, "namespaces") {
		if p.toBeCreated[namespace] {
			p.noteOrder(it, namespace)
			return "its namespace is created by this apply", nil
		}
		return "", missingNamespace(it)
	}
	if !apierrors.IsForbidden(refusal) && !apierrors.IsNotFound(refusal) {
		return "", nil
	}
	verbs := []string{"patch"}
	if it.Live == nil && it.Method.ServerSide {
		verbs = []string{"patch", "create"}
	} else if it.Live == nil {
		verbs = []string{"create"}
	}
	for _, verb := range verbs {
		if allowed, err := p.Client.Allowed(ctx, verb, it.resource, it.ID.Namespace, it.ID.Name); err == nil && !allowed {
			return "no create or patch permission (RBAC)", nil
		}
	}
	for _, ref := range kinds.References(it.Desired) {
		if p.toBeCreated[ref.Target] && strings.Contains(refusal.Error(), ref.Target.Name) {
			p.noteOrder(it, ref.Target)
			return fmt.Sprintf("%s is created by this apply", ref.Target), nil
		}
	}
	return "", nil
}

func missingNamespace(it *item) error {
	return fmt.Errorf("namespace %q is in neither the cluster nor the input", it.ID.Namespace)
}

// describeConflicts returns nil unless err is a server-side apply's conflict.
func describeConflicts(err error) error {
	var conflicts []string
	for _, cause := range causesOf(err) {
		if cause.Type == metav1.CauseTypeFieldManagerConflict {
			owner, _, _ := strings.Cut(cause.Message, " using ") // the rest is a version and a time
			conflicts = append(conflicts, fmt.Sprintf("%s on %s", owner, strings.TrimPrefix(cause.Field, ".")))
		}
	}
	if conflicts == nil {
		return nil
	}
	slices.Sort(conflicts)
	return fmt.Errorf("%s; drop the field from the manifest, or apply with --force-conflicts",
		strings.Join(conflicts, ", "))
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}
