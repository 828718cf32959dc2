package mask

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"kmt/internal/manifest"
)

// A Cover hides, in the versions of a live object, what its controller has put there from a Secret. It works by the
// line, and leaves tokens for Pair.
type Cover struct {
	// Real is the manifest with such values, and Template the same with their tokens. Both are nil if there is none.
	Real, Template *manifest.Object
	// Secrets are values that the controller may have used, for this manifest or an earlier one.
	Secrets []string
	// IsOpen says that there may be others. Whatever the apply removes or replaces is then hidden.
	IsOpen bool

	once sync.Once
	// shown has how each line of the manifest is shown, by its place. secretAt has those with a token.
	shown    map[placedLine]string
	secretAt map[string][]string
	// public are the lines that the template has as they are, and hidden the values behind its tokens.
	public map[string]bool
	hidden []string
	// fragments are all the short runs of those, in lower case.
	fragments map[string]bool
}

type placedLine struct{ place, line string }

// placeOf names a field in a way that outlasts edits to the lists around it.
func placeOf(at manifest.Path) string {
	var b strings.Builder
	for _, step := range at {
		b.WriteString("\x00" + step.Key + step.Name)
	}
	return b.String()
}

// keysOf is the place of a mapping's keys.
func keysOf(at manifest.Path) string { return placeOf(at) + "\x01" }

