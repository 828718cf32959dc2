package codec

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var (
	cases = flag.Int("cases", 500, "how many random cases each test compares")
	seed  = flag.Uint64("seed", 1, "the seed of the random cases")
)

func seeded(oddness int) generator {
	return generator{intN: rand.New(rand.NewPCG(*seed, uint64(oddness))).IntN, oddness: oddness}
}

func (c *comparison) generated(g generator) {
	c.fromJSON([]byte(g.json(2)))
	data := []byte(g.file())
	if !withinLimits(data) {
		return
	}
	c.file(data)
	nodes, _ := Read(data)
	for _, node := range nodes {
		for range 2 {
			g.mutate(node.Document())
			c.document(node)
		}
	}
}

func TestRandomInputIsSameAsKustomize(t *testing.T) {
	for name, test := range map[string]struct{ oddness, directPercent int }{
		"ordinary": {oddness: 200, directPercent: 95},
		"odd":      {oddness: 12, directPercent: 70},
		"very odd": {oddness: 3, directPercent: 45},
	} {
		t.Run(name, func(t *testing.T) {
			c, g := comparison{TB: t}, seeded(test.oddness)
			for range *cases {
				c.generated(g)
			}
			c.wantDirect(test.directPercent)
		})
	}
}

// Comments affect each other, so this test adds one after another, as long as the object is still printed directly.
func TestManyComments(t *testing.T) {
	c, g := comparison{TB: t}, seeded(10)
	for range *cases {
		node, err := yaml.Parse(g.blockMapping("", 2))
		if err != nil {
			continue
		}
		g.mutate(node.Document())
		nodes := allNodes(node.Document())
		for range 2 * len(nodes) {
			target := pick(g, nodes...)
			before := *target
			*pick(g, &target.HeadComment, &target.LineComment, &target.FootComment) = pick(g, comments...)
			if _, ok := inspect(node); !ok {
				*target = before
			} else if g.oneIn(8) {
				c.document(node)
			}
		}
	}
}

// The other tests excuse a different order if compareKeys has a cycle. Two keys cannot have one.
func TestKeyOrder(t *testing.T) {
	g := seeded(1)
	for range 5 * *cases {
		prefix := "k" + pick(g, "", g.naturalKey())
		a, b := prefix+g.naturalKey(), prefix+g.naturalKey()
		for lib, marshal := range map[library]func(any) ([]byte, error){yamlV2: yamlv2.Marshal, yamlV3: yaml.Marshal} {
			text, err := marshal(map[string]int{a: 0, b: 0})
			if err != nil || strings.HasPrefix(string(text), a+":") != (lib.compareKeys(a, b) <= 0) {
				t.Fatalf("library %d: compareKeys(%q, %q) = %d, want\n%s%v", lib, a, b, lib.compareKeys(a, b), text, err)
			}
		}
	}
}

func FuzzSameAsKustomize(f *testing.F) {
	for _, text := range traps {
		f.Add([]byte(header + text))
	}
	f.Add([]byte(`{"kind":"A","metadata":{"name":"a"},"b":[1,2.5,null,"x\ny",{}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := comparison{TB: t}
		c.fromJSON(data)
		if withinLimits(data) {
			c.file(data)
		}
		// The same bytes also make the generator's choices.
		intN := func(n int) int {
			if len(data) == 0 {
				return 0
			}
			choice := int(data[0]) % n
			data = data[1:]
			return choice
		}
		c.generated(generator{intN: intN, oddness: 2 + intN(16)})
	})
}
