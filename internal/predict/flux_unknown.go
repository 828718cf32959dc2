package predict

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/flux"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// Flux decrypts a manifest and fills in its variables. Where kmt cannot, a value is taken to be the live one if it
// could be, and is hidden.

// withPlainData returns the fields of a live object. A Secret's are also under stringData, decoded.
func withPlainData(live *manifest.Object) manifest.Fields {
	if !live.Is(kinds.Secret) {
		return live.Object
	}
	fields, plain := maps.Clone(live.Object), manifest.Fields{}
	for key, value := range manifest.Get[manifest.Fields](live.Object, "data") {
		decoded, _ := base64.StdEncoding.DecodeString(manifest.Get[string](value)) // the server has encoded it
		plain[key] = string(decoded)
	}
	fields["stringData"] = plain
	return fields
}

func (k *kustomization) fillUnknowns(it *item) {
	f := &filler{isEncrypted: hasCiphertext(it.Desired), isSecret: it.Desired.Is(kinds.Secret)}
	switch {
	case k.input == it.input && len(k.rules.Unresolved) > 0:
		f.isVariable = k.rules.HoldsUnresolved
	case k.input != it.input && (k.definition == nil || k.spec("postBuild") != nil) && !flux.OptsOut(it.Desired):
		f.isVariable, f.unescapes = func(string) bool { return true }, true
	}
	if f.isVariable != nil && (f.hasVariable(it.ID.Name) || f.hasVariable(it.ID.Namespace)) {
		it.hasUnknownName = true
		k.p.skip(it.shownID().Qualified(), "its name has a variable that kmt cannot fill%s", k.adviceOnVariables())
		return
	}
	hasDollar := false
	mask.EachText(it.Desired.Object, func(text string) { hasDollar = hasDollar || strings.Contains(text, "$") })
	if !f.isEncrypted && (f.isVariable == nil || !hasDollar) {
		return
	}
	var live manifest.Fields
	if old := it.liveOrPrevious(); old != nil {
		live = withPlainData(old.Clone())
	}
	actual, shown := f.value(f.withoutSOPS(it.Desired.Object), f.withoutSOPS(it.template.Object), live)
	it.Desired = it.Desired.WithFields(actual.(manifest.Fields))
	it.template = it.template.WithFields(shown.(manifest.Fields))
	it.unfilled, it.hasSecrets = f.unfilled, it.hasSecrets || f.matched != nil
	it.hidesOld = it.hidesOld || f.isEncrypted || f.unfilled != nil

	variables := slices.DeleteFunc(slices.Clone(f.matched), func(text string) bool { return text == flux.Ciphertext })
	if len(variables) < len(f.matched) && it.NotApplied == "" {
		k.p.skip(it.shownID().Qualified(), "its encrypted values are taken to be the live ones")
	}
	if len(variables) > 0 {
		k.substitutes.Store(true)
	}
	if len(variables) > 0 && it.NotApplied == "" {
		names := diag.Some(distinct(variables), 3)
		if f.isSecret { // a password may look like a variable
			names = "each variable"
		}
		k.p.skip(it.shownID().Qualified(), "kmt takes the live value for %s%s", names, k.adviceOnVariables())
	}
}

func (k *kustomization) adviceOnVariables() string {
	if k.input != nil {
		return ""
	}
	return "; --app fills variables from the cluster"
}

// isUnfilled reports whether a value holds something that kmt does not have.
func (it *item) isUnfilled(value any) (is bool) {
	mask.EachText(value, func(text string) {
		is = is || slices.ContainsFunc(it.unfilled, func(line string) bool { return strings.Contains(text, line) })
	})
	return is
}

// mayBeNamed reports whether a live object could be one whose name has a variable.
func (p *predictor) mayBeNamed(id manifest.ID) bool {
	f := filler{isVariable: func(string) bool { return true }}
	return slices.ContainsFunc(p.unnamed, func(other manifest.ID) bool {
		return other.GroupKind() == id.GroupKind() && f.fit(other.Name, id.Name) != nil &&
			f.fit(other.Namespace, id.Namespace) != nil
	})
}

// countUnnamed records an error if more of the applied objects could be one with such a name than the input has.
func (o *owner) countUnnamed(applied []manifest.ID) {
	surplus := map[string]int{}
	for _, id := range o.p.unnamed {
		surplus[id.Kind]--
	}
	for _, id := range applied {
		if o.p.byID[id] == nil && o.p.mayBeNamed(id) {
			surplus[id.Kind]++
		}
	}
	for kind, count := range surplus {
		if count > 0 { // their names may hold a Secret's value
			o.p.record(diag.Error, "%s prunes a %s, but kmt cannot tell which, as several fit a name that has a variable",
				o.ownerKey, kind)
		}
	}
}
