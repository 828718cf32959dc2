package flux

import (
	"errors"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"kmt/internal/mask"
)

// A substituter fills in variables as Flux does, and notes what it could not. Flux's own library works out each
// expression. It gets them one at a time, so that one whose value is unknown can stay as it is written.
type substituter struct {
	*variables
	vault *mask.Vault
	// reveals puts in the values of Secrets, and not their tokens.
	reveals bool

	used, unresolved map[string]bool
	// unset has an expression for each variable that no source could supply.
	unset map[string]string
}

var errMalformed = errors.New("this is no variable that Flux can read; write $${ for a ${ that is to stay")

// expand returns a text with its variables filled in. hasSecret says that it has tokens that it did not have before.
func (s *substituter) expand(text string) (_ string, hasSecret bool, _ error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		switch {
		case !found:
			return out.String(), hasSecret, nil
		case !strings.HasPrefix(rest, "{"):
			out.WriteByte('$')
			text = strings.TrimPrefix(rest, "$")
			continue
		}
		expression, template := firstExpression(text[len(before):])
		if template == nil {
			return "", false, errMalformed
		}
		value, isSecret, err := s.evaluate(expression, template)
		if err != nil {
			return "", false, errMalformed
		}
		if isSecret {
			if token := s.vault.Hide(value); !s.reveals {
				value, hasSecret = token, true
			}
		}
		out.WriteString(value)
		text = text[len(before)+len(expression):]
	}
}

// firstExpression returns the shortest start of a text that is a whole expression.
func firstExpression(text string) (string, *envsubst.Template) {
	const mostBraces = 32
	for end, braces := 0, 0; braces < mostBraces; braces++ {
		next := strings.IndexByte(text[end:], '}')
		if next < 0 {
			break
		}
		end += next + 1
		if template, err := envsubst.Parse(text[:end]); err == nil {
			return text[:end], template
		}
	}
	return "", nil
}

// evaluate returns the expression itself if its value depends on a variable that has none here.
func (s *substituter) evaluate(expression string, template *envsubst.Template) (_ string, isSecret bool, _ error) {
	var sealed, absent []string
	// unknown is the value to try for each variable that the cluster has, or may have.
	run := func(unknown string, isStrict bool) (string, error) {
		return template.Execute(func(name string) (string, bool) {
			v, isSet := s.ByName[name]
			s.used[name], isSecret = true, isSecret || v.IsSecret
			switch {
			case v.Sealed != "" || !isSet && s.IsOpen:
				sealed = append(sealed, name)
				return unknown, true
			case !isSet:
				absent = append(absent, name)
			}
			return v.Value, isSet || !isStrict
		})
	}
	value, err := run("", true)
	if err != nil && len(absent) > 0 {
		name := absent[len(absent)-1]
		if s.MayBeOpen {
			s.unresolved[name] = true
			return expression, false, nil
		}
		s.unset[name] = expression
		if !s.IsLenient {
			return expression, false, nil
		}
		value, err = run("", false)
	}
	if len(sealed) == 0 {
		return value, isSecret, err
	}
	if other, _ := run("Some value/of.a-variable", false); other != value || sealed[0] == outermost(expression) {
		for _, name := range sealed {
			s.unresolved[name] = true
		}
		return expression, false, nil
	}
	return value, isSecret, err
}

func outermost(expression string) string {
	name := strings.TrimPrefix(expression[len("${"):], "#")
	return name[:strings.IndexAny(name, "}:=,^/#%")]
}
