package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kmt/internal/diff"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

const (
	// A value of up to shortValue characters is shown whole. No value gets more than longValue.
	shortValue, longValue = 40, 100
	// context is how much of a long value stays on each side of a change.
	context = 12
)

var digest = memo.Regexp(`\b([0-9a-f]{12})[0-9a-f]{20,}\b`)

// shortDigests keeps as much of each as container tools show.
func shortDigests(text string) string { return digest().ReplaceAllString(text, "$1…") }

// ImageChange returns the name of an image, if that stays, and what differs.
func ImageChange(old, now string) (name, from, to string) {
	oldName, oldVersion := diff.SplitImage(old)
	name, version := diff.SplitImage(now)
	if oldName != name || oldVersion == "" || version == "" {
		name, oldVersion, version = "", old, now
	}
	// A new tag has a new digest, which says no more.
	oldTag, _, hadDigest := strings.Cut(oldVersion, "@")
	tag, _, hasDigest := strings.Cut(version, "@")
	if hadDigest && hasDigest && oldTag != tag && oldTag != "" && tag != "" {
		return name, oldTag + "@…", tag + "@…"
	}
	from, to = shortDigests(oldVersion), shortDigests(version)
	if from == to {
		return name, oldVersion, version
	}
	return name, from, to
}

// textChange returns two one-line strings that differ, without the long parts that they share.
func textChange(old, now string) (from, to string) {
	old, now = diff.Scalar(old), diff.Scalar(now)
	from, to = shortDigests(old), shortDigests(now)
	if from == to {
		from, to = old, now
	}
	return withoutShared(from, to, shortValue)
}

// withoutShared shortens two texts if one is longer than fits.
func withoutShared(old, now string, fits int) (from, to string) {
	if max(utf8.RuneCountInString(old), utf8.RuneCountInString(now)) <= fits {
		return old, now
	}
	join := func(spans []diff.Span) string {
		var b strings.Builder
		for i, span := range spans {
			runes := []rune(span.Text)
			head, tail := context, context
			if i == 0 { // the start says what the value is
				head = 2 * context
			} else if i == len(spans)-1 {
				tail = 0
			}
			if !span.Differs && len(runes) > head+tail+context/2 {
				span.Text = string(runes[:head]) + "…" + string(runes[len(runes)-tail:])
			}
			b.WriteString(span.Text)
		}
		return cut(b.String())
	}
	before, after := diff.Words(old, now)
	return join(before), join(after)
}

func cut(text string) string {
	const counter = len("… (100 more characters)")
	if runes := []rune(text); len(runes) > longValue+counter {
		return fmt.Sprintf("%s… (%d more characters)", string(runes[:longValue]), len(runes)-longValue)
	}
	return text
}

// oneLine returns a value in YAML's flow style, and whether that is short enough to read. It returns "" for no value.
func oneLine(s side) (_ string, fits bool) {
	if !s.exists {
		return "", true
	}
	if text, isText := s.value.(string); isText {
		return cut(shortDigests(diff.Scalar(text))), !hasLines(text)
	}
	line := flow(s.value)
	return line, utf8.RuneCountInString(line) <= longValue
}

func flow(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		if strings.ContainsAny(value, ",[]{}") && diff.Scalar(value) == value {
			return strconv.Quote(value)
		}
		return diff.Scalar(value)
	case []any:
		for _, item := range value {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case manifest.Fields:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, flow(key)+": "+flow(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return encode(value)
}
