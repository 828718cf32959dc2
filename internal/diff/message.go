package diff

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/mask"
)

var (
	valueFollows = regexp.MustCompile(`(?:Invalid|Unsupported|Duplicate) value: `)
	// A server-side apply prints a value of the wrong type in Go's syntax.
	goValue = regexp.MustCompile(`(?m)&?(?:value\.valueUnstructured)?\{(?:Value:)?(.*)\}$`)
	gotWord = regexp.MustCompile(`(?m)expected [^,\n]+, got .*$`)
)

// redactor returns the function that makes a message about an object, of which these are the versions, fit to show.
func (o Options) redactor(versions ...*manifest.Object) func(message string) string {
	var secrets mask.Redactor
	if o.ShowSecrets || !secrets.AddSecrets(versions...) {
		return func(message string) string { return mask.URLs(shorten(message, false)) }
	}
	for _, version := range versions {
		if version != nil {
			secrets.AddSafe(version.Pos.File)
		}
	}
	return func(message string) string { return secrets.Text(shorten(message, true)) }
}

// shorten cuts from a server's message the values that are too long to read, such as
// a whole patch or pod template. From one about a Secret it cuts every value.
func shorten(message string, secret bool) string {
	const readable = 100
	message = gotWord.ReplaceAllStringFunc(message, func(part string) string {
		if expected, _, _ := strings.Cut(part, ", got "); secret {
			return expected
		}
		return goValue.ReplaceAllString(part, "$1")
	})
	var b strings.Builder
	for {
		at := valueFollows.FindStringIndex(message)
		if at == nil {
			return b.String() + message
		}
		b.WriteString(message[:at[1]])
		message = message[at[1]:]
		if length := valueLength(message); length > readable || secret && length > 0 {
			b.WriteString("…")
			message = message[length:]
		}
	}
}

// valueLength returns how much of the start of text is one Go string or JSON value.
func valueLength(text string) int {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		return len(quoted)
	}
	var value json.RawMessage
	_ = json.NewDecoder(strings.NewReader(text)).Decode(&value) // no value is no length
	return len(value)
}
