package template

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	gotemplate "text/template"
	"text/template/parse"
	"time"

	"kmt/internal/memo"
)

// The limits. The first two are on one string, and the others on all that an engine fills in.
const (
	maxValue  = 1 << 20
	maxSteps  = 1_000_000
	maxOutput = 64 << 20
	maxTime   = 10 * time.Second
)

// A LimitError stops a whole ApplicationSet.
type LimitError string

func (e LimitError) Error() string { return string(e) }

var errTooLarge = LimitError(fmt.Sprintf("the template makes a value of more than the limit of %d MiB", maxValue>>20))

// A budget is what templates have used.
type budget struct {
	written int
	elapsed time.Duration
	// steps and deadline are those of the template that is running.
	steps    int
	deadline time.Time
}

// Spend counts some output towards the limit.
func (b *budget) Spend(bytes int) error {
	b.written += bytes
	if b.written > maxOutput {
		return LimitError(fmt.Sprintf("the templates make more than the limit of %d MiB in all", maxOutput>>20))
	}
	return nil
}

func (b *budget) run(template func() error) error {
	start := time.Now()
	b.steps, b.deadline = 0, start.Add(maxTime-b.elapsed)
	defer func() { b.elapsed += time.Since(start) }()
	return template()
}

func (b *budget) step() (string, error) {
	b.steps++
	if b.steps > maxSteps {
		return "", LimitError(fmt.Sprintf("the template takes more than the limit of %d steps", maxSteps))
	} else if time.Now().After(b.deadline) {
		return "", LimitError(fmt.Sprintf("the templates take more than the limit of %s", maxTime))
	}
	return "", nil
}

// An output is one string as it is being made.
type output struct {
	*budget
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	if o.text.Len()+len(data) > maxValue {
		return 0, errTooLarge
	}
	o.text.Write(data)
	return len(data), o.Spend(len(data))
}

// watch makes each turn of a loop, and each call of a named template, a step. Nothing else can stop a template.
// It also measures each value before that is printed.
func (b *budget) watch(t *gotemplate.Template) {
	checked := func(value any) (any, error) {
		if isTooLarge(reflect.ValueOf(value)) {
			return nil, errTooLarge
		}
		return value, nil
	}
	funcs := gotemplate.FuncMap{"step": b.step, "checked": checked}
	added := gotemplate.Must(gotemplate.New("").Funcs(funcs).Parse("{{step}}{{checked}}")).Root.Nodes
	step, check := added[0], added[1].(*parse.ActionNode).Pipe.Cmds[0]
	var visit func(list *parse.ListNode, repeats bool)
	visit = func(list *parse.ListNode, repeats bool) {
		if list == nil {
			return
		}
		for _, node := range list.Nodes {
			var branch parse.BranchNode
			switch node := node.(type) {
			case *parse.ActionNode:
				if len(node.Pipe.Decl) == 0 {
					node.Pipe.Cmds = append(node.Pipe.Cmds, check)
				}
			case *parse.IfNode:
				branch = node.BranchNode
			case *parse.WithNode:
				branch = node.BranchNode
			case *parse.RangeNode:
				branch = node.BranchNode
			}
			visit(branch.List, node.Type() == parse.NodeRange)
			visit(branch.ElseList, false)
		}
		if repeats {
			list.Nodes = slices.Insert(list.Nodes, 0, step)
		}
	}
	for _, named := range t.Funcs(funcs).Templates() {
		visit(named.Root, true)
	}
}

// multiplying matches the functions whose result can be as large as the product of two arguments.
var multiplying = memo.Regexp(`^(?:repeat|n?indent|replace|.*[rR]egexReplace.*|wrapWith|join|until.*|seq|printf)$`)

// limited returns a function that panics rather than take or make too much. The template package makes that an error.
func (b *budget) limited(name string, function any) any {
	multiplies := multiplying().MatchString(name)
	return around(function, func(args []reflect.Value, call func() []reflect.Value) []reflect.Value {
		if _, err := b.step(); err != nil {
			panic(err)
		}
		// set can have made an argument larger since it was checked.
		if slices.ContainsFunc(args, isTooLarge) || multiplies && mayMake(name, args) > 32*maxValue {
			panic(errTooLarge)
		}
		results := call()
		if isTooLarge(results[0]) {
			panic(errTooLarge)
		}
		return results
	})
}

func isTooLarge(value reflect.Value) bool { return sizeOf(value, maxValue, 0) > maxValue+1 }

var width = memo.Regexp(`%[-+# .\d\[\]*]*`)

// mayMake returns about the most that a multiplying function could make of some arguments.
func mayMake(name string, args []reflect.Value) float64 {
	if name == "printf" {
		const widest = 1e6 // that fmt takes
		made := 0.0
		for _, verb := range width().FindAllString(args[0].String(), -1) {
			pad, err := strconv.ParseFloat(strings.Trim(verb, "%-+# ."), 64)
			if err != nil && len(verb) > 2 {
				pad = widest
			}
			made += pad
		}
		return made
	}
	weights := []float64{1, 1}
	for _, arg := range args {
		numbers, _ := arg.Interface().([]int)
		if arg.CanInt() {
			numbers = []int{int(arg.Int())}
		}
		for _, number := range numbers {
			weights = append(weights, math.Abs(float64(number)))
		}
		weights = append(weights, float64(sizeOf(arg, maxValue, 0)))
	}
	slices.Sort(weights)
	if largest := weights[len(weights)-1]; name == "seq" || strings.HasPrefix(name, "until") {
		return 32 * largest
	}
	return weights[len(weights)-1] * weights[len(weights)-2]
}

// sizeOf counts about the bytes that a value prints as. It stops once they are more than most, as they are for a
// value that holds itself.
func sizeOf(value reflect.Value, most, depth int) (size int) {
	const deepest = 200
	switch kind := value.Kind(); {
	case depth > deepest:
		return maxValue + 2
	case kind == reflect.String:
		return value.Len() + 1
	case kind == reflect.Interface && !value.IsNil():
		return sizeOf(value.Elem(), most, depth)
	case kind == reflect.Map || kind == reflect.Slice:
		for key, item := range value.Seq2() {
			size += sizeOf(key, most, depth) + sizeOf(item, most-size, depth+1)
			if size > most+1 {
				break
			}
		}
	}
	return size + 1
}
