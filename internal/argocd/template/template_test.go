package template

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"kmt/internal/mask"
)

func params() Params {
	return Params{"name": "eu", "db": Params{"port": 5432.0}, "labels": map[string]string{"env": "prod"}}
}

func TestFill(t *testing.T) {
	for _, test := range []struct {
		isGo       bool
		text, want string
		missing    []string
	}{
		{false, "{{name}}-{{ name }}", "eu-eu", nil},
		{false, "{{nmae}} {{db}}", "{{nmae}} {{db}}", []string{"nmae", "db"}},
		{false, "{{ $labels.pod }} {{ include \"a\" . }} {{}} {{", "", nil},
		{false, "{{ $labels.pod }} {{ include \"a\" . }} {{}}", "{{ $labels.pod }} {{ include \"a\" . }} {{}}", nil},
		{false, "{{ open", "{{ open", nil},
		{true, "{{.db.port}} {{.labels.env | upper}}", "5432 PROD", nil},
		{true, `{{.size | default "s"}} {{.labels.evn}}`, "s <no value>", []string{".labels.evn"}},
		{true, `{{with .db}}{{.host}}{{end}}`, "<no value>", []string{"a key that it prints"}},
		{true, `{{keys (dict "b" 1 "a" 2 "c" 3)}} {{values (dict "b" 1 "a" 2)}}`, "[a b c] [2 1]", nil},
		{true, `{{"one two three" | slugify 8}} {{"feature/A_b" | normalize}}`, "one-two feature-a-b", nil},
		{true, `{{range $i := until 3}}{{printf "%02d" $i}}{{else}}none{{end}}`, "000102", nil},
	} {
		got, missing, err := New(test.isGo, nil).Fill(test.text, params())
		if (err != nil) != (test.want == "") || got != test.want || !slices.Equal(missing, test.missing) {
			t.Errorf("%s: got %q, missing %q, %v", test.text, got, missing, err)
		}
	}
}

func TestAMissingKeyIsNamed(t *testing.T) {
	for text, want := range map[string]string{"{{.db.prot}}": ".db.prot", "{{.a.b.c | lower}}": ".a.b.c"} {
		for _, options := range [][]string{{"missingkey=error"}, nil} {
			_, missing, err := New(true, options).Fill(text, params())
			if key, _ := errors.AsType[KeyError](err); key.Key != want && !slices.Equal(missing, []string{want}) {
				t.Errorf("%s with %v: got %q, %v", text, options, missing, err)
			}
		}
	}
}

func TestATemplateReadsNothingElse(t *testing.T) {
	for _, call := range []string{`env "HOME"`, `expandenv "$HOME"`, `getHostByName "localhost"`} {
		if _, _, err := New(true, nil).Fill("{{"+call+"}}", nil); !errors.Is(err, ErrSyntax) {
			t.Errorf("%s: got %v", call, err)
		}
	}
	for _, call := range []string{"now", "randAlpha 3", "randInt 1 9", `genPrivateKey "rsa"`, `htpasswd "a" "b"`} {
		if _, _, err := New(true, nil).Fill("{{"+call+"}}", nil); !errors.As(err, new(VariesError)) {
			t.Errorf("%s: got %v", call, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, text := range []string{
		`{{range 9000000000000}}{{end}}`,
		`{{range 9999}}{{range 9999}}{{end}}{{end}}`,
		`{{define "a"}}{{if lt . 40}}{{template "a" add1 .}}{{template "a" add1 .}}{{end}}{{end}}{{template "a" 0}}`,
		`{{range 9999}}` + strings.Repeat("x", 999) + `{{end}}`,
		`{{until 9000000000 | len}}`, `{{untilStep 0 9000000000 1 | len}}`, `{{seq 9000000000}}`,
		`{{repeat 9000000000 "x"}}`, `{{indent 9000000000 "x"}}`,
		`{{$a := repeat 900000 "x"}}{{replace "x" $a $a}}`,
		`{{printf (repeat 9999 "%999999[1]d") 1}}`,
		`{{$a := "x"}}{{range 99}}{{$a = print $a $a}}{{end}}`,
		`{{$a := list 1}}{{range 99}}{{$a = list $a $a}}{{end}}{{$a}}`,
		`{{$a := dict}}{{set $a "a" $a}}`,
		`{{$a := dict}}{{$b := list $a}}{{range 15}}{{$b = list $b $b}}{{end}}{{$_ := set $a "a" (repeat 999999 "x")}}{{$b}}`,
		`{{$a := dict}}{{$b := list $a}}{{range 15}}{{$b = list $b $b}}{{end}}{{$_ := set $a "a" (repeat 999999 "x")}}` +
			`{{toJson $b}}`,
	} {
		if _, _, err := New(true, nil).Fill(text, nil); !errors.As(err, new(LimitError)) {
			t.Errorf("%.99s: got %v", text, err)
		}
	}
	for _, isGo := range []bool{true, false} {
		engine, text := New(isGo, nil), map[bool]string{true: "{{.a}}", false: "{{a}}"}[isGo]
		var err error
		for i := 0; i < 100 && err == nil; i++ {
			_, _, err = engine.Fill(text, Params{"a": strings.Repeat("x", maxValue)})
		}
		if err == nil || !strings.Contains(err.Error(), "64 MiB in all") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	slow := New(true, nil)
	slow.elapsed = maxTime
	if _, _, err := slow.Fill("{{range 9999}}{{end}}", nil); err == nil || !strings.Contains(err.Error(), "limit of 10s") {
		t.Errorf("with no time left: got %v", err)
	}
}

func TestWhatIsMadeOfASecretStaysHidden(t *testing.T) {
	for _, call := range []string{"upper", "b64enc", "trunc 15", "sha1sum", `printf "%x"`, "list | toJson | upper"} {
		var made []string
		for _, password := range []string{"hunter2", "hunter3"} {
			got, _, err := New(true, nil).Fill("{{.name | upper}}-{{.password | "+call+"}}",
				Params{"name": "eu", "password": mask.TokenOf(password)})
			made = append(made, got)
			if err != nil || mask.Tokens(got) != "EU-***" {
				t.Errorf("%s: got %q, %v", call, got, err)
			}
		}
		if made[0] == made[1] {
			t.Errorf("%s: a new password makes no difference", call)
		}
	}
}
