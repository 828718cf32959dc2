package predict

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// Prune asks for deletions. Both of its fields may be empty.
type Prune struct {
	Selector string
	Kinds    []schema.GroupVersionKind
}

// kubectlAllowlist is what kubectl prunes when it is given no list. Its library does not export it.
var kubectlAllowlist = []string{
	"core/v1/ConfigMap", "core/v1/Endpoints", "core/v1/Namespace", "core/v1/PersistentVolume",
	"core/v1/PersistentVolumeClaim", "core/v1/Pod", "core/v1/ReplicationController", "core/v1/Secret", "core/v1/Service",
	"batch/v1/CronJob", "batch/v1/Job", "networking.k8s.io/v1/Ingress", "apps/v1/DaemonSet", "apps/v1/Deployment",
	"apps/v1/ReplicaSet", "apps/v1/StatefulSet",
}

// NewPrune reads the values of kubectl's --selector and --prune-allowlist.
func NewPrune(selector string, allowlist []string) (*Prune, error) {
	prune := &Prune{Selector: selector}
	for _, entry := range allowlist {
		parts := strings.Split(entry, "/")
		if len(parts) != 3 {
			return nil, fmt.Errorf("--prune-allowlist %q is not group/version/Kind, as in core/v1/ConfigMap", entry)
		}
		if parts[0] == "core" {
			parts[0] = ""
		}
		prune.Kinds = append(prune.Kinds, schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]})
	}
	return prune, nil
}

