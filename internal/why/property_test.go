package why_test

import (
	"flag"
	"fmt"
	"path"
	"reflect"
	"strings"
	"testing"

	"kmt/internal/history"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/target"
	"kmt/internal/testenv"
	"kmt/internal/testenv/randomtree"
	"kmt/internal/why"
)

var (
	trees      = flag.Uint64("trees", 120, "how many random trees to ask about")
	traceEvery = flag.Int("trace-every", 25, "ask about one in this many builds of the corpus")
)

// A tally counts the changes of each kind, and those whose line was seen to hold their value.
type tally struct {
	kinds    map[history.Kind]int
	verified int
}

// askAll asks about every object. Each field must have an unbroken chain of changes, at real lines, that ends in
// the built value. A value that is said to be written in a resource or a patch must be on its line.
func (n *tally) askAll(trace *provenance.Trace) (problems []string) {
	names, lines := why.Names(trace.Objects), map[string][]string{}
	for name, data := range trace.Files {
		lines[name] = strings.Split(string(data), "\n")
	}
	for i, o := range trace.Objects {
		fail := func(at manifest.Path, format string, args ...any) {
			problems = append(problems, fmt.Sprintf("%s %s: %s", names[i], at, fmt.Sprintf(format, args...)))
		}
		answer, err := why.Ask(trace, why.Question{Object: names[i], ShowSecrets: true})
		if err != nil {
			fail(nil, "%v", err)
			continue
		}
		present := 0
		for _, field := range answer.Fields {
			last := why.Change{Action: provenance.Removed}
			for _, c := range field.Changes {
				n.kinds[c.Step]++
				file := lines[c.Pos.File]
				if c.Pos.Line < 1 || c.Pos.Line > len(file) {
					fail(field.Path, "%s is no line", c.Pos)
					break
				}
				if (c.Action == provenance.Added) != (last.Action == provenance.Removed) || !follows(last.New, c.Old) {
					fail(field.Path, "%+v does not follow %+v", c, last)
				}
				if word, must := wordOnLine(c, file[c.Pos.Line-1]); must && !strings.Contains(file[c.Pos.Line-1], word) {
					fail(field.Path, "%q is not at %s", word, c.Pos)
				} else if must {
					n.verified++
				}
				last = c
			}
			if last.Action == provenance.Removed {
				continue
			}
			present++
			if built, _ := field.Path.Lookup(o.Fields()); !follows(last.New, built) {
				fail(field.Path, "is %#v, but its history ends in %#v", built, last.New)
			}
		}
		if want := countLeaves(o.Fields()); present != want {
			fail(nil, "%d of its %d fields have a history", present, want)
		}
		for _, line := range answer.Lines {
			if line.Pos.Line < 1 || line.Pos.Line > len(lines[line.Pos.File]) {
				fail(nil, "%q is blamed on %s", line.Text, line.Pos)
			}
		}
	}
	return problems
}

// follows allows for a mapping or a list that has been filled or emptied.
func follows(earlier, later any) bool {
	isCollection := func(value any) bool {
		_, isPlaceholder := value.(why.Placeholder)
		kind := reflect.ValueOf(value).Kind()
		return isPlaceholder || kind == reflect.Map || kind == reflect.Slice
	}
	return reflect.DeepEqual(earlier, later) || isCollection(earlier) && isCollection(later)
}

// wordOnLine returns a value, and whether the line that it is blamed on has to show it.
func wordOnLine(c why.Change, line string) (word string, must bool) {
	word, _ = c.New.(string)
	if fmt.Sprint(c.Old) == word && c.Action == provenance.Changed { // a conversion to a string
		return "", false
	}
	isWritten := c.Step == history.Resource || c.Step.IsPatch()
	isElsewhere := strings.ContainsAny(line, "*|>") || strings.HasSuffix(strings.TrimSpace(line), ":") ||
		strings.Contains(line, "copy") || strings.Contains(line, "move")
	return word, isWritten && !isElsewhere && word != "" && !strings.ContainsAny(word, " \t\n\\\"'")
}

func countLeaves(fields manifest.Fields) (count int) {
	manifest.Walk(fields, nil, func(_ manifest.Path, value any) bool {
		if len(manifest.Get[manifest.Fields](value))+len(manifest.Get[[]any](value)) == 0 {
			count++
		}
		return true
	})
	return count
}

func TestEveryFieldOfRandomTreesHasItsHistory(t *testing.T) {
	n := tally{kinds: map[history.Kind]int{}}
	for seed := range *trees {
		tree, builder := randomtree.New(seed), kustomize.NewBuilder(2)
		opts := target.Options{Options: kustomize.Options{FS: tree.FS(), LoadAnywhere: tree.LoadAnywhere}}
		for _, root := range tree.Roots {
			trace, err := target.Overlay(path.Join("/tree", root), opts).Trace(t.Context(), builder)
			if err != nil || trace.Fallback != "" {
				continue
			}
			if problems := n.askAll(trace); problems != nil {
				t.Errorf("seed %d, %s:\n%s", seed, root, strings.Join(problems[:min(len(problems), 3)], "\n"))
			}
		}
	}
	if len(n.kinds) < 16 || n.verified < 1000 {
		t.Errorf("too little was tried: %+v", n)
	}
}

func TestEveryFieldOfTheCorpusHasItsHistory(t *testing.T) {
	n, builder := tally{kinds: map[history.Kind]int{}}, kustomize.NewBuilder(2)
	for i, dir := range testenv.CorpusBuilds(t) {
		if i%*traceEvery != 0 {
			continue
		}
		trace, err := target.Overlay(dir, target.Options{}).Trace(t.Context(), builder)
		if err != nil {
			t.Fatal(err)
		}
		if problems := n.askAll(trace); problems != nil {
			t.Errorf("%s:\n%s", dir, strings.Join(problems[:min(len(problems), 3)], "\n"))
		}
	}
	if n.verified < 100 {
		t.Errorf("too little was tried: %+v", n)
	}
}
