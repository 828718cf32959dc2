package predict

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// Flux copies the values of Secrets into objects of any kind, and a live object may have one in a field that its
// manifest no longer has. So kmt reads the Secrets that the app uses, to know them wherever they stand.

// usedSecrets are the values in those. isOpen says that there may be others.
type usedSecrets struct {
	values []string
	isOpen bool
	// rotated is when one of them last changed, if Flux has not finished a run since. An object that was applied before
	// then may hold a value that no Secret has any more.
	rotated string
}

// cover says what to hide in an item's objects.
func (p *predictor) cover(ctx context.Context, it *item) {
	if p.opts.ShowSecrets {
		return
	}
	var used usedSecrets
	for _, o := range p.fillersOf(ctx, it) {
		own, _ := p.secrets.Get(o, func() (usedSecrets, error) { return o.readSecrets(ctx), nil })
		used.values = slices.Concat(used.values, own.values)
		used.isOpen = used.isOpen || own.isOpen || wasAppliedBefore(it.liveOrPrevious(), own.rotated)
	}
	isOpen := used.isOpen || it.hidesOld
	if !isOpen && !it.hasSecrets && used.values == nil {
		return
	}
	it.Cover = &mask.Cover{Real: it.written, Template: it.template, Secrets: used.values, IsOpen: isOpen}
	if old := it.liveOrPrevious(); used.isOpen && old != nil && it.Kept == "" && it.NotApplied == "" && !it.Transient &&
		diff.Differ(old, it.After) {
		p.record(diag.Note, "Old values are hidden where Flux may have taken them from a Secret that has changed since, "+
			"or that kmt cannot read. --show-secrets shows them.")
	}
}

// wasAppliedBefore takes a time as managedFields have it, or "". live may be nil.
func wasAppliedBefore(live *manifest.Object, time string) bool {
	if live == nil || time == "" {
		return false
	}
	applier, _ := detect(live, nil)
	return applier.time < time
}

// coverReplaced hides in a pruned generation what its successor's manifest shows to be from a Secret.
func (p *predictor) coverReplaced() {
	successors := map[manifest.ID]*item{}
	for _, it := range p.items {
		if it.Match.Old != nil && it.Cover != nil {
			successors[it.Match.Old.ID()] = it
		}
	}
	for _, it := range p.gone {
		if next := successors[it.ID]; next != nil {
			it.Cover = next.Cover
		}
	}
}

// fillersOf returns an item's owner, and any other whose marks the live object has.
func (p *predictor) fillersOf(ctx context.Context, it *item) []*owner {
	owners := []*owner{it.owner}
	if live := it.liveOrPrevious(); live != nil {
		for _, key := range []ownerKey{kustomizationOf(live), releaseOf(live)} {
			if key.kind != "" && key.name != "" && key != it.owner.ownerKey {
				owners = append(owners, p.ownerOf(ctx, key, nil))
			}
		}
	}
	return owners
}

// readSecrets goes up through the apps that render this one, since they fill in its definition.
func (o *owner) readSecrets(ctx context.Context) (used usedSecrets) {
	if k, isFlux := o.applier.(*kustomization); isFlux && o.definition == nil {
		return usedSecrets{isOpen: k.substitutes.Load()}
	}
	if r, isHelm := o.applier.(*release); isHelm {
		used = r.formerSecrets()
	}
	seen := map[*owner]bool{}
	for above := o; above.definition != nil && !seen[above] && above.tool != diff.ArgoCD; {
		seen[above] = true
		for _, id := range slices.Concat(flux.SecretsOf(above.definition), flux.SecretsOf(above.live)) {
			secret, err := o.p.getByID(ctx, id)
			used.isOpen = used.isOpen || err != nil
			if secret != nil && secret.Is(kinds.Secret) {
				used.values = append(used.values, valuesIn(secret)...)
				// Helm's record has the values that a release was given.
				if changed := lastChange(secret); above.tool == diff.Flux && changed > above.readySince() {
					used.rotated = max(used.rotated, changed)
				}
			}
		}
		above = o.p.ownerOf(ctx, kustomizationOf(cmp.Or(above.live, above.definition)), nil)
	}
	return used
}

func lastChange(live *manifest.Object) (time string) {
	for _, entry := range ownerEntries(live) {
		time = max(time, entry.time)
	}
	return time
}

// readySince returns a time at which a run of a Kustomization succeeded, or "".
func (o *owner) readySince() string {
	for _, condition := range manifest.Find[manifest.Fields](o.status(), nil, "conditions") {
		if condition["type"] == "Ready" && condition["status"] == "True" {
			return manifest.Get[string](condition, "lastTransitionTime")
		}
	}
	return ""
}

// valuesIn returns a Secret's values and, for one that holds a chart's values, the texts in those.
func valuesIn(secret *manifest.Object) (values []string) {
	for value := range maps.Values(manifest.Get[manifest.Fields](withPlainData(secret), "stringData")) {
		text := manifest.Get[string](value)
		values = append(values, text)
		document, _ := manifest.Whole("", []byte(text)).Decode() // most are no YAML
		manifest.Walk(manifest.Get[manifest.Fields](document), nil, func(_ manifest.Path, value any) bool {
			values = append(values, manifest.Get[string](value))
			return true
		})
	}
	return values
}
