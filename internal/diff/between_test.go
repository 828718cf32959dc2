package diff

import (
	"fmt"
	"strings"
	"testing"

	"kmt/internal/manifest"
)

func deployment(t *testing.T, spec string) []*manifest.Object {
	t.Helper()
	docs, err := manifest.Parse("test",
		[]byte("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {"+spec+"}}"))
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Objects(docs)
}

func pods(containers string) string { return "template: {spec: {containers: [" + containers + "]}}" }

func TestFieldsRestartsAndIgnores(t *testing.T) {
	const a1, a2, b1 = "{name: a, image: app:1}", "{name: a, image: app:2}", "{name: b, image: app:1}"
	const image = "spec.template.spec.containers[name=a].image"
	for name, test := range map[string]struct{ before, after, ignore, fields, restart string }{
		"image": {pods(a1), pods(a2), "", image, "containers[name=a].image changed"},
		"item inserted": {pods(a1), pods(b1 + "," + a1), "", "spec.template.spec.containers[name=b]",
			"containers[name=b] changed"},
		"item removed": {pods(b1 + "," + a1), pods(a1), "", "spec.template.spec.containers[name=b]",
			"containers[name=b] changed"},
		"items swapped": {pods(a1 + "," + b1), pods(b1 + "," + a1), "", "spec.template.spec.containers",
			"containers changed"},
		"replicas":       {"replicas: 1," + pods(a1), "replicas: 2," + pods(a1), "", "spec.replicas", ""},
		"no pods":        {"replicas: 0," + pods(a1), "replicas: 0," + pods(a2), "", image, ""},
		"paused":         {"paused: true," + pods(a1), "paused: true," + pods(a2), "", image, ""},
		"string for int": {"x: 1", `x: "1"`, "", "spec.x", ""},
		"null for none":  {"x: 1", "x: 1, z: null", "", "spec", ""},
		"ignored":        {pods(a1), pods(a2), "spec.template.spec.containers[*].image", "", ""},
		"ignored item":   {pods(a1), pods(a1 + "," + b1), "Deployment/web:spec.template.spec.containers[name=b]", "", ""},
		"ignored parent": {"x: 1", `x: 1, z: {"a:b": 1}`, `deployment:spec.z["a:b"]`, "", ""},
		"another kind":   {"x: 1", "x: 2", "Job:spec.x", "spec.x", ""},
	} {
		var opts Options
		if test.ignore != "" {
			ignore, err := ParseIgnore(test.ignore)
			if err != nil {
				t.Fatal(err)
			}
			opts.Ignore = []Ignore{ignore}
		}
		c := Between(deployment(t, test.before), deployment(t, test.after), opts)[0]
		if fmt.Sprint(c.Fields) != "["+test.fields+"]" || strings.Join(c.Restart, ", ") != test.restart ||
			(c.Action == Unchanged) != (test.fields == "") {
			t.Errorf("%s: %s, fields %v, restart %q", name, c.Action, c.Fields, c.Restart)
		}
	}
}

func TestShorten(t *testing.T) {
	long := strings.Repeat("x", 200)
	for _, test := range []struct{ message, public, secret string }{
		{`a: Invalid value: "short": bad`, `a: Invalid value: "short": bad`, `a: Invalid value: …: bad`},
		{`a: Invalid value: "\"` + long + `": bad`, `a: Invalid value: …: bad`, `a: Invalid value: …: bad`},
		{`a: Invalid value: {"k":"` + long + `"}: immutable`, `a: Invalid value: …: immutable`,
			`a: Invalid value: …: immutable`},
		{`.a: expected string, got &value.valueUnstructured{Value:true}`, `.a: expected string, got true`,
			`.a: expected string`},
		{`.a: expected map, got &{[x]}`, `.a: expected map, got [x]`, `.a: expected map`},
	} {
		if public, secret := shorten(test.message, false), shorten(test.message, true); public != test.public ||
			secret != test.secret {
			t.Errorf("%s becomes %q, and for a Secret %q", test.message, public, secret)
		}
	}
}
