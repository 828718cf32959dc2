package predict

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// A usage has the objects that name each other one. Where only a field's name shows the kind, the ID has that in lower
// case, and no group. A name with a hash needs no kind at all.
type usage map[manifest.ID][]*manifest.Object

func (p *predictor) usageOf(objects []*manifest.Object) usage {
	u := usage(realname.Users(objects, p.opts.Kinds))
	for _, o := range objects {
		add := func(kind, namespace, name string) {
			id := manifest.ID{Kind: strings.ToLower(kind), Namespace: cmp.Or(namespace, o.GetNamespace()), Name: name}
			u[id] = append(u[id], o)
		}
		manifest.Walk(o.Object, nil, func(at manifest.Path, value any) bool {
			if len(at) == 0 || at[0].Key == "metadata" || at[0].Key == "status" ||
				at[len(at)-1].Key == "ignoreDifferences" {
				return len(at) == 0
			}
			keys, text := at.Keys(), manifest.Get[string](value)
			field := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(keys[len(keys)-1], "s"), "Ref"), "Key")
			if name := manifest.Get[string](value, "name"); name != "" { // as in service: {name: web}
				add(cmp.Or(manifest.Get[string](value, "kind"), field), manifest.Get[string](value, "namespace"), name)
			}
			if _, hasHash := realname.Stem(text); hasHash {
				add("", "", text)
			} else if kind, isName := strings.CutSuffix(field, "Name"); isName && text != "" {
				add(kind, "", text)
			}
			return true
		})
	}
	return u
}

func (u usage) of(id manifest.ID) []*manifest.Object {
	byShape := manifest.ID{Kind: strings.ToLower(id.Kind), Namespace: id.Namespace, Name: id.Name}
	return slices.Concat(u[id], u[byShape], u[manifest.ID{Namespace: id.Namespace, Name: id.Name}])
}

// noteStillUsed warns of each deletion that takes something from an object which stays.
func (p *predictor) noteStillUsed(ctx context.Context) {
	deleted := slices.DeleteFunc(slices.Clone(p.gone), func(it *item) bool { return it.Kept != "" })
	if len(deleted) == 0 {
		return
	}
	isReplaced := map[manifest.ID]bool{}
	var staying []*manifest.Object
	for _, it := range p.items {
		// What fails stays as it is.
		if o := cmp.Or(it.After, it.Live); o != nil {
			if it.Err != nil && it.Live != nil {
				o = it.Live
			}
			staying, isReplaced[it.ID] = append(staying, o), true
		}
	}
	var namespaces []string
	for _, it := range deleted {
		isReplaced[it.ID], namespaces = true, append(namespaces, it.ID.Namespace)
	}
	for _, namespace := range distinct(namespaces) {
		others, _ := p.users(ctx, namespace, true) // it is only a warning that could be lost
		for _, o := range others {
			// Pods and ReplicaSets follow their owners.
			if !isReplaced[o.ID()] && metav1.GetControllerOf(o) == nil {
				staying = append(staying, o)
			}
		}
	}
	used := p.usageOf(staying)
	for _, it := range deleted {
		users := used.of(it.ID)
		for _, o := range staying {
			if it.Live.Is(kinds.Namespace) && o.GetNamespace() == it.ID.Name ||
				it.Live.Is(kinds.CRD) && isDefinedBy(o, it.Live) {
				users = append(users, o)
			}
		}
		var names []string
		for _, o := range users {
			if user := p.byID[o.ID()]; user != nil {
				names = append(names, user.name())
			} else {
				names = append(names, o.ID().String())
			}
		}
		if names != nil {
			it.Note(diff.Warning, nil, "it is deleted while still in use, by %s", diag.Some(distinct(names), 5))
		}
	}
}

func isDefinedBy(o, crd *manifest.Object) bool {
	id := o.ID()
	return id.Group == manifest.Get[string](crd.Object, "spec", "group") &&
		id.Kind == manifest.Get[string](crd.Object, "spec", "names", "kind")
}
