package mask

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kmt/internal/manifest"
)

func object(t *testing.T, text string) *manifest.Object {
	t.Helper()
	o := manifest.New(nil)
	if err := json.Unmarshal([]byte(text), &o.Object); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestPairHidesValuesAndKeepsWhichKeysChanged(t *testing.T) {
	before := object(t, `{"kind":"Secret","data":{"same":"b25l","changed":"b25l","removed":"b25l"}}`)
	after := object(t, `{"kind":"Secret","stringData":{"same":"one","changed":"two","added":"two"}}`)
	gotBefore, gotAfter := Pair(before, after)
	want := "map[changed:*** (before) removed:*** same:***] map[added:*** changed:*** (after) same:***]"
	if got := fmt.Sprint(gotBefore.Object["data"], gotAfter.Object["data"]); got != want {
		t.Errorf("got %s", got)
	}
	if manifest.Get[string](after.Object, "stringData", "same") != "one" {
		t.Error("Pair edited its argument")
	}
}

func TestPairHidesValuesWhereverASecretHasThem(t *testing.T) {
	for _, text := range []string{
		`{"kind":"secret","data":{"k":"hunter22"}}`,
		`{"kind":"Secret","stringdata":{"k":"hunter22"}}`,
		`{"kind":"Secret","stringData":["hunter22"]}`,
		`{"kind":"Secret","metadata":{"stringData":{"k":"hunter22"}}}`,
		`{"kind":"Secret","metadata":{"labels":{"stringData":{"k":"hunter22"}}}}`,
		`{"kind":"Secret","data":{"KEY":"LS0t","hunter22":"PQ==","-----END KEY-----":""}}`,
		`{"kind":"Secret","data":{"k":{"nested":"hunter22"}}}`,
		`{"kind":"Secret","stringData":{"k":"hunter22"},"metadata":{"annotations":{"copy":"it is hunter22"}}}`,
		`{"kind":"Secret","metadata":{"annotations":{"original":"{\"data\":{\"k\":\"hunter22\"}}"}}}`,
	} {
		if _, got := Pair(nil, object(t, text)); strings.Contains(fmt.Sprint(got.Object), "hunter22") {
			t.Errorf("%s is shown as %v", text, got.Object)
		}
	}
}
