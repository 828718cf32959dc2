package diff

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"kmt/internal/manifest"
)

// If two objects could render alike, a change could go unseen.
func TestRenderedYAMLReadsBackAsTheObject(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "é", " ", "\n", "\t", ":", "#", "-", "'", `"`, `\`, "|", "*", "[", "{", ",", "?", "~", ".", "1", "0x", "e",
		"true", "No", "null", "<<", "=", "%",
	})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 5), func(parts []string) string { return strings.Join(parts, "") })
	key := text.Filter(func(s string) bool { return s != "<<" }) // the YAML library takes it for a merge, even in quotes
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		choices := []*rapid.Generator[any]{text.AsAny(), rapid.SampledFrom([]any{nil, true, 1.5})}
		if depth > 0 {
			choices = append(choices, rapid.SliceOfN(value(depth-1), 0, 3).AsAny(),
				rapid.MapOfN(key, value(depth-1), 0, 3).AsAny())
		}
		return rapid.OneOf(choices...)
	}
	objects := rapid.MapOfN(key, value(3), 1, 3)
	for seed := range 3000 {
		want := objects.Example(seed)
		rendered := Text(manifest.New(want))
		var got manifest.Fields
		if err := yaml.Unmarshal([]byte(rendered), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%#v is rendered as\n%s\nwhich reads as %#v, %v", want, rendered, got, err)
		}
	}
}
