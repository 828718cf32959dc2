package predict

import (
	"fmt"
	"testing"

	"kmt/internal/mask"
)

func TestAVariableTakesTheLiveValueIfThatFits(t *testing.T) {
	for name, test := range map[string]struct {
		own, live, sent, shown string
		isUnfilled             bool
	}{
		"whole":            {`"${A}"`, "x", "x", "***", false},
		"inside":           {`"a-${A}-${B:=d}"`, "a-x-y", "a-x-y", "a-***-***", false},
		"a number":         {`"${A}"`, "3", "3", "***", false},
		"other text":       {`"b-${A}"`, "a-x", "b-${A}", "b-${A}", true},
		"no live value":    {`"${A}"`, "null", "${A}", "${A}", true},
		"an escape":        {`"$${A}"`, `"${A}"`, "${A}", "${A}", false},
		"not substituted":  {`"${A} b"`, `"${A} a"`, "${A} b", "${A} b", false},
		"a line is added":  {`"new\nk=${A}"`, `"k=x"`, "new\nk=x", "new\nk=***", false},
		"a key":            {`{"${A}.conf": v}`, "{x.conf: v}", "map[x.conf:v]", "map[***.conf:v]", false},
		"an item is added": {`[new, "-p=${A}"]`, "[-p=x]", "[new -p=x]", "[new -p=***]", false},
		"items by name": {`[{name: b, v: "${B}"}]`, "[{name: a, v: x}, {name: b, v: z}]", "[map[name:b v:z]]",
			"[map[name:b v:***]]", false},
	} {
		f := &filler{isVariable: func(string) bool { return true }, unescapes: true}
		own := object(t, "v: "+test.own).Object["v"]
		sent, shown := f.value(own, own, object(t, "v: "+test.live).Object["v"])
		if fmt.Sprint(sent) != test.sent || mask.Tokens(fmt.Sprint(shown)) != test.shown ||
			test.isUnfilled != (f.unfilled != nil) {
			t.Errorf("%s: sent %q, shown %q, unfilled %q", name, sent, shown, f.unfilled)
		}
	}
}
