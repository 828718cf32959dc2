package test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"kmt/internal/testenv"
)

// However the files of examples/faults are saved, the findings are the same.
func TestCheckReadsEveryForm(t *testing.T) {
	findings := func(t *testing.T, withLines bool, rewrite func(text string) string) []string {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "faults"))))
		files, err := filepath.Glob(filepath.Join(dir, "*", "*.yaml"))
		must(t, err)
		for _, file := range files {
			data, err := os.ReadFile(file)
			must(t, err)
			// JSON has no repeated keys, and kustomize reads only one document of a file in UTF-16.
			if text := string(data); !strings.Contains(file, "duplicate-field") && !strings.Contains(text, "\n---") {
				must(t, os.WriteFile(file, []byte(rewrite(text)), 0o666))
			}
		}
		directories, err := filepath.Glob(filepath.Join(dir, "*"))
		must(t, err)
		var found []string
		for _, f := range checkJSON(t, "", directories...).Findings {
			text := []string{filepath.Base(filepath.Dir(f.File)), filepath.Base(f.File), f.Rule, f.Field}
			if withLines {
				text = append(text, strconv.Itoa(f.Line))
			}
			found = append(found, strings.Join(text, " "))
		}
		slices.Sort(found)
		return found
	}
	same := func(text string) string { return text }
	want := map[bool][]string{true: findings(t, true, same), false: findings(t, false, same)}
	if len(want[true]) < 20 {
		t.Fatalf("too few findings: %q", want[true])
	}
	for name, form := range map[string]struct {
		keepsLines bool
		rewrite    func(string) string
	}{
		"CRLF":             {true, func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }},
		"BOM":              {true, func(text string) string { return "\ufeff" + text }},
		"no final newline": {true, func(text string) string { return strings.TrimSuffix(text, "\n") }},
		"empty documents":  {true, func(text string) string { return text + "---\n---\n" }},
		"UTF-16": {true, func(text string) string {
			// a loss would show in the findings
			encoded, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}},
		"JSON": {false, func(text string) string {
			data, _ := yaml.YAMLToJSON([]byte(text)) // as above
			return string(data)
		}},
		"List": {false, func(text string) string {
			if !strings.HasPrefix(text, "apiVersion") {
				return text
			}
			return "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(text, "\n", "\n  ")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want[form.keepsLines], findings(t, form.keepsLines, form.rewrite)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
