package mask

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// A token stands in an object for a value from a Secret. It differs wherever the value does, and YAML reads it as part
// of a string in any place. So the value itself reaches no other object, name or message.
const tokenPrefix = "kmthidden"

// Token is the pattern of one.
const Token = tokenPrefix + `[0-9a-f]{12}`

var tokenPattern = memo.Regexp(Token)

// A Vault makes tokens, and knows what they stand for. The zero value is ready for use by any number of goroutines.
type Vault struct{ values sync.Map }

// Hide returns the token for a value.
func (v *Vault) Hide(value string) string {
	token := TokenOf(value)
	v.values.Store(token, value)
	return token
}

// HideSecrets puts a token in the place of each value of the Secrets in a decoded document, and returns it as JSON.
func (v *Vault) HideSecrets(document any) (text string, hasSecret bool) {
	manifest.Walk(document, nil, func(_ manifest.Path, value any) bool {
		fields := manifest.Get[manifest.Fields](value)
		if fields["kind"] == nil || !IsSecret(manifest.New(fields)) {
			return true
		}
		for _, field := range []string{"data", "stringData"} {
			values := manifest.Get[manifest.Fields](fields, field)
			for key, value := range values {
				values[key] = v.Hide(fmt.Sprint(value))
			}
		}
		hasSecret = true
		return false
	})
	data, _ := json.Marshal(document) // it has only JSON's types
	return string(data), hasSecret
}

// TokenOf returns the token for a value that need not be revealed or redacted.
func TokenOf(value string) string {
	sum := sha256.Sum256([]byte(value))
	return fmt.Sprintf("%s%x", tokenPrefix, sum[:6])
}

// Reveal puts the values back in a text.
func (v *Vault) Reveal(text string) string {
	return ReplaceTokens(text, func(token string) string {
		value, _ := v.values.Load(token)
		return manifest.Get[string](value)
	})
}

// Redact hides the tokens in a message, and the values that have been given a token.
func (v *Vault) Redact(message string) string {
	var values []string
	for _, value := range v.values.Range {
		values = append(values, value.(string))
	}
	return redactValues(message, values)
}

// shortestSecret is the length below which a value is in every message.
const shortestSecret = 4

func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

// redactValues edits values.
func redactValues(message string, values []string) string {
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < shortestSecret })
	slices.SortFunc(values, longestFirst)
	for _, value := range values {
		message = strings.ReplaceAll(message, value, Hidden)
	}
	return Tokens(message)
}

// HasToken reports whether part of a text stands for a value from a Secret.
func HasToken(text string) bool { return strings.Contains(text, tokenPrefix) }

// Tokens returns a text as it is shown.
func Tokens(text string) string { return ReplaceTokens(text, func(string) string { return Hidden }) }

// Message hides the tokens in any message, and the credentials in its URLs.
func Message(text string) string { return Tokens(URLs(text)) }

// TokensInPath is Tokens for a field path. An item that is named by a token goes by its index.
func TokensInPath(path manifest.Path) manifest.Path {
	path = slices.Clone(path)
	for i, step := range path {
		path[i].Key = Tokens(step.Key)
		if HasToken(step.Name) {
			path[i].Name = ""
		}
	}
	return path
}

// ReplaceTokens puts something else in the place of each token in a text.
func ReplaceTokens(text string, with func(token string) string) string {
	if !HasToken(text) {
		return text
	}
	return tokenPattern().ReplaceAllStringFunc(text, with)
}

// A tokenPlace is one token in the key or the text of one field.
type tokenPlace struct {
	path, token string
	isKey       bool
	nth         int
}

// pairTokens hides the tokens of two versions of an object. One that the other version lacks there names its side.
func pairTokens(before, after *manifest.Object) (_, _ *manifest.Object) {
	ours, theirs := tokenPlaces(before), tokenPlaces(after)
	hide := func(o *manifest.Object, own, other map[tokenPlace]bool, side string) *manifest.Object {
		if len(own) == 0 {
			return o
		}
		shown := manifest.New(mapTokens(o.Object, nil, func(place tokenPlace) string {
			if other[place] || len(other) == 0 {
				return Hidden
			}
			return Hidden + " (" + side + ")"
		}).(manifest.Fields))
		shown.Pos = o.Pos
		return shown
	}
	return hide(before, ours, theirs, "before"), hide(after, theirs, ours, "after")
}

func tokenPlaces(o *manifest.Object) (places map[tokenPlace]bool) {
	found := false
	if o != nil {
		EachText(o.Object, func(text string) { found = found || HasToken(text) })
	}
	if found {
		places = map[tokenPlace]bool{}
		mapTokens(o.Object, nil, func(place tokenPlace) string {
			places[place] = true
			return place.token
		})
	}
	return places
}

// mapTokens returns a copy of a value with each token replaced.
func mapTokens(value any, at manifest.Path, with func(tokenPlace) string) any {
	replace := func(text string, at manifest.Path, isKey bool) string {
		nth := 0
		return ReplaceTokens(text, func(token string) string {
			nth++
			return with(tokenPlace{at.String(), token, isKey, nth})
		})
	}
	switch value := value.(type) {
	case string:
		return replace(value, at, false)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapTokens(item, at.Item(i, item), with)
		}
		return items
	case manifest.Fields:
		fields := manifest.Fields{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			shown := replace(key, at.Key(key), true)
			for _, isTaken := fields[shown]; isTaken; _, isTaken = fields[shown] {
				shown += "*"
			}
			fields[shown] = mapTokens(value[key], at.Key(key), with)
		}
		return fields
	}
	return value
}
