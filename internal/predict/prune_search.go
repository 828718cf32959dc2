package predict

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"kmt/internal/cluster"
	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// applied returns the objects that the owner may have applied, and a test for those that it has. It says where it
// looked.
func (o *owner) applied(ctx context.Context) (ids []manifest.ID, isOwn func(*manifest.Object) bool) {
	p := o.p
	if ids, found := o.recorded(ctx); found {
		p.record(diag.Note, "Took deletions from %s.", o.recordName())
		return ids, func(live *manifest.Object) bool { return o.owns(ctx, live) }
	}
	s, by := o.searchScope(ctx)
	if s == nil {
		return nil, nil
	}
	_, hasMarks := o.marks(ctx)
	isOwn = func(live *manifest.Object) bool {
		// Controllers copy labels and annotations to what they make, and some make it by server-side apply.
		claim, _ := detect(live, nil)
		m := claim.method
		if o.tool == "" {
			isAnothers := m.Tool != "" && p.opts.Prune.Selector == ""
			return m.Manager != "" && !isAnothers && (!m.ServerSide || metav1.GetControllerOf(live) == nil)
		}
		return m.Tool == o.tool && (!hasMarks || o.owns(ctx, live))
	}
	found, how := p.search(ctx, s)
	for _, live := range found {
		if isOwn(live) {
			ids = append(ids, live.ID())
		}
	}
	p.reportSearch(s, by, how)
	if !hasMarks && p.opts.Prune.Selector == "" {
		ids = o.settleNearMisses(ctx, s, ids)
	}
	return ids, isOwn
}

// settleNearMisses is for a search by the labels that the input shares. What has left the input may have been alone in
// its namespace or its kind, or in lacking one of those labels. It may as well be another overlay's. So it names those,
// and returns the found objects of which there is no such doubt.
func (o *owner) settleNearMisses(ctx context.Context, s *scope, found []manifest.ID) []manifest.ID {
	p, shared := o.p, sharedLabels(o.items)
	// These are beyond what was asked for, so a list that is forbidden is no gap.
	elsewhere, _ := p.search(ctx, &scope{
		selector: s.selector, kinds: s.kinds, namespaces: s.namespaces, isClusterWide: true,
	})
	var nearby []*manifest.Object
	if len(shared) > 1 {
		nearby, _ = p.search(ctx, &scope{kinds: s.kinds, namespaces: s.namespaces, takes: s.takes})
	}
	isFound := sets.New(found...)
	var doubted []manifest.ID
	for _, live := range slices.Concat(elsewhere, nearby) {
		hasLabel := func(key string) bool { return live.Label(key) == shared[key] }
		if isFound.Has(live.ID()) || o.keeps(live.ID()) || metav1.GetControllerOf(live) != nil ||
			!slices.ContainsFunc(slices.Collect(maps.Keys(shared)), hasLabel) {
			continue
		}
		if applier, _ := detect(live, nil); applier.method.Manager != "" {
			doubted = append(doubted, live.ID())
		}
	}
	// If another namespace has the labels too, a cluster-scoped object may belong with either.
	isElsewhere := func(id manifest.ID) bool { return id.Namespace != "" && !slices.Contains(s.namespaces, id.Namespace) }
	if slices.ContainsFunc(doubted, isElsewhere) {
		isShared := func(id manifest.ID) bool { return id.Namespace == "" && !o.keeps(id) }
		for _, id := range found {
			if isShared(id) {
				doubted = append(doubted, id)
			}
		}
		found = slices.DeleteFunc(found, isShared)
	}
	var names []string
	for _, id := range doubted {
		names = append(names, id.Qualified())
	}
	if names != nil {
		p.skip(diag.Some(distinct(names), 5), "these share a label with the input, so they may have been removed from it")
	}
	return found
}

// searchScope returns nil, and records an error, if nothing ties live objects to the input.
func (o *owner) searchScope(ctx context.Context) (s *scope, by string) {
	p, prune := o.p, o.p.opts.Prune
	s = &scope{selector: prune.Selector, kinds: prune.Kinds, namespaces: p.namespacesOf(o.items)}
	marks, hasMarks := o.marks(ctx)
	k, isKubectl := o.applier.(*kubectl)
	switch {
	case isKubectl && prune.Selector != "":
		if s.kinds == nil {
			usual, _ := NewPrune("", kubectlAllowlist) // the list is well formed
			s.kinds = usual.Kinds
		}
		if side := p.opts.Method.ServerSide; side != nil && *side {
			p.record(diag.Error, "kubectl refuses --server-side beside --prune -l; an ApplySet can do both")
		}
		return s, "the labels " + s.selector
	case isKubectl && hasMarks:
		if known := k.applySetScope(ctx); known != nil {
			s = known
		}
		s.selector = marks
		return s, "the ApplySet's label"
	case hasMarks:
		s.selector, s.isClusterWide = strings.Trim(marks+","+s.selector, ","), true
		return s, string(o.tool) + "'s marks"
	case s.selector == "":
		s.selector = sharedLabels(o.items).String()
	}
	if s.selector == "" {
		p.record(diag.Error, "cannot tell what would be pruned: no controller or ApplySet marks the objects, and they share "+
			"no label; pass -l")
		return nil, ""
	}
	// Another environment may have the same labels.
	s.takes = func(r cluster.Resource) bool {
		return r.Namespaced || slices.ContainsFunc(o.items, func(it *item) bool { return it.ID.GroupKind() == r.GroupKind() })
	}
	return s, "the labels " + s.selector
}

// sharedLabels returns those that all the items have, both now and in the cluster. So it leaves out a version that
// changes.
func sharedLabels(items []*item) (shared labels.Set) {
	for _, it := range items {
		if shared == nil {
			shared = labels.Merge(nil, it.template.GetLabels())
		}
		maps.DeleteFunc(shared, func(key, value string) bool {
			live := it.liveOrPrevious()
			return it.Desired.Label(key) != value || live != nil && live.Label(key) != value
		})
	}
	return shared
}

func (p *predictor) reportSearch(s *scope, by string, how searched) {
	where := strings.Join(how.kinds, ", ")
	switch {
	case s.kinds == nil && s.takes != nil:
		where = "all namespaced kinds, and the input's other kinds"
	case s.kinds == nil:
		where = "all kinds"
	}
	p.record(diag.Note, "Searched for deletions by %s, in %s.", by, where)
	var unread []string
	for name, err := range how.failed {
		if s.kinds == nil && (apierrors.IsForbidden(err) || errors.Is(err, errNoAnswer)) {
			unread = append(unread, name)
		} else {
			p.record(diag.Error, "cannot tell which %s would be pruned: %v", name, err)
		}
	}
	if unread != nil {
		p.skip(diag.Some(distinct(unread), 5), "these kinds cannot be listed, so their deletions are not shown")
	}
}
