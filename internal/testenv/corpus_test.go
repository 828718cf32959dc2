package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAnAbsentDefaultCorpusIsAReasonToSkip(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	at := func(path string) string { return filepath.Join(top, path) }
	for _, dir := range []string{"full/shared/data/crds", "partial/shared/data", "bare/own/crds"} {
		if err := os.MkdirAll(at(dir), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		name, checkout, setting, want string
		err                           error
	}{
		{"default", "full/kmt", "", at("full/shared/data/crds"), nil},
		{"absolute", "full/kmt", at("bare/own"), at("bare/own/crds"), nil},
		{"relative", "bare/kmt", "../own", at("bare/own/crds"), nil},
		{"absent default", "bare/kmt", "", "", ErrNoCorpus},
		{"incomplete default", "partial/kmt", "", "", os.ErrNotExist},
		{"required default", "bare/kmt", defaultCorpus, "", os.ErrNotExist},
		{"wrong setting", "full/kmt", at("typo"), "", os.ErrNotExist},
	} {
		got, err := findCorpus(at(c.checkout), c.setting, "crds")
		if got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", c.name, got, err, c.want, c.err)
		}
	}
}
