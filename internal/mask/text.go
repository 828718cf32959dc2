package mask

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kmt/internal/manifest"
)

// A value shorter than this is hidden only where it stands as a word, so that
// a password of "a" does not blank every a in a message.
const longValue = 6

// A Redactor removes known secret values from text. The zero value knows none.
type Redactor struct {
	spellings map[string]bool
}

// AddSecrets learns the values of those objects that are Secrets, and of their last-applied copies.
func (r *Redactor) AddSecrets(objects ...*manifest.Object) {
	for _, o := range objects {
		if !IsSecret(o) {
			continue
		}
		for _, key := range StrayKeys(o) {
			r.Add(key)
		}
		for _, path := range misplaced(o) {
			r.AddTree(manifest.Get[any](o.Object, path...))
		}
		var applied manifest.Fields
		_ = json.Unmarshal([]byte(o.Annotation(manifest.LastApplied)), &applied) // most often absent
		for _, fields := range []manifest.Fields{o.Object, applied} {
			for key, value := range fields {
				if !isPublic(key) {
					r.AddTree(value)
				}
			}
		}
	}
}

// AddTree learns every scalar in a decoded document.
func (r *Redactor) AddTree(tree any) {
	manifest.Walk(tree, nil, func(_ manifest.Path, value any) bool {
		switch value.(type) {
		case string, int64, float64:
			text := fmt.Sprint(value)
			r.Add(text)
			if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
				r.Add(string(plain))
			}
		}
		return true
	})
}

// Add learns a value in the spellings that messages use: plain, base64, quoted, and line by line.
func (r *Redactor) Add(value string) {
	if r.spellings == nil {
		r.spellings = map[string]bool{}
	}
	asJSON, _ := json.Marshal(value) // a string always marshals
	spellings := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
	for _, quoted := range []string{strconv.Quote(value), string(asJSON)} {
		once := quoted[1 : len(quoted)-1]
		twice := strconv.Quote(once)
		spellings = append(spellings, once, twice[1:len(twice)-1])
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= longValue {
			spellings = append(spellings, line)
		}
	}
	for _, spelling := range spellings {
		if spelling = strings.TrimSpace(spelling); spelling != "" {
			r.spellings[spelling] = true
		}
	}
}

// Text returns s without the known values.
func (r *Redactor) Text(s string) string {
	var found []string
	for spelling := range maps.Keys(r.spellings) {
		if strings.Contains(s, spelling) {
			found = append(found, spelling)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, spelling := range found {
		if len(spelling) >= longValue {
			s = strings.ReplaceAll(s, spelling, hidden)
		} else {
			s = replaceWord(s, spelling)
		}
	}
	return s
}

func replaceWord(s, word string) string {
	var b strings.Builder
	for done := 0; ; {
		i := strings.Index(s[done:], word)
		if i < 0 {
			return b.String() + s[done:]
		}
		start, end := done+i, done+i+len(word)
		b.WriteString(s[done:start])
		if start > 0 && isWordByte(s[start-1]) || end < len(s) && isWordByte(s[end]) {
			b.WriteString(word)
		} else {
			b.WriteString(hidden)
		}
		done = end
	}
}

func isWordByte(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func (r *Redactor) holdsLongValue(s string) bool {
	for spelling := range r.spellings {
		if s == spelling || len(spelling) >= longValue && strings.Contains(s, spelling) {
			return true
		}
	}
	return false
}
