package mask

import (
	"fmt"
	"testing"

	"kmt/internal/manifest"
)

func TestCoverHidesInALiveObjectWhatCameFromASecret(t *testing.T) {
	withData := func(data string) *manifest.Object { return object(t, `{"kind": "ConfigMap", "data": {`+data+`}}`) }
	filled, template := `"dsn": "app:hunter2@db"`, `"dsn": "app:`+TokenOf("hunter2")+`@db"`
	for name, test := range map[string]struct {
		secrets    []string
		isOpen     bool
		live, want string
	}{
		"the same value":         {live: filled, want: "dsn:app:***@db"},
		"an older value":         {live: `"dsn": "app:older@db"`, want: "dsn:app:***@db"},
		"another text around it": {live: `"dsn": "app:older@replica"`, want: "dsn:***"},
		"in another field":       {live: `"old": "is hunter2"`, want: "old:is ***"},
		"in base64":              {live: `"old": "aHVudGVyMg=="`, want: "old:***"},
		"in a key":               {live: `"user.hunter2": "x"`, want: "user.***:x"},
		"another of the Secret":  {secrets: []string{"swordfish"}, live: `"old": "a\nb=swordfish"`, want: "old:a\nb=***"},
		"cut, in upper case":     {live: `"old": "HUNTE"`, want: "old:***"},
		"a number":               {secrets: []string{"4815"}, live: `"port": 4815`, want: "port:***"},
		"a short number":         {secrets: []string{"1"}, live: `"replicas": 1`, want: "replicas:1"},
		"a plain value":          {live: `"old": "plain"`, want: "old:plain"},
		"a Secret is unread":     {isOpen: true, live: `"old": "plain"`, want: "old:***"},
		"but it stays":           {isOpen: true, live: `"image": "app:2"`, want: "image:app:2"},
		"but it is a version":    {isOpen: true, live: `"image": "app:1"`, want: "image:app:1"},
	} {
		after := withData(filled + `, "image": "app:2"`)
		c := &Cover{Real: withData(filled), Template: withData(template), Secrets: test.secrets, IsOpen: test.isOpen}
		if got := Tokens(fmt.Sprint(c.Old(withData(test.live), after).Object["data"])); got != "map["+test.want+"]" {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		if got := Tokens(fmt.Sprint(c.New(after).Object["data"])); got != "map[dsn:app:***@db image:app:2]" {
			t.Errorf("%s: the result is %q", name, got)
		}
		if got := c.Message(`"app:hunter2@db" is invalid`); got != `"app:***@db" is invalid` {
			t.Errorf("%s: the message is %q", name, got)
		}
	}
}
