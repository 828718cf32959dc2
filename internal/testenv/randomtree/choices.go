package randomtree

import (
	"fmt"
	"strings"
)

// A generator writes one tree.
type generator struct {
	below func(n int) int // chooses a number from 0 to n-1
	tree  Tree

	spare      int  // how many more optional kustomizations the tree may have
	serial     int  // the last number given to a file or a plugin
	vars       int  // how many vars are defined
	mayLeave   bool // whether a file may be outside its kustomization's directory
	usedTwice  bool // whether what is being written will be in one build twice
	withSchema bool // whether the tree has an openapi field
}

func (g *generator) chance(percent int) bool { return g.below(100) >= 100-percent }

func (g *generator) between(least, most int) int { return least + g.below(most-least+1) }

func pick[T any](g *generator, options []T) T { return options[g.below(len(options))] }

// oneOf picks an option. Repeat one to make it more likely.
func (g *generator) oneOf(options ...string) string { return pick(g, options) }

// maybe returns the text or nothing.
func (g *generator) maybe(percent int, text string) string {
	if g.chance(percent) {
		return text
	}
	return ""
}

// some makes from one to most items.
func (g *generator) some(most int, item func() string) []string {
	items := make([]string, g.between(1, most))
	for i := range items {
		items[i] = item()
	}
	return items
}

func (g *generator) numbered(stem string) string {
	g.serial++
	return fmt.Sprint(stem, g.serial)
}

// The pools overlap on purpose: "a.b" as a regexp matches "a-b", which is also "a" with a suffix.

func (g *generator) name() string { return g.oneOf("a", "a", "a", "b", "b", "a.b", "a-b", "p-a") }

func (g *generator) namespace() string { return g.oneOf("n1", "n1", "n2", "n2", "default") }

func (g *generator) prefix() string { return g.oneOf("p-", "p-", "q-", "a-") }

func (g *generator) suffix() string { return g.oneOf("-s", "-t", "-b") }

func (g *generator) key() string { return g.oneOf("app", "app", "tier", "example.com/team") }

// value returns a string in YAML. Some would be another type without their quotes.
func (g *generator) value() string {
	return g.oneOf("one", "one", "one", "two", "two", "a", "'1'", "'true'", "'yes'", "'010'", "''")
}

// pairs returns labels or annotations.
func (g *generator) pairs() string {
	return mapping(g.key()+": "+g.value(), g.maybe(20, "zone: "+g.value()))
}

// join makes the inside of a flow collection from the parts that are not empty.
func join(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, ", ")
}

func mapping(fields ...string) string { return "{" + join(fields...) + "}" }

func list(items ...string) string { return "[" + join(items...) + "]" }

// field returns a key with its value, or nothing if there is no value.
func field(key, value string) string {
	if value == "" {
		return ""
	}
	return key + ": " + value
}

// nested returns the field that has a value at a dotted path.
func nested(path, value string) string {
	key, rest, isLonger := strings.Cut(path, ".")
	if isLonger {
		value = mapping(nested(rest, value))
	}
	return field(key, value)
}
