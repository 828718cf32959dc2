package codec

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A field is one key of a mapping with its value.
type field struct {
	key   string
	value *yaml.Node
}

// A fieldStack holds the fields of all the mappings that are being written, which saves an allocation for each.
type fieldStack []field

// push returns the fields of a mapping in the order of JSON. They stay valid until they are popped.
func (s *fieldStack) push(mapping *yaml.Node) []field {
	start := len(*s)
	for i := 0; i < len(mapping.Content); i += 2 {
		*s = append(*s, field{mapping.Content[i].Value, mapping.Content[i+1]})
	}
	fields := (*s)[start:]
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.key, b.key) })
	return fields
}

func (s *fieldStack) pop(fields []field) { *s = (*s)[:len(*s)-len(fields)] }

// compareKeys is the library's order of keys: mostly, numbers go by value and letters come last.
//
// The order has cycles, such as v2 < v10 < v1beta < v2, and kustomize prints such keys in a random order.
// Callers sort by bytes first, so that they always get the same one of its results.
func (lib library) compareKeys(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	if i == len(a) || i == len(b) {
		return cmp.Compare(len(a), len(b))
	}
	for !utf8.RuneStart(a[i]) {
		i--
	}
	runeA, _ := utf8.DecodeRuneInString(a[i:])
	runeB, _ := utf8.DecodeRuneInString(b[i:])
	letterA, letterB := unicode.IsLetter(runeA), unicode.IsLetter(runeB)
	if letterA && letterB {
		return cmp.Compare(runeA, runeB)
	}
	sharedDigits := a[len(strings.TrimRightFunc(a[:i], unicode.IsDigit)):i]
	if letterA || letterB {
		lettersFirst := lib == yamlV3 && sharedDigits != ""
		if letterA == lettersFirst {
			return -1
		}
		return 1
	}
	// A zero in the middle of a number is not a leading zero.
	var start int64
	if (runeA == '0' || runeB == '0') && strings.Trim(sharedDigits, "0") != "" {
		start = 1
	}
	numberA, lengthA := continueNumber(start, a[i:])
	numberB, lengthB := continueNumber(start, b[i:])
	return cmp.Or(cmp.Compare(numberA, numberB), cmp.Compare(lengthA, lengthB), cmp.Compare(runeA, runeB))
}

// continueNumber appends the digits at the start of text to number. It overflows as the libraries do.
func continueNumber(number int64, text string) (result int64, digits int) {
	for _, r := range text {
		if !unicode.IsDigit(r) {
			break
		}
		number = 10*number + int64(r-'0')
		digits++
	}
	return number, digits
}
