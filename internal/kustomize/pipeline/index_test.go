package pipeline

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func indexOf(keys ...string) (*index, []*object) {
	ix, s := &index{}, &set{}
	for i := range keys {
		s.changes = append(s.changes, &object{place: i})
	}
	_ = ix.update(s, func(o *object) ([]string, error) { return keys[o.place : o.place+1], nil })
	return ix, s.changes
}

func TestIndexFindsFewObjects(t *testing.T) {
	ix, _ := indexOf("app1", "app10", "app2", "a.b", "axb", "web")
	for pattern, want := range map[string]int{
		"app1": 1, "^app1": 1, "app.": 2, `a\.b`: 1, "a.b": 2, "app1.*": 2, "app10?": 2, "none": 0, "web|app1": 6,
	} {
		if got := len(ix.find(pattern).objects()); got != want {
			t.Errorf("%s finds %d objects, want %d", pattern, got, want)
		}
	}
}

// The anchors are those that kustomize puts around a target's name and an image's.
func TestIndexMissesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	text := func(most int, parts ...string) string {
		var b strings.Builder
		for range 1 + random.IntN(most) {
			b.WriteString(parts[random.IntN(len(parts))])
		}
		return b.String()
	}
	var keys []string
	for range 200 {
		keys = append(keys, text(3, "a", "b", ".", `\`, "é"))
	}
	ix, objects := indexOf(keys...)
	matches := 0
	for range 20_000 {
		pattern := text(6, strings.Fields(`a a b b é . \ \\ \. * + ? | ( ) (?: (?i) [ab] {0} {2} ^ $ \w \Q \E`)...)
		found := ix.find(pattern).objects()
		for _, anchored := range []string{"^(?:" + pattern + ")$", "^" + pattern + "(:.*)?$"} {
			expression, err := regexp.Compile(anchored)
			for i := 0; err == nil && i < len(keys); i++ {
				if !expression.MatchString(keys[i]) {
					continue
				}
				matches++
				if !slices.Contains(found, objects[i]) {
					t.Fatalf("%s matches %q, which the index does not find", anchored, keys[i])
				}
			}
		}
	}
	if matches < 10_000 {
		t.Errorf("only %d matches were tried", matches)
	}
}
