package predict

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kmt/internal/cluster"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/predict/stored"
)

// interpret decides whether the real apply would get a dry run's error too.
func (p *predictor) interpret(ctx context.Context, it *item, refusal error) {
	reason, err := p.dryRunOnlyFailure(ctx, it, refusal)
	if err != nil {
		it.Err, it.isRefused = err, true
		return
	}
	if reason != "" {
		p.predictLocally(ctx, it, reason)
		return
	}
	it.Err, it.isRefused = refusal, isVerdict(refusal)
	it.isInvalid = apierrors.IsInvalid(refusal) || strings.Contains(refusal.Error(), "is immutable")
	if cluster.IsTransient(refusal) {
		it.Err = fmt.Errorf("the dry run could not be made: %w", refusal)
	}
	if it.isAnnotated() && slices.ContainsFunc(causesOf(refusal), overflowsAnnotations) {
		it.Err = it.tooLargeToAnnotate(refusal)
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

// isVerdict reports whether an error is the server's answer to a request, and not trouble on the way.
func isVerdict(err error) bool {
	_, isAnswer := errors.AsType[*apierrors.StatusError](err)
	return isAnswer && !cluster.IsTransient(err)
}

func (it *item) tooLargeToAnnotate(refusal error) error {
	cure := "apply with --server-side"
	if it.Method.Tool == diff.ArgoCD {
		cure = "give it the sync option ServerSideApply=true"
	}
	return fmt.Errorf("%w; a client-side apply copies the whole object into one, so %s", refusal, cure)
}

func overflowsAnnotations(cause metav1.StatusCause) bool {
	return cause.Type == metav1.CauseTypeTooLong && cause.Field == "metadata.annotations"
}

// tryAsNew tells an immutable field from an invalid one. The server validates a create before
// it looks for the name, so "already exists" means that the object would be fine as a new one.
func (p *predictor) tryAsNew(ctx context.Context, it *item, refusal error) {
	body, err := it.creationBody()
	if err != nil {
		return
	}
	_, _, err = p.Client.DryRun(ctx, it.write("", body, diff.Method{Manager: it.Method.Manager}))
	switch {
	case apierrors.IsAlreadyExists(err):
		if cause := p.whyMergedIsInvalid(ctx, it); cause != "" {
			it.Err = fmt.Errorf("%w; the manifest is valid, but %s", refusal, cause)
		} else {
			it.NeedsReplace = true
		}
	case apierrors.IsBadRequest(err):
		it.Err = err // it names the field, where the patch's error quotes the whole object
	case slices.ContainsFunc(causesOf(err), func(c metav1.StatusCause) bool {
		return slices.Contains(causesOf(refusal), c)
	}):
	default:
		// A create can fail for reasons of its own, such as a node port that the live object holds.
		merged, err := p.merge(ctx, it, it.Method)
		it.NeedsReplace = err == nil && stored.ChangedImmutable(p.opts.Kinds, it.Live, merged) != nil
	}
}

// whyMergedIsInvalid returns "" unless the merged object would be invalid even as a new one, as with a
// rollingUpdate left beside type: Recreate.
func (p *predictor) whyMergedIsInvalid(ctx context.Context, it *item) string {
	forced := it.Method
	forced.Force = true
	merged, err := p.merge(ctx, it, forced)
	if apierrors.IsInvalid(err) {
		return emptiedAdvice
	}
	if err != nil || stored.ChangedImmutable(p.opts.Kinds, it.Live, merged) != nil {
		return ""
	}
	if faults, _ := addedFaults(merged, it.Live); len(faults) == 0 {
		return ""
	}
	if lost := it.unmetIn(merged); len(lost) > 0 && !it.Method.ServerSide {
		return "the merge drops " + p.fieldNames(it, lost) + sharedKeyAdvice
	}
	return "clashes with a field that the apply leaves in the live object: remove that with kubectl patch"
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
	switch isDenied := apierrors.IsForbidden(refusal) || apierrors.IsNotFound(refusal); {
	case apierrors.IsBadRequest(refusal) && strings.Contains(refusal.Error(), "does not support dry run"):
		return "an admission webhook does not support dry runs", nil
	case it.unfilled != nil && !isDenied && isVerdict(refusal):
		return "it has values that kmt cannot fill in", nil
	case !isDenied:
		return "", nil
	case it.owner.actsAsItself() && strings.Contains(refusal.Error(), "RBAC permissions not currently held"):
		return "you do not hold the permissions that it grants", nil
	}
	verbs := []string{"patch"}
	switch {
	case it.Live == nil && it.Method.ServerSide:
		verbs = []string{"patch", "create"}
	case it.Live == nil:
		verbs = []string{"create"}
	case it.Method.Replace:
		verbs = []string{"update"}
	}
	for _, verb := range verbs {
		if allowed, err := p.Client.Allowed(ctx, verb, it.resource, it.ID.Namespace, it.ID.Name); err == nil && !allowed {
			return "no create or patch permission (RBAC)", nil
		}
	}
	for _, ref := range p.opts.Kinds.References(it.Desired) {
		if p.toBeCreated[ref.Target] && strings.Contains(refusal.Error(), ref.Target.Name) {
			if k, isFlux := it.owner.applier.(*kustomization); isFlux && it.Method.Tool == diff.Flux {
				if err := k.cannotWaitFor(it, p.byID[ref.Target], refusal); err != nil {
					return "", err
				}
			}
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
	fields := map[string][]string{}
	for _, cause := range causesOf(err) {
		if cause.Type == metav1.CauseTypeFieldManagerConflict {
			owner, _, _ := strings.Cut(cause.Message, " using ") // the rest is a version and a time
			fields[owner] = append(fields[owner], strings.TrimPrefix(cause.Field, "."))
		}
	}
	if len(fields) == 0 {
		return nil
	}
	var conflicts []string
	for _, owner := range slices.Sorted(maps.Keys(fields)) {
		conflicts = append(conflicts, owner+" on "+strings.Join(distinct(fields[owner]), ", "))
	}
	advice := "drop the field from the manifest, or apply with --force-conflicts"
	if len(conflicts) == 1 && strings.Contains(conflicts[0], strconv.Quote(kubectlClientSide)) {
		advice = "to move from a client-side apply, pass --force-conflicts once"
	}
	return fmt.Errorf("%s; %s", strings.Join(conflicts, ", "), advice)
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}
