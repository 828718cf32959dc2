package predict

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kmt/internal/flux"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// variableOrEscape matches ${NAME}, with one more such expression inside it, and $$.
var variableOrEscape = memo.Regexp(`\$\$|\$\{(?:[^{}]|\{[^{}]*\})*\}`)

// A filler takes what is unknown in one manifest from the live object.
type filler struct {
	// isVariable reports whether Flux replaces an expression. It is nil if that replaces none.
	isVariable func(expression string) bool
	// unescapes says that Flux has yet to make $ of $$.
	unescapes             bool
	isEncrypted, isSecret bool
	// matched are the unknowns that fit the live object, and unfilled the texts that do not.
	matched, unfilled []string
}

func (f *filler) hasVariable(text string) bool {
	return f.isVariable != nil && strings.Contains(text, "${") &&
		slices.ContainsFunc(variableOrEscape().FindAllString(text, -1), func(m string) bool {
			return m != "$$" && f.isVariable(m)
		})
}

// value returns a copy of a part of the manifest as it is sent, and one as it is shown.
func (f *filler) value(own, template, live any) (actual, shown any) {
	switch own := own.(type) {
	case manifest.Fields:
		keys, liveFields := slices.Sorted(maps.Keys(own)), manifest.Get[manifest.Fields](live)
		filled, shownKeys := f.lines(keys, slices.Sorted(maps.Keys(liveFields)))
		actual, shown := manifest.Fields{}, maps.Clone(manifest.Get[manifest.Fields](template))
		for i, key := range keys {
			value, asShown := f.value(own[key], shown[key], liveFields[filled[i]])
			actual[filled[i]] = value
			if _, isPublic := shown[key]; isPublic {
				delete(shown, key)
				shown[shownKeys[i]] = asShown
			}
		}
		return actual, shown
	case []any:
		return f.items(own, manifest.Get[[]any](template), manifest.Get[[]any](live))
	case string:
		actual, shown = f.text(own, live)
		if template != own { // it has tokens already
			shown = template
		}
		return actual, shown
	}
	return own, template
}

func (f *filler) items(own, template, live []any) (_, _ any) {
	actual, shown := make([]any, len(own)), slices.Clone(template)
	// The live items that the manifest does not have as they are, for those that have no name to go by.
	free := slices.DeleteFunc(slices.Clone(live), func(item any) bool {
		text, isText := item.(string)
		return isText && slices.Contains(own, any(text))
	})
	for i, item := range own {
		step := manifest.Path(nil).Item(i, item)[0]
		other := step.Counterpart(live)
		if f.hasVariable(step.Name) && i < len(live) {
			other = live[i]
		}
		if text, isText := item.(string); isText && len(own) != len(live) && f.hasVariable(text) &&
			!slices.Contains(live, item) {
			other = nil
			if j := slices.IndexFunc(free, func(v any) bool { return f.fit(text, fmt.Sprint(v)) != nil }); j >= 0 {
				other = free[j]
				free = slices.Delete(free, j, j+1)
			}
		}
		var own any
		if i < len(shown) {
			own = shown[i]
		}
		actual[i], own = f.value(item, own, other)
		if i < len(shown) {
			shown[i] = own
		}
	}
	return actual, shown
}

// text takes a live value of any type, since a variable can stand for one.
func (f *filler) text(own string, live any) (actual, shown any) {
	liveText, isText := live.(string)
	isEncrypted := f.isEncrypted && isCiphertext(own, f.isSecret)
	switch {
	case isEncrypted && live != nil:
		f.matched = append(f.matched, flux.Ciphertext)
		return live, mask.TokenOf(fmt.Sprint(live))
	case isEncrypted:
		f.unfilled = append(f.unfilled, own)
		return own, own
	case !isText && live != nil && f.hasVariable(own) && f.fit(own, fmt.Sprint(live)) != nil:
		f.matched = append(f.matched, variableOrEscape().FindString(own))
		return live, mask.TokenOf(fmt.Sprint(live))
	case f.isVariable == nil || !strings.Contains(own, "$") || own == liveText:
		return own, own
	}
	var liveLines []string
	if isText {
		liveLines = strings.Split(liveText, "\n")
	}
	filled, shownLines := f.lines(strings.Split(own, "\n"), liveLines)
	return strings.Join(filled, "\n"), strings.Join(shownLines, "\n")
}

// lines fills each that has a variable from a live one that fits. A value never has more than one line.
func (f *filler) lines(own, live []string) (actual, shown []string) {
	if f.isVariable == nil || !slices.ContainsFunc(own, func(line string) bool { return strings.Contains(line, "$") }) {
		return own, own
	}
	actual, shown = slices.Clone(own), slices.Clone(own)
	isOwn, all := map[string]bool{}, strings.Join(live, "\n")
	for _, line := range own {
		isOwn[line] = true
	}
	// Flux has passed over the field, as it does a script, if the live one has a variable that was not escaped.
	if slices.ContainsFunc(variableOrEscape().FindAllString(strings.Join(own, "\n"), -1), func(m string) bool {
		return m != "$$" && f.unescapes && strings.Contains(all, m)
	}) {
		return own, own
	}
	free := slices.DeleteFunc(slices.Clone(live), func(line string) bool { return isOwn[line] })
	for i, line := range own {
		if !strings.Contains(line, "$") || slices.Contains(live, line) {
			continue
		}
		pattern := f.pattern(line)
		j := slices.IndexFunc(free, pattern.MatchString)
		if len(own) == len(live) && pattern.MatchString(live[i]) && slices.Contains(free, live[i]) {
			j = slices.Index(free, live[i])
		}
		if j >= 0 {
			actual[i], shown[i] = free[j], f.hide(free[j], pattern.FindStringSubmatchIndex(free[j]), line)
			free = slices.Delete(free, j, j+1)
		} else if f.hasVariable(line) {
			f.unfilled = append(f.unfilled, line)
		}
	}
	return actual, shown
}

// pattern matches what Flux could make of a line. It has a group for each variable.
func (f *filler) pattern(line string) *regexp.Regexp {
	pattern, end := "^", 0
	for _, at := range variableOrEscape().FindAllStringIndex(line, -1) {
		pattern += regexp.QuoteMeta(line[end:at[0]])
		switch m := line[at[0]:at[1]]; {
		case m == "$$" && f.unescapes:
			pattern += `\$\$?`
		case m != "$$" && f.isVariable(m):
			pattern += "(.*)"
		default:
			pattern += regexp.QuoteMeta(m)
		}
		end = at[1]
	}
	compiled, err := regexp.Compile(pattern + regexp.QuoteMeta(line[end:]) + "$")
	if err != nil { // the line is too long, or no UTF-8
		return regexp.MustCompile(`^\b\B`)
	}
	return compiled
}

func (f *filler) fit(line, live string) []int { return f.pattern(line).FindStringSubmatchIndex(live) }

// hide puts a token in the place of each group of a match, and notes the variables of the line.
func (f *filler) hide(live string, groups []int, line string) string {
	for i := len(groups) - 2; i > 0; i -= 2 {
		live = live[:groups[i]] + mask.TokenOf(live[groups[i]:groups[i+1]]) + live[groups[i+1]:]
	}
	for _, m := range variableOrEscape().FindAllString(line, -1) {
		if m != "$$" && f.isVariable(m) {
			f.matched = append(f.matched, m[:strings.IndexAny(m, "}:=,^/%")]+"}")
		}
	}
	return live
}
