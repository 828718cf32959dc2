package codec

import (
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/memo"
)

// A library is one of the two YAML libraries in kustomize. They quote strings and order keys a little differently.
type library int

const (
	yamlV2 library = iota // prints the output
	yamlV3                // makes a tree from JSON
)

// charClasses is a set of the kinds of character that affect how a string is written.
type charClasses uint8

const (
	newline charClasses = 1 << iota
	tab
	control     // any other character below the space
	astral      // above U+FFFF, such as an emoji
	unsupported // not UTF-8, or a character that some step rejects, replaces or takes for a line break
)

func classify(text string) (found charClasses) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case ' ' <= c && c <= '~':
		case c == '\n':
			found |= newline
		case c == '\t':
			found |= tab
		case c < ' ':
			found |= control
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			i += size - 1
			if r > 0xffff {
				found |= astral
			} else if r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r >= utf8.RuneError {
				found |= unsupported
			}
		}
	}
	return found
}

// style returns the style in which the library writes a string. classes is the result of classify.
func (lib library) style(text string, classes charClasses) yaml.Style {
	switch {
	case classes&(control|astral) != 0, classes&tab != 0 && (lib == yamlV2 || classes&newline == 0):
		return yaml.DoubleQuotedStyle
	case classes&newline != 0:
		if strings.HasSuffix(text, " ") || strings.Contains(text, " \n") {
			return yaml.DoubleQuotedStyle
		}
		return yaml.LiteralStyle
	case lib.looksLikeOtherType(text):
		return yaml.DoubleQuotedStyle
	case looksLikeSyntax(text):
		return yaml.SingleQuotedStyle
	}
	return 0
}

// sexagesimal matches the base 60 numbers of YAML 1.1, such as 12:30.
var sexagesimal = memo.Regexp(`^[+-]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$`)

func (lib library) looksLikeOtherType(text string) bool {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF":
		return true
	}
	if plainTag(text) == yaml.NodeTagString {
		return mayBeNumberOrTime(text) && strings.Contains(text, ":") && sexagesimal().MatchString(text)
	}
	// Only yaml.v3 takes 0o-7 for a number.
	bare := strings.ReplaceAll(text, "_", "")
	return lib == yamlV3 || !strings.HasPrefix(bare, "0o-") && !strings.HasPrefix(bare, "0o+")
}

// looksLikeSyntax reports whether a line of text, which is not empty, would be misread without quotes.
func looksLikeSyntax(text string) bool {
	switch text[0] {
	case ' ', '!', '"', '#', '%', '&', '\'', '*', ',', '>', '@', '[', ']', '`', '{', '|', '}':
		return true
	case '-', '?':
		if len(text) == 1 || text[1] == ' ' {
			return true
		}
	}
	last := text[len(text)-1]
	if last == ' ' || last == ':' || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") {
		return true
	}
	return strings.IndexByte(text, ' ') >= 0 && (strings.Contains(text, ": ") || containsComment(text))
}

// containsComment looks for the "#" first, which is much rarer than the space before it.
func containsComment(text string) bool {
	return strings.IndexByte(text, '#') >= 0 && strings.Contains(text, " #")
}
