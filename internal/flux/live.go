package flux

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/helm"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/validate"
)

// This file is for a diff with a cluster, where an app's definition need not be in any repository.

// DescribeKustomization returns the policies of one. For nil, they are those of one that prunes.
func DescribeKustomization(definition *manifest.Object) *app.App {
	s := spec{Prune: definition == nil}
	readSpec(definition, &s)
	return &app.App{Pruning: s.pruning(), Suspended: s.Suspend}
}

// DescribeRelease returns the policies of a HelmRelease. For nil, they are Helm's own.
func DescribeRelease(definition *manifest.Object) *app.App {
	var r release
	readSpec(definition, &r.releaseSpec)
	return &app.App{Pruning: r.pruning(), Hook: helm.HookOf, Suspended: r.Suspend}
}

func readSpec[T any](definition *manifest.Object, spec *T) {
	if definition != nil {
		_ = validate.Decode(definition.Object["spec"], spec) // the server has accepted it
	}
}

// A Release is what Helm knows a HelmRelease as.
type Release struct{ Name, Namespace, StorageNamespace string }

// ReleaseOf takes a HelmRelease.
func ReleaseOf(definition *manifest.Object) Release {
	var r release
	readSpec(definition, &r.releaseSpec)
	own := definition.GetNamespace()
	return Release{r.name(&object{Object: definition}), cmp.Or(r.TargetNamespace, own), cmp.Or(r.StorageNamespace, own)}
}

// SecretsOf returns those from which a Kustomization or a HelmRelease takes values. It takes nil.
func SecretsOf(definition *manifest.Object) (ids []manifest.ID) {
	for _, pattern := range []string{"spec/postBuild/substituteFrom", "spec/valuesFrom"} {
		if definition == nil {
			break
		}
		for _, from := range manifest.Find[manifest.Fields](definition.Object, nil, pattern) {
			if ref := referenceAt(from); ref.Kind == kinds.Secret.Kind {
				ids = append(ids, manifest.ID{Kind: ref.Kind, Namespace: definition.GetNamespace(), Name: ref.Name})
			}
		}
	}
	return ids
}

// Skips returns why kustomize-controller does not apply a manifest, or "". live may be nil.
func Skips(desired, live *manifest.Object) string {
	if live == nil {
		return exclusion(desired)
	}
	return cmp.Or(freeze(desired), exclusion(live))
}

// inCluster returns the ConfigMap or Secret that a live cluster has. isKnown is false if there is none to ask, or the
// object cannot be read.
func (p *pass) inCluster(id manifest.ID) (o *object, isKnown bool) {
	if p.Wanted.Live == nil || mask.HasToken(id.Qualified()) || strings.Contains(id.Qualified(), "${") {
		return nil, false
	}
	live, err := p.Wanted.Live(id)
	if live == nil {
		return nil, err == nil
	}
	return plainObject(manifest.Document{Object: live}), true
}

// isAbsent reports whether neither the repository nor a live cluster has an object, or what makes it.
func (p *pass) isAbsent(id manifest.ID) bool {
	if p.Wanted.Live == nil || p.lookup(id) != nil || p.lookup(madeBy(id)) != nil {
		return false
	}
	live, isKnown := p.inCluster(id)
	return isKnown && live == nil
}

// withLive takes what the repository supplies under an ID, and adds from a live cluster what kmt cannot read there.
// The repository's plain values win, since they are the ones that will hold.
func (p *pass) withLive(id manifest.ID, own map[string]variable, isComplete bool) (map[string]variable, bool) {
	isSealed := func(v variable) bool { return v.Sealed != "" }
	if isComplete && !slices.ContainsFunc(slices.Collect(maps.Values(own)), isSealed) {
		return own, true
	}
	live, _ := p.inCluster(id)
	if live == nil {
		return own, isComplete
	}
	all := p.variablesIn(live)
	for name, v := range all {
		if _, isOwn := own[name]; !isOwn && isComplete {
			delete(all, name)
		} else if isOwn {
			v.IsSecret = true // it is encrypted, whatever its kind
			all[name] = v
		}
	}
	for name, v := range own {
		if _, isLive := all[name]; !isLive || !isSealed(v) {
			all[name] = v
		}
	}
	return all, true
}

func absence(id manifest.ID) string {
	return mask.Tokens(id.Qualified()) + " is in neither the repository nor the cluster"
}
