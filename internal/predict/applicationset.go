package predict

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kmt/internal/argocd"
	"kmt/internal/argocd/api"
	"kmt/internal/cluster"
	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// An applicationSet replaces the spec, labels, annotations and finalizers of its Applications.
type applicationSet struct{ *owner }

func newApplicationSet(ctx context.Context, o *owner) *applicationSet {
	o.live, o.isGone = o.p.getDefinition(ctx, api.SetKind, o.namespace, o.name)
	o.define(argocd.DescribeSet)
	return &applicationSet{o}
}

func (*applicationSet) start(context.Context) error { return nil }

func (*applicationSet) mark(context.Context, *item) {}

func (*applicationSet) marks(context.Context) (string, bool) { return "", true }

func (s *applicationSet) owns(_ context.Context, live *manifest.Object) bool {
	owner := metav1.GetControllerOf(live)
	return owner != nil && owner.Kind == api.SetKind.Kind && owner.Name == s.name && live.GetNamespace() == s.namespace
}

func (s *applicationSet) inventory(ctx context.Context) (ids []manifest.ID, found bool) {
	resource, err := s.p.Client.AnyVersion(ctx, api.ApplicationKind)
	if err != nil {
		return nil, false
	}
	all, err := s.p.list(ctx, resource, cluster.Query{Namespace: s.namespace, MetadataOnly: true})
	for _, o := range all {
		if s.owns(ctx, o) {
			ids = append(ids, o.ID())
		}
	}
	return ids, err == nil
}

func (s *applicationSet) prepare(ctx context.Context, it *item) {
	it.Method = diff.Method{Manager: "argocd-applicationset-controller", Replace: true, Tool: diff.ArgoCD}
	it.plan.isLax = true
	if it.Live == nil {
		return
	}
	if s.rules.Freeze != nil {
		it.NotApplied = s.rules.Freeze(it.Desired)
	}
	updated := it.Live.WithOwnMetadata()
	updated.Object["spec"], updated.Pos = it.Desired.Object["spec"], it.Desired.Pos
	metadata := manifest.Get[manifest.Fields](updated.Object, "metadata")
	for field, preserved := range map[string][]any{"labels": nil, "annotations": {
		"notified.notifications.argoproj.io", "argocd.argoproj.io/refresh", "argocd.argoproj.io/hydrate",
	}} {
		preserved = append(preserved, manifest.Get[[]any](s.spec("preservedFields", field))...)
		pairs := manifest.Fields{}
		maps.Copy(pairs, manifest.Get[manifest.Fields](it.Desired.Object, "metadata", field))
		for key, value := range manifest.Get[manifest.Fields](metadata, field) {
			if slices.Contains(preserved, any(key)) {
				pairs[key] = value
			}
		}
		metadata[field] = pairs
	}
	wanted := it.Desired.GetFinalizers()
	ofHooks := slices.DeleteFunc(it.Live.GetFinalizers(), func(name string) bool {
		return !strings.Contains(name, "-delete-finalizer.argocd.argoproj.io") || slices.Contains(wanted, name)
	})
	updated.SetFinalizers(slices.Concat(wanted, ofHooks))
	it.Desired = updated

	var rules []api.Difference
	for _, rule := range decodeAll[api.Difference](s.spec("ignoreApplicationDifferences")) {
		rule.Group, rule.Kind = api.ApplicationKind.Group, api.ApplicationKind.Kind
		rules = append(rules, rule)
	}
	it.plan.ignores = argoIgnores(ctx, rules, it)
}