func (c *Cover) prepare() {
	c.shown, c.secretAt, c.public = map[placedLine]string{}, map[string][]string{}, map[string]bool{}
	if c.Template != nil {
		c.learn(nil, c.Real.Object, c.Template.Object)
	}
	for _, value := range slices.Concat(c.Secrets, c.hidden) {
		c.hidden = append(c.hidden, strings.Split(value, "\n")...)
		c.hidden = append(c.hidden, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	c.hidden = slices.DeleteFunc(c.hidden, func(value string) bool { return strings.TrimSpace(value) == "" })
	slices.SortFunc(c.hidden, longestFirst)
	c.hidden = slices.Compact(c.hidden)
	c.fragments = map[string]bool{}
	for _, value := range c.hidden {
		if !strings.Contains(value+" ", ": ") && !c.public[value] { // the values in YAML are there by themselves too
			for _, fragment := range fragmentsOf(value) {
				c.fragments[fragment] = true
			}
		}
	}
}

// resemblesSecret reports whether a line has a part of a value, besides those that it has whole.
func (c *Cover) resemblesSecret(line string) bool {
	rest := ReplaceTokens(c.withTokens(line, false), func(string) string { return "\n" })
	return slices.ContainsFunc(fragmentsOf(rest), func(fragment string) bool { return c.fragments[fragment] })
}

// fragmentsOf is for finding a value that has been cut, or has had its case or some characters changed.
func fragmentsOf(text string) (fragments []string) {
	const length = 5
	for text = strings.ToLower(text); len(text) >= length; text = text[1:] {
		fragments = append(fragments, text[:length])
	}
	return fragments
}

// learn goes through the manifest in both forms. Whatever the template does not have as it is comes from a Secret.
func (c *Cover) learn(at manifest.Path, actual, template any) {
	switch actual := actual.(type) {
	case manifest.Fields:
		others := manifest.Get[manifest.Fields](template)
		for key, value := range actual {
			shown := key
			if _, isShared := others[key]; !isShared {
				shown = matchingKey(others, key)
			}
			c.learnLine(keysOf(at), key, shown)
			c.learn(at.Key(key), value, others[shown])
		}
	case []any:
		others := manifest.Get[[]any](template)
		for i, item := range actual {
			var other any
			if len(others) == len(actual) {
				other = others[i]
			}
			c.learn(at.Item(i, item), item, other)
		}
	case string:
		lines, others := strings.Split(actual, "\n"), strings.Split(manifest.Get[string](template), "\n")
		for i, line := range lines {
			switch {
			case len(others) == len(lines) && HasToken(others[i]):
				c.learnLine(placeOf(at), line, others[i])
			case len(others) == len(lines) && others[i] == line, slices.Contains(others, line):
				c.learnLine(placeOf(at), line, line)
			default:
				c.learnLine(placeOf(at), line, hideLine(line))
			}
		}
	case nil:
	default:
		if text := fmt.Sprint(actual); reflect.DeepEqual(actual, template) {
			c.learnLine(placeOf(at), text, text)
		} else {
			c.learnLine(placeOf(at), text, TokenOf(text))
		}
	}
}

// matchingKey returns the key with tokens that stands for a real one.
func matchingKey(fields manifest.Fields, key string) string {
	for _, other := range slices.Sorted(maps.Keys(fields)) {
		if _, fits := between(other, key); fits {
			return other
		}
	}
	return TokenOf(key)
}

func (c *Cover) learnLine(place, line, shown string) {
	if _, isKnown := c.shown[placedLine{place, line}]; !isKnown || line != shown {
		c.shown[placedLine{place, line}] = shown
	}
	if line == shown {
		c.public[line] = true
		return
	}
	c.secretAt[place] = append(c.secretAt[place], shown)
	value, fits := between(shown, line)
	if !fits {
		value = line
	}
	c.hidden = append(c.hidden, value)
}

// between returns what a line has from the first token of a template to the last, if the rest is the same.
func between(template, line string) (value string, fits bool) {
	plain := tokenPattern().Split(template, -1)
	if len(plain) < 2 {
		return "", false
	}
	value, hasStart := strings.CutPrefix(line, plain[0])
	value, hasEnd := strings.CutSuffix(value, plain[len(plain)-1])
	return value, hasStart && hasEnd
}

// hideLine keeps the indent.
func hideLine(line string) string {
	rest := strings.TrimLeftFunc(line, unicode.IsSpace)
	if rest == "" {
		return line
	}
	return line[:len(line)-len(rest)] + TokenOf(rest)
}

// New covers the result of the apply, which may be nil.
func (c *Cover) New(after *manifest.Object) *manifest.Object {
	return c.object(after, func(string, string) bool { return false })
}

// Old covers a live object, given the result of the apply. Either may be nil.
func (c *Cover) Old(live, after *manifest.Object) *manifest.Object {
	// A line that differs from the one in its place only in its digits is taken for a version.
	stays, withoutDigits := map[placedLine]bool{}, func(line string) string {
		return strings.Join(strings.FieldsFunc(line, unicode.IsDigit), "0")
	}
	if after != nil {
		manifest.Walk(after.Object, nil, func(at manifest.Path, value any) bool {
			if number, is := value.(int64); is {
				value = strconv.FormatInt(number, 10)
			}
			for line := range strings.SplitSeq(manifest.Get[string](value), "\n") {
				stays[placedLine{"", line}] = true
				stays[placedLine{placeOf(at), withoutDigits(line)}] = strings.ContainsAny(line, ":/")
			}
			return true
		})
	}
	return c.object(live, func(place, line string) bool {
		if stays[placedLine{"", line}] {
			return false
		}
		return c.IsOpen && !stays[placedLine{place, withoutDigits(line)}] ||
			c.resemblesSecret(line)
	})
}

// object takes a test for further texts that must be hidden.
func (c *Cover) object(o *manifest.Object, isSuspect func(place, line string) bool) *manifest.Object {
	c.once.Do(c.prepare)
	if o == nil {
		return nil
	}
	return o.WithFields(c.value(nil, o.Object, isSuspect).(manifest.Fields))
}

func (c *Cover) value(at manifest.Path, value any, isSuspect func(place, line string) bool) any {
	never := func(string, string) bool { return false }
	if len(at) == 1 && (at[0].Key == "apiVersion" || at[0].Key == "kind") {
		return value
	} else if len(at) == 2 && at[0].Key == "metadata" && at[1].Key != "labels" && at[1].Key != "annotations" {
		isSuspect = never
	}
	switch value := value.(type) {
	case manifest.Fields:
		fields := make(manifest.Fields, len(value))
		for key, child := range value {
			fields[c.line(keysOf(at), key, never)] = c.value(at.Key(key), child, isSuspect)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = c.value(at.Item(i, item), item, isSuspect)
		}
		return items
	case string:
		lines := strings.Split(value, "\n")
		for i, line := range lines {
			lines[i] = c.line(placeOf(at), line, isSuspect)
		}
		return strings.Join(lines, "\n")
	case nil:
		return nil
	}
	text := fmt.Sprint(value)
	if _, isBool := value.(bool); (c.secretAt[placeOf(at)] != nil || len(text) >= shortestSecret && !isBool) &&
		c.line(placeOf(at), text, isSuspect) != text {
		return TokenOf(text)
	}
	return value
}

func (c *Cover) line(place, line string, isSuspect func(place, line string) bool) string {
	if shown, isKnown := c.shown[placedLine{place, line}]; isKnown {
		return shown
	}
	isKey := strings.HasSuffix(place, "\x01")
	switch {
	case c.public[line]:
		return line
	case c.secretAt[place] != nil && !isKey || isSuspect(place, line):
		return c.likeTemplate(place, line)
	}
	return c.withTokens(line, isKey)
}

// withTokens hides the values that a line has whole.
func (c *Cover) withTokens(line string, isKey bool) string {
	var pairs []string
	for _, value := range c.hidden {
		if value == line && !isKey || len(value) >= shortestSecret && strings.Contains(line, value) {
			pairs = append(pairs, value, TokenOf(value))
		}
	}
	if pairs == nil {
		return line
	}
	return strings.NewReplacer(pairs...).Replace(line)
}

// likeTemplate hides a line, but for a start and an end that a line of the template has in its place.
func (c *Cover) likeTemplate(place, line string) string {
	best, least := hideLine(line), len(strings.TrimSpace(line))
	for _, template := range c.secretAt[place] {
		if value, fits := between(template, line); fits {
			start := tokenPattern().FindStringIndex(template)[0]
			text := line[:start] + TokenOf(value) + line[start+len(value):]
			if len(value) < least || len(value) == least && text < best {
				best, least = text, len(value)
			}
		}
	}
	return best
}

// Message hides the same values in a message about the object.
func (c *Cover) Message(text string) string {
	c.once.Do(c.prepare)
	return redactValues(text, slices.DeleteFunc(slices.Clone(c.hidden), func(value string) bool {
		return c.public[value]
	}))
}
