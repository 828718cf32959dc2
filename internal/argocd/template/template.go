// Package template fills in the strings of an ApplicationSet, in either of its two languages.
//
// A template comes from the change under review. So it reads no environment, file or network, and is held to limits.
package template

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	gotemplate "text/template"
	"text/template/parse"

	"github.com/valyala/fasttemplate"

	"kmt/internal/memo"
)

// Params are the values for one Application. They are flat strings, unless the templates are Go's.
type Params = map[string]any

// An Engine serves one ApplicationSet, on one goroutine.
type Engine struct {
	isGo    bool
	options []string
	parsed  map[string]*gotemplate.Template
	budget
}

// Options are the values that goTemplateOptions may have.
var Options = []string{"missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"}

// New returns an engine for Go's templates, with some of Options, or else for plain {{key}} tags.
func New(isGo bool, options []string) *Engine {
	return &Engine{isGo: isGo, options: options, parsed: map[string]*gotemplate.Template{}}
}

// A KeyError is the failure of a Go template on a key that the parameters lack.
type KeyError struct{ Key string }

func (e KeyError) Error() string { return "no generator gives " + e.Key }

// ErrSyntax is the failure of a template whatever its parameters are.
var ErrSyntax = errors.New("the template does not parse")

// noValue is what a Go template prints for a key that is missing.
const noValue = "<no value>"

// Fill returns a text with its parameters filled in, and the keys that it prints although they are missing.
func (e *Engine) Fill(text string, params Params) (filled string, missing []string, err error) {
	switch {
	case !strings.Contains(text, "{{"):
		return text, nil, nil
	case e.isGo:
		return e.fillGo(text, params)
	}
	return e.fillTags(text, params)
}

var (
	hasTag = memo.Regexp(`\{\{.*\}\}`)
	// likeKey leaves out most of what is meant for Helm or Prometheus.
	likeKey = memo.Regexp(`^\.?[A-Za-z_][\w./\[\]-]*$`)
)

func (e *Engine) fillTags(text string, params Params) (_ string, missing []string, _ error) {
	if !hasTag().MatchString(text) {
		return text, nil, nil
	}
	tags, err := fasttemplate.NewTemplate(text, "{{", "}}")
	if err != nil {
		return "", nil, fmt.Errorf("%w: a {{ has no }}", ErrSyntax)
	}
	out := &output{budget: &e.budget}
	_, err = tags.ExecuteFunc(out, func(w io.Writer, tag string) (int, error) {
		key := strings.TrimSpace(tag)
		value, isText := params[key].(string)
		if !isText || key == "" {
			value = "{{" + tag + "}}"
			if likeKey().MatchString(key) {
				missing = append(missing, key)
			}
		}
		return io.WriteString(w, value)
	})
	return out.text.String(), missing, err
}

var (
	// place is how the template package starts its errors.
	place   = memo.Regexp(`^template: \w*:\d+(?::\d+)?: (?:executing "\w*" )?`)
	noEntry = memo.Regexp(`at <(.*)>: (?:map has no entry for key|nil pointer evaluating)`)
)

func (e *Engine) fillGo(text string, params Params) (_ string, missing []string, err error) {
	t, err := e.parse(text)
	if err != nil {
		return "", nil, fmt.Errorf("%w: %s", ErrSyntax, place().ReplaceAllString(err.Error(), ""))
	}
	out := &output{budget: &e.budget}
	err = e.run(func() error { return t.Execute(out, params) })
	if err == nil {
		filled := out.text.String()
		if strings.Contains(filled, noValue) && !strings.Contains(text, noValue) {
			missing = append(absentKeys(t.Root, params), "a key that it prints")[:1]
		}
		return filled, missing, nil
	}
	if limit, isLimit := errors.AsType[LimitError](err); isLimit {
		return "", nil, limit
	} else if varies, isVarying := errors.AsType[VariesError](err); isVarying {
		return "", nil, varies
	} else if m := noEntry().FindStringSubmatch(err.Error()); m != nil {
		return "", nil, KeyError{m[1]}
	}
	if strings.Contains(err.Error(), "invalid value") || strings.Contains(err.Error(), "nil") {
		if keys := absentKeys(t.Root, params); keys != nil {
			return "", nil, KeyError{keys[0]}
		}
	}
	return "", nil, fmt.Errorf("the template fails: %s", place().ReplaceAllString(err.Error(), ""))
}

// parse gives a template only the functions that it names, since to add them all takes longer than to run it.
func (e *Engine) parse(text string) (*gotemplate.Template, error) {
	if t := e.parsed[text]; t != nil {
		return t, nil
	}
	funcs := gotemplate.FuncMap{}
	for _, name := range word().FindAllString(text, -1) {
		if f := functions()[name]; f != nil {
			funcs[name] = e.limited(name, keepingHidden(f))
		}
	}
	t, err := gotemplate.New("").Option(e.options...).Funcs(funcs).Parse(text)
	if err != nil {
		return nil, err
	}
	e.watch(t)
	e.parsed[text] = t
	return t, nil
}

var word = memo.Regexp(`[A-Za-z]\w*`)

// absentKeys returns the missing keys of the actions in a list that have no default. It keeps out of range and with,
// where the dot is something else.
func absentKeys(list *parse.ListNode, params Params) (keys []string) {
	for i := 0; list != nil && i < len(list.Nodes); i++ {
		switch node := list.Nodes[i].(type) {
		case *parse.IfNode:
			keys = slices.Concat(keys, absentKeys(node.List, params), absentKeys(node.ElseList, params))
		case *parse.ActionNode:
			if len(node.Pipe.Decl) > 0 || hasDefault().MatchString(node.String()) {
				continue
			}
			for _, command := range node.Pipe.Cmds {
				for _, arg := range command.Args {
					if field, isField := arg.(*parse.FieldNode); isField && !has(params, field.Ident) {
						keys = append(keys, field.String())
					}
				}
			}
		}
	}
	return keys
}

var hasDefault = memo.Regexp(`[{|( ](?:default|coalesce|or|ternary|empty)\b`)

func has(value any, keys []string) bool {
	if len(keys) == 0 {
		return value != nil
	}
	if texts, isTexts := value.(map[string]string); isTexts {
		_, found := texts[keys[0]]
		return found
	}
	fields, _ := value.(Params)
	return has(fields[keys[0]], keys[1:])
}
