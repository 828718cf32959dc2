package listmerge

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/manifest"
)

// maxPairs bounds the search for the likest items of a list that has no key. Past it, items pair by their places.
const maxPairs = 1 << 16

// pair returns the place in after of each item of before that it still has. Without a key, those are the items that
// have most in common. With keepsAll, the items that are left over pair in their order.
func pair(key string, before, after []*yaml.Node, keepsAll bool) map[int]int {
	pairs, isTaken := map[int]int{}, map[int]bool{}
	add := func(i, j int) {
		if _, isPaired := pairs[i]; !isPaired && !isTaken[j] {
			pairs[i], isTaken[j] = j, true
		}
	}
	places := IndexBy(key, after)
	for i, item := range before {
		if j, found := places[manifest.Scalar(item, key)]; found {
			add(i, j)
		}
	}
	if key == "" {
		for _, m := range matches(before, after) {
			add(m.i, m.j)
		}
	}
	for i, j := 0, 0; keepsAll && i < len(before); i++ {
		for isTaken[j] {
			j++
		}
		add(i, j)
	}
	return pairs
}

type match struct{ i, j, score int }

// matches returns the pairs of items that may be one, the likest first.
func matches(before, after []*yaml.Node) (found []match) {
	for i := range before {
		from, to := 0, len(after)
		if len(before)*len(after) > maxPairs {
			from, to = i, min(i+1, to)
		}
		for j := from; j < to; j++ {
			if score := likeness(before[i], after[j]); score > 0 {
				found = append(found, match{i, j, score})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b match) int { return b.score - a.score })
	return found
}

// likeness is 0 for two items that are not one: they differ in what says which item it is, have no field in common, or
// agree in less than half of the text that both have.
func likeness(a, b *yaml.Node) int {
	const sameItem = 1 << 30
	if equal(a, b) {
		return sameItem
	}
	for _, key := range []string{Name, "key", "type"} {
		if x, y := manifest.Scalar(a, key), manifest.Scalar(b, key); x != y && x != "" && y != "" {
			return 0
		}
	}
	var o overlap
	o.add(a, b)
	if 2*o.kept < o.text {
		return 0
	}
	return o.fields + o.kept
}

// An overlap counts the fields that two trees both have, the bytes of text in the first one's, and how many are kept.
type overlap struct{ fields, text, kept int }

func (o *overlap) add(a, b *yaml.Node) {
	switch {
	case a.Kind != b.Kind:
	case a.Kind == yaml.MappingNode:
		for _, key := range keysOf(a) {
			if other := valueOf(b, key); other != nil {
				o.fields++
				o.add(valueOf(a, key), other)
			}
		}
	case a.Kind == yaml.SequenceNode:
		for i := range min(len(a.Content), len(b.Content)) {
			o.add(a.Content[i], b.Content[i])
		}
	case a.ShortTag() != "!!str" || a.Value == "" || '0' <= a.Value[0] && a.Value[0] <= '9': // an amount is no identity
		if a.Value == b.Value {
			o.fields++
		}
	default:
		o.text, o.kept = o.text+len(a.Value), o.kept+sharedEnds(a.Value, b.Value)
	}
}

// sharedEnds returns how many bytes two texts have alike at their starts and at their ends.
func sharedEnds(a, b string) int {
	start, end, most := 0, 0, min(len(a), len(b))
	for start < most && a[start] == b[start] {
		start++
	}
	for start+end < most && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start + end
}