// prune finds the objects that each owner has applied, and that the input no longer has.
func (p *predictor) prune(ctx context.Context) {
	owners := slices.Clone(p.inCharge)
	if p.inputs[0].App != nil {
		owners = slices.DeleteFunc(owners, func(o *owner) bool { return o.input == nil || o.rules.Omitted != "" })
	}
	slices.SortStableFunc(owners, func(a, b *owner) int { return len(b.items) - len(a.items) })
	stale := map[*owner][]*item{}
	each(ctx, p, owners, func(o *owner) {
		items := o.stale(ctx, o.rules.Pruning.Stale)
		if o.input == nil && (o.tool == diff.Flux || o.tool == diff.ArgoCD) {
			items = o.inOwnNamespaces(items)
		}
		// An input may have an object of another app, such as a Namespace that they share.
		if o.input == nil && o != owners[0] && len(items) >= len(o.items) {
			p.skip(o.String(), "the input has too few of its objects to tell which are deleted")
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		stale[o] = items
	})
	seen := map[manifest.ID]bool{}
	for _, o := range owners {
		p.addGone(ctx, stale[o], o.inputOf(), seen)
	}
	p.noteStillUsed(ctx)
}

// inOwnNamespaces leaves out the objects in a namespace where the input has none, as it may be one part of an app.
func (o *owner) inOwnNamespaces(items []*item) []*item {
	own, others := o.p.namespacesOf(o.items), []string(nil)
	items = slices.DeleteFunc(items, func(it *item) bool {
		namespace := it.ID.Namespace
		if it.Live.Is(kinds.Namespace) {
			namespace = it.ID.Name
		}
		isElsewhere := namespace != "" && !slices.Contains(own, namespace)
		if isElsewhere {
			others = append(others, namespace)
		}
		return isElsewhere
	})
	if others != nil {
		o.p.skip(o.String(), "it also has objects in %s, which are deleted if the input is all of it; --app can tell",
			diag.Some(distinct(others), 5))
	}
	return items
}

// addGone also adds what goes with each app among them.
func (p *predictor) addGone(ctx context.Context, items []*item, input *Input, seen map[manifest.ID]bool) {
	for _, it := range items {
		if seen[it.ID] {
			continue
		}
		it.input, seen[it.ID], p.gone = input, true, append(p.gone, it)
		if key := keyOfApp(kindOfApp(it.ID), it.ID); key.tool != "" && it.Kept == "" && !deploysElsewhere(it.Live) {
			child := p.ownerOf(ctx, key, nil)
			others := child.stale(ctx, child.rules.Pruning.Cascade)
			child.endangerMoved(ctx)
			for _, other := range others {
				if other.Kept == "" && it.Waiting != "" {
					other.AtOnce, other.Waiting = "", "it is deleted with its "+it.ID.Kind
				}
			}
			p.addGone(ctx, others, input, seen)
		}
	}
}

// inputOf returns the input that has its objects.
func (o *owner) inputOf() *Input {
	if o.input != nil {
		return o.input
	}
	return o.items[0].input
}

// stale returns an item for each of its live objects that no input has. policy says what becomes of one, and may be
// nil.
func (o *owner) stale(ctx context.Context, policy func(*manifest.Object) app.Deletion) (items []*item) {
	p := o.p
	ids, isOwn := o.applied(ctx)
	o.countUnnamed(ids)
	ids = slices.DeleteFunc(ids, func(id manifest.ID) bool {
		isItsKind := func(gvk schema.GroupVersionKind) bool { return gvk.GroupKind() == id.GroupKind() }
		return o.keeps(id) || p.opts.Prune.Kinds != nil && !slices.ContainsFunc(p.opts.Prune.Kinds, isItsKind)
	})
	slices.SortFunc(ids, manifest.ID.Compare)
	for _, id := range slices.Compact(ids) {
		items = append(items, &item{owner: o, Outcome: diff.Outcome{ID: id}})
	}
	each(ctx, p, items, func(it *item) {
		var err error
		it.Live, err = p.getByID(ctx, it.ID)
		if err != nil {
			p.record(diag.Error, "cannot tell whether a %s of %s would be pruned: %v", it.ID.Kind, o.ownerKey,
				apierrors.ReasonForError(err))
		}
	})
	items = slices.DeleteFunc(items, func(it *item) bool {
		return it.Live == nil || !isOwn(it.Live) || !p.opts.Selects(it.Live) ||
			o.rules.Hook != nil && isRun(o.rules.Hook(it.Live))
	})
	for _, it := range items {
		claim, _ := detect(it.Live, nil)
		it.Method = claim.method
		o.decideFate(it, policy)
	}
	return items
}

func isRun(hook string) bool { return hook != "" && hook != "Skip" }

// keeps reports whether an input has an object, or may have.
func (o *owner) keeps(id manifest.ID) bool {
	p := o.p
	it := p.byID[id]
	if it == nil && id.Namespace == p.Namespace { // an object that could not be placed
		it = p.byID[manifest.ID{Group: id.Group, Kind: id.Kind, Name: id.Name}]
		if it != nil && it.Err == nil {
			it = nil
		}
	}
	// kubectl applies only what -l selects, and prunes any other live object that it does.
	return it != nil && (o.tool != "" || p.opts.Selects(it.Desired)) || p.mayBeNamed(id)
}

func (o *owner) decideFate(it *item, policy func(*manifest.Object) app.Deletion) {
	var d app.Deletion
	if policy != nil {
		d = policy(it.Live)
	}
	it.Kept, it.Waiting = d.Kept, d.Waiting
	if o.definition != nil {
		it.AtOnce = d.AtOnce
	}
	k, isKubectl := o.applier.(*kubectl)
	switch isRunning := len(o.p.opts.Kinds.PodSpecs(it.Live)) > 0; {
	case it.Kept != "" && isRunning:
		it.Kept += ", so it keeps running"
	case !isKubectl || k.applySet != "" && o.p.opts.Prune.Selector == "":
	case o.p.opts.Prune.Selector == "" && isRunning:
		it.Note(diff.Warning, nil, "kubectl apply leaves it, so it keeps running until you delete it or prune it")
	case o.p.opts.Prune.Selector != "" && it.Live.Annotation(manifest.LastApplied) == "":
		it.Note(diff.Warning, nil, "it was applied server-side, so kubectl apply --prune will leave it")
	}
}
