package flux

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/helm"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A valuesReference is an item of valuesFrom.
type valuesReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
	Optional   bool   `json:"optional"`
}

// values are those of a release, as far as kmt can have them.
type values struct {
	all helm.Values
	// unknown has a fingerprint of each source that kmt cannot read in full, by its name.
	unknown map[string]string
	// lacksKeys says that not even the keys of one are known.
	lacksKeys bool
}

// valuesOf merges them as helm-controller does: each reference in order, and the release's own last. As there, a
// targetPath edits the mappings that it shares with the release's own, and so wins over them.
func (p *pass) valuesOf(def *object, references []valuesReference) (values, *fault) {
	v := values{unknown: map[string]string{}}
	own := v.withoutCiphertext("spec.values", p.inlineValues(def))
	for i, ref := range references {
		at := inSpec("valuesFrom").Item(i, nil)
		id := manifest.ID{Kind: ref.Kind, Namespace: def.GetNamespace(), Name: ref.Name}
		name, isSecret := mask.Tokens(id.String()), id.GroupKind() == kinds.Secret
		if !isSecret && id.GroupKind() != kinds.ConfigMap {
			return v, def.faultf(at.Key("kind"), "must be ConfigMap or Secret")
		}
		key := cmp.Or(ref.ValuesKey, "values.yaml")
		text, sealed, found := p.valueIn(p.lookup(id), id, key)
		if sealed != "" || strings.Contains(text, Ciphertext) {
			if live, _ := p.inCluster(id); live != nil {
				isSecret = isSecret || p.lookup(id) != nil // it is encrypted, whatever its kind
				text, sealed, found = p.valueIn(live, id, key)
			}
		}
		var err error
		switch {
		case (!found || p.isAbsent(id)) && ref.Optional:
			continue
		case p.isAbsent(id):
			return v, def.faultf(at, "%s", absence(id))
		case !found:
			return v, def.faultf(at, "%s has no key %s", name, key)
		case sealed != "" && ref.TargetPath == "":
			v.unknown[name], v.lacksKeys = v.unknown[name]+sealed, true
		case sealed != "":
			v.unknown[name] += sealed
			v.all = helm.Merge(v.all, own)
			err = helm.Set(v.all, helm.Setting{Path: ref.TargetPath, Text: helm.Placeholder})
		case ref.TargetPath != "":
			v.all = helm.Merge(v.all, own)
			err = helm.Set(v.all, ref.setting(text, isSecret))
		default:
			var more helm.Values
			more, err = helm.ReadValues(manifest.Whole(key, []byte(text)))
			if err != nil { // the parser's words could quote a Secret
				err = fmt.Errorf("%s of %s is no mapping of values; see its line %d", key, name, max(diag.Of(err).Pos.Line, 1))
			}
			more = v.withoutCiphertext(name, p.typed(more))
			if isSecret {
				more = helm.AsSecret(more).(helm.Values)
			}
			v.all = helm.Merge(v.all, more)
		}
		if err != nil {
			return v, def.faultf(at, "%s", err)
		}
	}
	v.all = helm.Merge(v.all, own)
	return v, nil
}

func (v *values) withoutCiphertext(name string, all helm.Values) helm.Values {
	all, ciphertexts := helm.WithoutCiphertext(all)
	if ciphertexts != nil {
		v.unknown[name] += fingerprint(ciphertexts)
	}
	return all
}

var punctuation = memo.Regexp(`[[:punct:]]`)

// setting takes quotes for the mark of a string.
func (ref valuesReference) setting(text string, isSecret bool) helm.Setting {
	s := helm.Setting{Path: ref.TargetPath, Text: text, IsSecret: isSecret}
	isIn := func(quote string) bool { return strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) }
	if ref.Literal {
		s.Text, s.IsString = punctuation().ReplaceAllString(text, `\$0`), true
	} else if isIn(`'`) || isIn(`"`) {
		s.Text, s.IsString = strings.Trim(text, `'"`), true
	}
	return s
}

func (p *pass) inlineValues(def *object) (all helm.Values) {
	text, _ := json.Marshal(def.spec("values")) // it was decoded from JSON. This makes floats of its numbers.
	_ = json.Unmarshal(text, &all)              // the spec has been decoded
	return p.typed(all)
}

// typed gives a variable from a Secret the type that it would have had in the place of its token.
func (p *pass) typed(all helm.Values) helm.Values {
	return helm.MapScalars(all, func(_ manifest.Path, scalar any) any {
		text := manifest.Get[string](scalar)
		if !mask.HasToken(text) {
			return scalar
		}
		parsed, _ := helm.ReadValues(manifest.Whole("", []byte("key: "+p.vault.Reveal(text)))) // it is then a string
		if _, isText := parsed["key"].(string); isText || parsed["key"] == nil || mask.Tokens(text) != mask.Hidden {
			return scalar
		}
		return helm.AsSecret(parsed["key"])
	}).(helm.Values)
}

// valueIn returns one key of a ConfigMap or Secret, which may be nil. sealed is set if that is encrypted or made in the
// cluster, and differs wherever it may.
func (p *pass) valueIn(o *object, id manifest.ID, key string) (text, sealed string, found bool) {
	if o == nil {
		var maker *object
		if id.GroupKind() == kinds.Secret {
			maker = p.lookup(madeBy(id))
		}
		return "", fingerprint(anyOf([]*object{maker})...), true
	}
	text, found = manifest.Get[any](o.Object.Object, "data", key).(string)
	if decoded, err := base64.StdEncoding.DecodeString(p.vault.Reveal(text)); o.Is(kinds.Secret) && err == nil {
		text = string(decoded)
	} else if o.Is(kinds.Secret) {
		sealed = fingerprint(text)
	}
	if plain, isSet := manifest.Get[any](o.Object.Object, "stringData", key).(string); isSet {
		text, sealed, found = p.vault.Reveal(plain), "", true
	}
	// SOPS keeps a file of another type than YAML as one value.
	if strings.HasPrefix(text, Ciphertext) || strings.HasPrefix(manifest.Get[string](decode(text), "data"), Ciphertext) {
		sealed = fingerprint(text)
	}
	return text, sealed, found
}

// Ciphertext starts each value that SOPS has encrypted.
const Ciphertext = "ENC[AES256_GCM,"
