package predict

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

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
	// changed is when the app's definition or one of its own Secrets last changed, if it has not finished a run since. An
	// object that was applied before then may hold a value that none of them has any more.
	changed string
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
		used.isOpen = used.isOpen || own.isOpen || wasAppliedBefore(it.liveOrPrevious(), own.changed)
	}
	isOpen := used.isOpen || it.hidesOld
	if !isOpen && !it.hasSecrets && used.values == nil {
		return
	}
	it.Cover = &mask.Cover{Real: it.written, Template: it.template, Secrets: used.values, IsOpen: isOpen}
	if old := it.liveOrPrevious(); used.isOpen && old != nil && it.Kept == "" && it.NotApplied == "" && !it.Transient &&
		diff.Differ(old, it.After) {
		p.record(diag.Note, "Old values are hidden where they may be from a Secret: one that kmt cannot read, that has "+
			"changed since, or that a chart gets. --show-secrets shows them.")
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
	seen, namesSecrets := map[*owner]bool{}, false
	for above := o; above.definition != nil && !seen[above] && above.tool != diff.ArgoCD; {
		seen[above] = true
		inUse, changed := flux.SecretsOf(above.live), lastChange(above.live)
		for _, id := range slices.Concat(flux.SecretsOf(above.definition), inUse) {
			secret, err := o.p.getByID(ctx, id)
			namesSecrets = true
			// With no live definition, any of them may have been in use.
			wasUsed := slices.Contains(inUse, id) || above.live == nil && id.GroupKind() == kinds.Secret
			used.isOpen = used.isOpen || err != nil || secret == nil && wasUsed
			if secret != nil && secret.Is(kinds.Secret) {
				used.values, changed = append(used.values, valuesIn(secret)...), max(changed, lastChange(secret))
			}
		}
		switch {
		case changed <= above.readySince():
		case above == o:
			used.changed = changed
		default: // the app may have run since, with the old values in its definition
			used.isOpen = true
		}
		above = o.p.ownerOf(ctx, kustomizationOf(cmp.Or(above.live, above.definition)), nil)
	}
	if !namesSecrets {
		return usedSecrets{}
	}
	// A chart can encode a value or hash it, so none can be found by its text.
	if r, isHelm := o.applier.(*release); isHelm && (flux.SecretsOf(o.live) != nil || holdsAny(o.live, used.values)) {
		used.values, used.isOpen = append(used.values, r.formerSecrets()...), true
	}
	return used
}

// holdsAny reports whether the spec of a definition, which may be nil, has one of some values.
func holdsAny(definition *manifest.Object, values []string) (holds bool) {
	if definition == nil {
		return false
	}
	manifest.Walk(definition.Object["spec"], nil, func(_ manifest.Path, field any) bool {
		text := manifest.Get[string](field)
		if number, is := field.(int64); is {
			text = strconv.FormatInt(number, 10)
		}
		holds = holds || slices.ContainsFunc(values, func(v string) bool { return v != "" && strings.Contains(text, v) })
		return !holds
	})
	return holds
}

// lastChange returns the time of the last one that was not to the status, or "". live may be nil.
func lastChange(live *manifest.Object) (time string) {
	if live == nil {
		return ""
	}
	for _, entry := range ownerEntries(live) {
		if entry.subresource == "" {
			time = max(time, entry.time)
		}
	}
	return time
}

// readySince returns a time at which a run of the app succeeded, or "".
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
