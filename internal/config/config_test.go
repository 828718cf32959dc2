package config

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"kmt/internal/testenv"
)

const everyKey = `include: [prod/base]
exclude: [hack/**]
ignore: [spec.replicas]
skip: [reordered]
crds: [crds]
vars: {DOMAIN: example.com}
clusters:
- {name: eu, server: "https://eu.example", labels: {env: prod}, annotations: {}}
sources:
  https://git.example/platform.git: ../platform
`

func TestTheSchemaAcceptsWhatParseDoes(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(), "schemas", "config.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		everyKey:                  "",
		"":                        "",
		"exclude:\n":              "",
		"\nexlude: [a]":           `f:2: exlude: unknown field (did you mean "exclude"?)`,
		"exclude: a":              "f:1: exclude: must be a list, not a string",
		"vars:\n  ON: true":       "must be a string, not a boolean",
		"clusters:\n- {nmae: eu}": "f:2: clusters[0].nmae: unknown field",
		"[a]":                     "f:1: the file: must be a mapping, not a list",
	} {
		_, err := Parse("/f", "f", []byte(text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(document); (err == nil) != (want == "") {
			t.Errorf("%q: the schema says %v", text, err)
		}
	}
	if keys := reflect.TypeFor[Settings]().NumField(); len(schema.Properties) != keys {
		t.Errorf("the schema has %d keys, and Settings %d", len(schema.Properties), keys)
	}
}

func TestFormsOfTheFile(t *testing.T) {
	want, err := Parse("/f", "f", []byte(everyKey))
	if err != nil || want.Vars["DOMAIN"] != "example.com" {
		t.Fatal(want, err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	asJSON, _ := yaml.YAMLToJSON([]byte(everyKey))
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(everyKey, "\n", "\r\n"), "BOM": "\ufeff" + everyKey, "UTF-16": wide,
		"JSON":            string(asJSON),
		"empty documents": "---\n---\n" + everyKey + "---\n", "no final newline": strings.TrimSpace(everyKey),
	} {
		if got, err := Parse("/f", "f", []byte(text)); err != nil || !reflect.DeepEqual(got.Settings, want.Settings) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	const twoDocuments = "skip: []\n---\ncrds: []\n"
	if _, err := Parse("/f", "f", []byte(twoDocuments)); err == nil || !strings.HasPrefix(err.Error(), "f:3: ") {
		t.Errorf("a second document gives %v", err)
	}
}
