package helm

import (
	"strings"
	"testing"
	"text/template/parse"
)

func TestReplaceCalls(t *testing.T) {
	short := strings.NewReplacer(fixedCert, "CERT", fixedLetters, "LETTERS", otherCalls[hasAPI].then, "HAS")
	for text, want := range map[string]string{
		`randAlpha {{ "randAlpha" }}{{/* now */}}{{ .now }}`: `randAlpha {{ "randAlpha" }}{{/* now */}}{{ .now }}`,
		`{{ randAlpha 5 }} {{ broken`:                        `{{ randAlpha 5 }} {{ broken`,
		`{{ define "a" }}{{ 5 | randAlpha }}{{ end }}`:       `{{ define "a" }}{{ 5 | LETTERS }}{{ end }}`,
		`{{ if 1 }}{{ else }}{{ lookup }}{{ end }}`:          `{{ if 1 }}{{ else }}{{ fail }}{{ end }}`,
		`{{- $ca := genCA "a" 1 -}}`:                         `{{- $ca := list "a" 1 | CERT  -}}`,
		`{{ 1 | genCA "}})|\"" | toJson }}`:                  `{{ 1 | list "}})|\""  | CERT | toJson }}`,
		"{{ (genCA (randAlpha 1 | print `)` '|') -1).Key}}":  "{{ (list (LETTERS 1 | print `)` '|') -1 | CERT ).Key}}",
		`{{ .Capabilities.APIVersions.Has "a" }}`:            `{{  toString "a"  | HAS }}`,
		`{{ $r := $ }}{{ not ($r.a.APIVersions.Has "a") }}`:  `{{ $r := $ }}{{ not ( toString "a" | HAS ) }}`,
		`{{ "a" | $.Capabilities.APIVersions.Has }}`:         `{{ "a" |  toString  | HAS }}`,
	} {
		if got := short.Replace(string(replaceCalls([]byte(text), callsIn([]byte(text)), true, true))); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func FuzzReplaceCalls(f *testing.F) {
	f.Add("{{- range keys (genCA (now | print `)`) 1) -}}\n{{ $.a.APIVersions.Has \"|\" }}{{ end }}")
	f.Add("{{if.APIVersions.Has}}{{end}}")
	f.Fuzz(func(t *testing.T, text string) {
		calls := callsIn([]byte(text))
		got, tree := string(replaceCalls([]byte(text), calls, true, true)), parse.New("\x00")
		tree.Mode = parse.SkipFuncCheck
		_, err := tree.Parse(got, "", "", map[string]*parse.Tree{})
		if calls != nil && err != nil || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q: %v", text, got, err)
		}
	})
}
