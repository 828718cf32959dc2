package helm

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A template can do anything to a value from a Secret: join it, encode it or hash it. So the chart is rendered again
// with a decoy for each, and whatever then differs is hidden.

// A form is what helm is told of a release.
type form struct {
	name, namespace string
	values          Values
}

// secrets are a release in both forms.
type secrets struct {
	real, decoy form
	// decoys has that of each text from a Secret.
	decoys map[string]string
}

func secretsIn(f form, vault *mask.Vault) secrets {
	s := secrets{decoys: map[string]string{}}
	decoyOf := func(text string) string {
		if decoy := decoyOfText(text); decoy != text {
			s.decoys[text] = decoy
		}
		return cmp.Or(s.decoys[text], text)
	}
	decoysIn := func(text string) string {
		return mask.ReplaceTokens(text, func(token string) string { return decoyOf(vault.Reveal(token)) })
	}
	// The names are arguments, so they keep their tokens. What a template makes of one of those is hidden too.
	s.real = form{f.name, f.namespace, mapValues(f.values, vault.Reveal, func(_ manifest.Path, scalar any) any {
		if secret, isSecret := scalar.(Secret); isSecret {
			scalar = secret.Value
		}
		if text, isText := scalar.(string); isText {
			return vault.Reveal(text)
		}
		return scalar
	}).(Values)}
	s.decoy = form{mask.ReplaceTokens(f.name, decoyOf), mask.ReplaceTokens(f.namespace, decoyOf), nil}
	s.decoy.values = mapValues(f.values, decoysIn, func(_ manifest.Path, scalar any) any {
		secret, isSecret := scalar.(Secret)
		switch value := secret.Value.(type) {
		case string:
			return decoyOf(vault.Reveal(value))
		case int64:
			secret.Value = float64(value)
		}
		if isSecret {
			number, _ := strconv.ParseFloat(decoyOf(strconv.FormatFloat(secret.Value.(float64), 'f', -1, 64)), 64)
			return number
		} else if text, isText := scalar.(string); isText {
			return decoysIn(text)
		}
		return scalar
	}).(Values)
	return s
}

var actionOrCharacter = memo.Regexp(`(?s)\{\{.*?\}\}|.`)

// decoyOfText changes each character but those that give a text its form, so that a chart still takes it.
func decoyOfText(text string) string {
	if text == "true" || text == "false" {
		return text
	}
	return actionOrCharacter().ReplaceAllStringFunc(text, func(part string) string {
		switch r := []rune(part)[0]; {
		case strings.HasPrefix(part, "{{") || unicode.IsSpace(r) || strings.ContainsRune(`:/.@-_=,"'\{}[]`, r):
			return part
		case r == '9':
			return "1"
		case r == 'z' || r == 'Z':
			return string(r - 'z' + 'a')
		case r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
			return string(r + 1)
		}
		return "x"
	})
}

// redact hides in helm's words what may be part of a Secret.
func (s secrets) redact(message string) string {
	var redactor mask.Redactor
	for text := range s.decoys {
		redactor.AddPrivate(text)
	}
	lines := strings.Split(message, "\n")
	for i := 0; len(s.decoys) > 0 && i < len(lines); i++ {
		lines[i] = redactor.Text(lines[i])
	}
	return strings.Join(lines, "\n")
}

// hider returns one that puts tokens in the place of Secrets, and of as little else as it can.
func (s secrets) hider(vault *mask.Vault, chart *Chart) *hider {
	hide := func(text string) string { return vault.Hide(vault.Reveal(text)) }
	var ours, theirs []string
	for _, text := range slices.SortedFunc(maps.Keys(s.decoys), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	}) {
		ours, theirs = append(ours, text, hide(text)), append(theirs, s.decoys[text], hide(text))
	}
	h := &hider{hide: hide, ours: strings.NewReplacer(ours...), theirs: strings.NewReplacer(theirs...)}
	h.isPublic = func(key string) bool { return h.ours.Replace(key) == key && chart.usage().keys()[key] }
	return h
}
