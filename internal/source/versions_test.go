package source

import (
	"fmt"
	"testing"
)

func TestHighest(t *testing.T) {
	versions := []string{"1.2", "1.10.0", "v1.9.0", "2.0.0-rc.1", "latest", "1.2.5"}
	for wanted, want := range map[string]string{
		"": "1.10.0", "1.x": "1.10.0", "~1.9": "v1.9.0", "1.9.0": "v1.9.0", "1.2": "1.2", "1.2.x": "1.2.5",
		">0.0.0-0": "2.0.0-rc.1",
		"latest":   "latest", "2.x": "there is no such version; the highest is 2.0.0-rc.1",
		"newest": `"newest" is neither a version nor a range of them`,
	} {
		got, err := Highest(versions, wanted)
		if err != nil {
			got = fmt.Sprint(err)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", wanted, got, want)
		}
	}
}
