package predict

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// isCiphertext also takes a value of a Secret that a generator has made from an encrypted file.
func isCiphertext(text string, inSecret bool) bool {
	if inSecret {
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			return strings.Contains(string(decoded), flux.Ciphertext)
		}
	}
	return strings.HasPrefix(text, flux.Ciphertext)
}

func hasCiphertext(o *manifest.Object) bool {
	values := slices.Collect(maps.Values(manifest.Get[manifest.Fields](o.Object, "data")))
	return flux.IsEncrypted(o) ||
		o.Is(kinds.Secret) && slices.ContainsFunc(values, func(v any) bool {
			return isCiphertext(manifest.Get[string](v), true)
		})
}

// withoutSOPS leaves out what SOPS has added to a manifest, or to an env file.
func (f *filler) withoutSOPS(fields manifest.Fields) manifest.Fields {
	fields = maps.Clone(fields)
	if f.isEncrypted {
		delete(fields, "sops")
	}
	if data := maps.Clone(manifest.Get[manifest.Fields](fields, "data")); f.isEncrypted && data["sops_mac"] != nil {
		maps.DeleteFunc(data, func(key string, _ any) bool { return strings.HasPrefix(key, "sops_") })
		fields["data"] = data
	}
	return fields
}

// keepEncryptedGenerations gives a Secret that is generated from an encrypted file the name of the one in use.
// Flux decrypts the file first, so kmt's hash is not the real one.
func (p *predictor) keepEncryptedGenerations() {
	for _, it := range p.pending() {
		old := it.Match.Old
		if it.Method.Tool != diff.Flux || it.Live != nil || old == nil || it.family.Stem == "" || !hasCiphertext(it.Desired) {
			continue
		}
		keysOf := func(o *manifest.Object) []string {
			fields := (&filler{isEncrypted: true}).withoutSOPS(o.Object)
			return slices.Sorted(maps.Keys(manifest.Get[manifest.Fields](fields, "data")))
		}
		if !slices.Equal(keysOf(it.Desired), keysOf(old)) { // then the real hash differs too
			continue
		}
		name := it.ID.Name
		rename := func(o *manifest.Object) *manifest.Object {
			return o.WithFields(manifest.MapTexts(o.Object, func(text string) string {
				return strings.ReplaceAll(text, name, old.GetName())
			}).(manifest.Fields))
		}
		for _, other := range it.owner.items {
			other.Desired, other.template = rename(other.Desired), rename(other.template)
		}
		it.ID, it.Live, p.byID[old.ID()] = old.ID(), old, it
	}
}
