package kustfile

import (
	"bytes"
	"net/url"
	"strings"
	"testing"
)

// FuzzParse holds that each path in a kustomization has a line in the file.
func FuzzParse(f *testing.F) {
	f.Add([]byte("resources: [a, b]\nPatches:\n- path: c\n- patch: '{a: b}'\n"))
	f.Add([]byte(`{"configMapGenerator": [{"files": ["k=v"], "envs": ["e"]}], "openapi": {"path": "o"}}`))
	f.Add([]byte("\ufeffbases: &all [a]\r\ncomponents: *all\r\nhelmCharts: [{name: c, repo: r}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse("f", "f", data)
		if err != nil {
			return
		}
		for _, ref := range file.Refs() {
			line := file.Pos(ref.Field).Line
			if line < 1 || line > len(data) ||
				!bytes.ContainsAny(data, "\r\x85\xa8\xa9") && line > bytes.Count(data, []byte("\n"))+1 {
				t.Fatalf("%s is at line %d", ref.Field, line)
			}
		}
	})
}

// FuzzHost holds that a URL passes for one of a trusted host only if that is the host which Go would contact.
func FuzzHost(f *testing.F) {
	for _, seed := range []string{"example.com/a", "user:word@example.com?x@y", `example.com\@other.example`,
		"example.com#@other.example", "example.com:1/a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		target := "https://" + rest
		parsed, err := url.Parse(target)
		if host := Host(target); err == nil && !strings.HasPrefix(host, "https://") && !strings.EqualFold(host, parsed.Host) {
			t.Fatalf("Host(%q) = %q, but the request goes to %q", target, host, parsed.Host)
		}
	})
}
