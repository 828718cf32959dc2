package kustfile

import (
	"testing"
	"time"
)

func TestHost(t *testing.T) {
	for target, want := range map[string]string{
		"https://Example.com/a/b.yaml":            "example.com",
		"https://user:word@example.com:8443/a":    "example.com:8443",
		"https://example.com@other.example/a":     "other.example",
		"https://example.com/a%20b?ref=x@y":       "example.com",
		"git::https://example.com/a/b//c":         "example.com",
		"ssh://git@example.com/a/b":               "example.com",
		"git@example.com:a/b.git":                 "example.com",
		"oci://example.com/charts":                "example.com",
		"github.com/a/b?ref=v1":                   "github.com",
		"file:///srv/a.git":                       "file://",
		"https://example.com.other.example/a":     "example.com.other.example",
		`https://other.example\@example.com/a`:    `https://other.example\@example.com/a`,
		"https://other.example#@example.com/a":    "https://other.example#@example.com/a",
		"git@example.com@other.example:a/b":       "git@example.com@other.example:a/b",
		"git@example.com:a/b@[other.example]:c":   "git@example.com:a/b@[other.example]:c",
		"ssh://other.example%2f@example.com/a/b":  "ssh://other.example%2f@example.com/a/b",
		"ssh://example.com/a@%5bother.example%5d": "ssh://example.com/a@%5bother.example%5d",
	} {
		if got := Host(target); got != want {
			t.Errorf("Host(%q) = %q, want %q", target, got, want)
		}
	}
}

func TestURLWithLineBreakIsStillARef(t *testing.T) {
	for _, field := range []string{"resources", "components", "transformers"} {
		file, err := Parse("kustomization.yaml", "kustomization.yaml", []byte(field+`: ["file:///a/b?ref=-x&y=\nz"]`))
		if err != nil {
			t.Fatal(err)
		}
		if refs := file.Refs(); len(refs) != 1 || !refs[0].IsRemote() || CheckRemote(refs[0].Target) == nil {
			t.Errorf("%s: got %v, want one remote ref that is refused", field, refs)
		}
	}
}

func TestParseRemote(t *testing.T) {
	for target, want := range map[string]Remote{
		"base":                         {},
		"../a/b":                       {},
		"github.com/org/r/a/b?ref=v1":  {Repo: "https://github.com/org/r", Path: "a/b", Ref: "v1", Submodules: true},
		"git::https://h/org/r.git":     {Repo: "https://h/org/r.git", Submodules: true},
		"git@h:org/r//a?version=b":     {Repo: "git@h:org/r", Path: "a", Ref: "b", Submodules: true},
		"file:///r//a?timeout=5":       {Repo: "file:///r", Path: "a", Submodules: true, Timeout: 5 * time.Second},
		"ssh://h/o/r?submodules=false": {Repo: "ssh://h/o/r"},
	} {
		if got, isRepository := ParseRemote(target); isRepository != (want.Repo != "") || isRepository && got != want {
			t.Errorf("%s: got %+v, %t", target, got, isRepository)
		}
	}
}
