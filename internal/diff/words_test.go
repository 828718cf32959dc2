package diff

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func marked(spans []Span, left, right string) (text string) {
	for _, span := range spans {
		if span.Differs {
			span.Text = left + span.Text + right
		}
		text += span.Text
	}
	return text
}

func TestWords(t *testing.T) {
	for _, test := range [][4]string{
		{"image: shop:1.4.0", "image: shop:1.4.1", "image: shop:1.4.<0>", "image: shop:1.4.<1>"},
		{"v: 1.4.0 x", "v: 1.5.1 x", "v: 1.<4.0> x", "v: 1.<5.1> x"},
		{"a b", "a long b", "a b", "a <long >b"},
		{"größe: 1", "maße: 1", "<größe>: 1", "<maße>: 1"},
	} {
		old, now := Words(test[0], test[1])
		if got := [2]string{marked(old, "<", ">"), marked(now, "<", ">")}; got != [2]string(test[2:]) {
			t.Errorf("got %q, want %q", got, test[2:])
		}
	}
}

func TestWordsLoseNothing(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(4, 4)), []string{"a", "b", " ", ".", "é", "\xff", "\t", "10"}
	text := func() (text string) {
		for range random.IntN(9) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 5000 {
		before, after := text(), text()
		old, now := Words(before, after)
		differs := slices.ContainsFunc(slices.Concat(old, now), func(s Span) bool { return s.Differs })
		if marked(old, "", "") != before || marked(now, "", "") != after || differs != (before != after) {
			t.Fatalf("%q and %q give %v and %v", before, after, old, now)
		}
	}
}
