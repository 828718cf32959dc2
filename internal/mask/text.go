package mask

import (
	"encoding/base64"
	"fmt"
	"index/suffixarray"
	"strings"
	"sync"

	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// A Redactor applies one rule to the messages of kustomize and of the API server, in whatever form they quote:
// a word that occurs in private text, or that looks random, is shown only if it is also known to be safe.
// The zero value is ready to use. Add to it first, and then call Text.
type Redactor struct {
	private, safe map[string]bool
	// longWords finds a private word of which a message has only a part.
	longWords strings.Builder
	index     *suffixarray.Index
}

// shortestPart is long enough not to appear in a certificate by chance.
const shortestPart = 6

var (
	token  = memo.Regexp("[^\\s\"'`()\\[\\]{},]+")
	word   = memo.Regexp(`[A-Za-z0-9]+|[^\x00-\x7f…]+|[!@#$%^&+~?<>|]{2,}`)
	escape = memo.Regexp(`\\+(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[nrt])`)
	// A letter or a small number says nothing by itself, and messages are full of indexes.
	trivial   = memo.Regexp(`^(?:[a-z]|\d\d?)$`)
	hiddenRun = memo.Regexp(`\*\*\*(?:[\s,:;.]*\*\*\*)+`)
)

// vocabulary has the words that those messages are made of. Without it, a Secret that holds prose would blank them.
var vocabulary = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(strings.ToLower(strings.Join(append(secretFields, metadataScalars...), " ")) + `
		add admission allowed alphanumeric already an and annotation any apply are as at base64 be by byte bytes can
		cannot character characters check config conflict conflicts consist copy could create data decode denied did
		directory do does drop empty error exist exists expected failed false field fields file files find for
		forbidden found from get got has have illegal in index input into invalid is it its json key keys label line
		list manifest map mapping may merge missing more move must no not null number object of on one only op
		operation or out patch path read remove replace request required resource resources secret secrets server set
		should source spec string such target test than that the this to too true unable unexpected unknown use used
		valid validation value values version was webhook when with yaml enable helm specify network unreachable`) {
		words[word] = true
	}
	return words
})

// words returns the words of a text, as the same words whether or not the text is quoted.
func words(text string) []string {
	return word().FindAllString(escape().ReplaceAllString(text, " "), -1)
}

func learn(set *map[string]bool, text string, added func(word string)) {
	if *set == nil {
		*set = map[string]bool{}
	}
	for _, word := range append(words(text), token().FindAllString(text, -1)...) {
		word = strings.ToLower(word)
		if !(*set)[word] {
			(*set)[word] = true
			added(word)
		}
	}
}

// AddSafe records text that anyone may see.
func (r *Redactor) AddSafe(text string) { learn(&r.safe, text, func(string) {}) }

// AddPrivate records text that may be, or hold, a secret value. It covers the value in base64 and out of it.
func (r *Redactor) AddPrivate(text string) {
	spellings := []string{text, base64.StdEncoding.EncodeToString([]byte(text))}
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
		spellings = append(spellings, string(plain))
	}
	for _, spelling := range spellings {
		learn(&r.private, spelling, func(word string) {
			if len(word) > shortestPart {
				r.longWords.WriteString(word + " ")
			}
		})
	}
}

// AddSecrets records all of each Secret among objects as private, and what a diff would show of it as safe.
// It reports whether there was one.
func (r *Redactor) AddSecrets(objects ...*manifest.Object) (found bool) {
	for _, o := range objects {
		if IsSecret(o) {
			found = true
			shown, _ := Pair(o, nil)
			id, version := Identity(o)
			EachText(o.Object, r.AddPrivate)
			EachText([]any{shown.Object, id.Qualified(), version}, r.AddSafe)
		}
	}
	return found
}

// EachText calls use with every key and scalar of a decoded document.
func EachText(document any, use func(text string)) {
	switch value := document.(type) {
	case manifest.Fields:
		for key, child := range value {
			use(key)
			EachText(child, use)
		}
	case []any:
		for _, item := range value {
			EachText(item, use)
		}
	case nil:
	default:
		use(fmt.Sprint(value))
	}
}

// Text returns a message with only what may be shown.
func (r *Redactor) Text(message string) string {
	return hiddenRun().ReplaceAllString(token().ReplaceAllStringFunc(URLs(message), r.token), Hidden)
}

// token hides all of a token from the part that has its first unsafe word. Its punctuation may belong to the value.
func (r *Redactor) token(token string) string {
	body := strings.TrimRight(token, ":;.…")
	ending, lower := token[len(body):], strings.ToLower(body)
	if r.safe[lower] {
		return token
	}
	start, onlyTrivial := 0, true
	for start < len(body) {
		end := start + strings.IndexAny(body[start:]+".", "./=") + 1
		for _, word := range words(body[start:min(end, len(body))]) {
			if !r.isSafe(word) {
				return body[:start] + Hidden + ending
			}
			onlyTrivial = onlyTrivial && trivial().MatchString(strings.ToLower(word))
		}
		start = end
	}
	if onlyTrivial && len(body) > 3 && r.private[lower] { // such as an address
		return Hidden + ending
	}
	return token
}

func (r *Redactor) isSafe(word string) bool {
	lower := strings.ToLower(word)
	switch {
	case r.safe[lower] || vocabulary()[lower] || trivial().MatchString(lower):
		return true
	case r.private[lower] || looksRandom(word):
		return false
	case len(word) < shortestPart:
		return true
	}
	if r.index == nil {
		r.index = suffixarray.New([]byte(r.longWords.String()))
	}
	return r.index.Lookup([]byte(lower), 1) == nil
}
