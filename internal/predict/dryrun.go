package predict

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kmt/internal/cluster"
	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// attempts bounds how often an object that keeps changing is read again.
const attempts = 5

var errMoved = errors.New("the live object keeps changing; try again")

// predict fills in the rest of an item's outcome.
func (p *predictor) predict(ctx context.Context, it *item) {
	if it.NotApplied != "" {
		it.After = it.Live
		return
	}
	p.predictUpdate(ctx, it)
	p.keepFirstApply(ctx, it)
	it.keepStatus()
	p.recreate(ctx, it)
	for _, at := range it.plan.removes {
		if it.After != nil && it.After != it.Live {
			at.Remove(it.After.Object)
		}
	}
	if it.Transient && it.Err == nil {
		it.After, it.Unvalidated = nil, ""
	}
	p.addNotes(ctx, it)
}

// predictUpdate is for the first thing that the applier tries, which for a new object is to create it.
func (p *predictor) predictUpdate(ctx context.Context, it *item) {
	if def := p.changedDefinition(it); def != nil {
		p.predictLocally(ctx, it, "its CRD is created or changed by this apply")
		return
	}
	after, err := p.dryRun(ctx, it, it.Method)
	// A dry run on a newer object than the one read would pass others' changes off as ours.
	for attempt := 1; errors.Is(err, errMoved) && attempt < attempts; attempt++ {
		it.Live, err = p.Client.Get(ctx, it.resource, it.ID.Namespace, it.ID.Name)
		if err == nil {
			after, err = p.dryRun(ctx, it, it.Method)
		}
	}
	if err != nil {
		p.interpret(ctx, it, err)
		return
	}
	it.After = withoutPlaceholders(after, it.Desired, it.Live)
}

// keepStatus undoes what a local merge or the server's bookkeeping did to a status that is not the manifest's to set.
func (it *item) keepStatus() {
	if !it.resource.HasStatus || it.After == nil || it.After == it.Live {
		return
	}
	delete(it.After.Object, "status")
	if it.Live != nil && it.Live.Object["status"] != nil {
		it.After.Object["status"] = it.Live.Object["status"]
	}
}

// dryRun sends what the apply would send. It returns it.Live itself if the apply would send nothing.
func (p *predictor) dryRun(ctx context.Context, it *item, method diff.Method) (*manifest.Object, error) {
	switch {
	case method.ServerSide && it.Desired.GetName() != "":
		return p.dryRunServerSide(ctx, it, method)
	case it.Live == nil:
		body, err := it.creationBody()
		if err != nil {
			return nil, err
		}
		return p.send(ctx, it, "", body, diff.Method{Manager: method.Manager})
	case method.Replace:
		return p.dryRunReplace(ctx, it, method)
	}
	patch, err := p.threeWay(ctx, it, it.Live)
	if err != nil {
		return nil, err
	}
	if patch.isEmpty() {
		return it.Live, nil
	}
	return p.send(ctx, it, patch.kind, patch.body, method)
}

func (it *item) write(patch types.PatchType, body []byte, method diff.Method) cluster.Write {
	return cluster.Write{
		Resource: it.resource, Namespace: it.ID.Namespace, Name: it.ID.Name,
		Patch: patch, Body: body, Manager: method.Manager, Force: method.Force,
		Replace: method.Replace && it.Live != nil, Lax: it.plan.isLax,
	}
}

func (p *predictor) send(
	ctx context.Context, it *item, patch types.PatchType, body []byte, method diff.Method,
) (*manifest.Object, error) {
	after, warnings, err := p.Client.DryRun(ctx, it.write(patch, body, method))
	for _, warning := range warnings {
		if !strings.Contains(warning, `argocd.argoproj.io": prefer a domain-qualified finalizer`) { // no user can mend that
			it.Note(diff.ServerWarning, nil, "%s", warning)
		}
	}
	version := ""
	if it.Live != nil {
		version = it.Live.GetResourceVersion()
	}
	switch {
	case err == nil && after.GetResourceVersion() != version,
		it.Live == nil && apierrors.IsAlreadyExists(err),
		it.Live != nil && isNotFound(err, it.resource.Plural):
		return nil, errMoved
	case err != nil:
		return nil, err
	}
	return after, nil
}

// isNotFound reports whether err says that an object of that resource is missing.
func isNotFound(err error, plural string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && status.ErrStatus.Reason == metav1.StatusReasonNotFound && status.ErrStatus.Details != nil &&
		status.ErrStatus.Details.Kind == plural
}
