package helm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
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

// secrets are the values of a release in both forms.
type secrets struct {
	real, decoy Values
	// decoys has that of each text from a Secret.
	decoys map[string]string
}

var token = memo.Regexp(mask.Token)

func secretsIn(values Values, vault *mask.Vault) secrets {
	s := secrets{decoys: map[string]string{}}
	decoyOf := func(text string) string {
		if decoy := decoyOfText(text); decoy != text {
			s.decoys[text] = decoy
		}
		return cmp.Or(s.decoys[text], text)
	}
	s.real = MapScalars(values, func(_ manifest.Path, scalar any) any {
		if secret, isSecret := scalar.(Secret); isSecret {
			scalar = secret.Value
		}
		if text, isText := scalar.(string); isText {
			return vault.Reveal(text)
		}
		return scalar
	}).(Values)
	s.decoy = MapScalars(values, func(_ manifest.Path, scalar any) any {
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
		} else if text, isText := scalar.(string); isText && mask.HasToken(text) {
			return token().ReplaceAllStringFunc(text, func(token string) string { return decoyOf(vault.Reveal(token)) })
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
func (s secrets) hider(vault *mask.Vault) *hider {
	var real, decoy []string
	for _, text := range slices.SortedFunc(maps.Keys(s.decoys), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	}) {
		real, decoy = append(real, text, vault.Hide(text)), append(decoy, s.decoys[text], vault.Hide(text))
	}
	return &hider{hide: vault.Hide, ours: strings.NewReplacer(real...), theirs: strings.NewReplacer(decoy...)}
}

// A hider compares two renders, and hides in the first whatever differs.
type hider struct {
	hide func(text string) string
	// ours and theirs give the same for a line of each render, if all that differs is known.
	ours, theirs *strings.Replacer
	// fields are those that it has hidden, by the object's place.
	fields map[int][]manifest.Path
}

// objects pairs them by their templates, since a name may be what differs.
func (h *hider) objects(ours, theirs []Object) (shown []Object) {
	others := map[string][]manifest.Fields{}
	for _, o := range theirs {
		others[o.Template+o.GetKind()] = append(others[o.Template+o.GetKind()], o.Object.Object)
	}
	h.fields = map[int][]manifest.Path{}
	for i, o := range ours {
		// Of one that only this render has, no more than its kind is known to be safe.
		other := manifest.Fields{
			"apiVersion": o.GetAPIVersion(), "kind": o.GetKind(), "metadata": manifest.Fields{"name": "", "namespace": ""},
		}
		if key := o.Template + o.GetKind(); len(others[key]) > 0 {
			other, others[key] = others[key][0], others[key][1:]
		}
		hidden := func(at manifest.Path) { h.fields[i] = append(h.fields[i], at) }
		o.Object = manifest.New(h.value(nil, o.Object.Object, other, hidden).(manifest.Fields))
		shown = append(shown, o)
	}
	return shown
}

// commonKeys are no Secret's, even if only one render has them.
var commonKeys = strings.Fields("annotations data labels name namespace rules spec stringData type")

func (h *hider) value(at manifest.Path, ours, theirs any, hidden func(manifest.Path)) any {
	if reflect.DeepEqual(ours, theirs) {
		return ours
	}
	switch ours := ours.(type) {
	case manifest.Fields:
		fields, others := manifest.Fields{}, manifest.Get[manifest.Fields](theirs)
		for _, key := range slices.Sorted(maps.Keys(ours)) {
			shown := key
			if _, isShared := others[key]; !isShared && !slices.Contains(commonKeys, key) {
				shown = h.hide(key)
			}
			fields[shown] = h.value(at.Key(shown), ours[key], others[key], hidden)
		}
		return fields
	case []any:
		items, others := slices.Clone(ours), manifest.Get[[]any](theirs)
		for i, item := range ours {
			if len(others) == len(ours) {
				items[i] = h.value(at.Item(i, nil), item, others[i], hidden)
			} else if !slices.ContainsFunc(others, func(other any) bool { return reflect.DeepEqual(item, other) }) {
				items[i] = h.value(at.Item(i, nil), item, nil, hidden)
			}
		}
		return items
	case string:
		hidden(at)
		return h.text(ours, manifest.Get[string](theirs))
	}
	hidden(at)
	text, _ := json.Marshal(ours) // it is a scalar
	return h.hide(string(text))
}

// text works by the line, so that the rest of an embedded file can be read.
func (h *hider) text(ours, theirs string) string {
	lines, others := strings.Split(h.ours.Replace(ours), "\n"), strings.Split(h.theirs.Replace(theirs), "\n")
	plain, plainOthers := strings.Split(ours, "\n"), strings.Split(theirs, "\n")
	if slices.Equal(lines, others) && len(lines) != len(plain) { // a Secret has several lines
		return strings.Join(lines, "\n")
	}
	isShared := map[string]bool{}
	for _, line := range plainOthers {
		isShared[line] = true
	}
	for i, line := range plain {
		isAligned := len(plain) == len(plainOthers)
		switch replaced := h.ours.Replace(line); {
		case strings.TrimSpace(line) == "", isAligned && line == plainOthers[i], !isAligned && isShared[line]:
		case isAligned && replaced == h.theirs.Replace(plainOthers[i]):
			plain[i] = replaced
		default:
			rest := strings.TrimLeft(line, " \t")
			plain[i] = fmt.Sprint(line[:len(line)-len(rest)], h.hide(rest))
		}
	}
	return strings.Join(plain, "\n")
}
