//go:build tools

package test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"kmt/internal/testenv"
)

var (
	releaseName   = flag.String("release", "", "the directory of testdata/compat that TestRecordRelease writes")
	releaseBinary = flag.String("release-binary", "", "the absolute path of that release's kmt")
)

// hiddenFlags are tried on every command, since a binary has no way to list them.
var hiddenFlags = []string{"cache-dir", "enable-managedby-label", "reorder", "schema"}

// TestRecordRelease is make record-compat. The build tag keeps it out of other test runs.
func TestRecordRelease(t *testing.T) {
	if _, err := os.Stat(*releaseBinary); err != nil || *releaseName == "" {
		t.Fatal("usage: make record-compat RELEASE=NAME BINARY=PATH")
	}
	// The runs call it by name.
	kmt := filepath.Join(t.TempDir(), "kmt")
	if err := os.Symlink(*releaseBinary, kmt); err != nil {
		t.Fatal(err)
	}
	r := release{
		dir:   filepath.Join(testenv.Root(), "testdata", "compat", *releaseName),
		files: readTree(t, filepath.Join(testenv.Root(), "examples"), "."),
	}
	r.files = append(r.files, r.generate(t, kmt)...)
	var runs []recordedRun
	for _, line := range runLines(t, kmt) {
		result, stderr := replay(t, kmt, r.unpack(t), line)
		t.Logf("%s\nexit code %d\n%s", line, result.Code, stderr)
		runs = append(runs, result)
	}
	flags := recordFlags(t, kmt, "kmt")

	var files bytes.Buffer
	zip := gzip.NewWriter(&files)
	_, err := zip.Write(txtar.Format(&txtar.Archive{Files: r.files}))
	if err := errors.Join(err, zip.Close(), os.MkdirAll(r.dir, 0o777),
		os.WriteFile(filepath.Join(r.dir, "files.txtar.gz"), files.Bytes(), 0o666),
		writeLines(filepath.Join(r.dir, "flags.jsonl"), flags),
		writeLines(filepath.Join(r.dir, "runs.jsonl"), runs),
	); err != nil {
		t.Fatal(err)
	}
}

// runLines returns the lines of runs.txt, and those that try each rule that the binary knows.
func runLines(t *testing.T, kmt string) (lines []string) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "testdata", "compat", "runs.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(text), "\n") {
		if line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	rules := newProbe(t, kmt, "kmt check").complete("--skip", "")
	if len(rules) == 0 {
		t.Fatal("the binary names no rules")
	}
	for _, rule := range rules {
		example := rule
		if _, err := os.Stat(filepath.Join(testenv.Root(), "examples", "faults", rule)); err != nil {
			example = "base"
		}
		check := fmt.Sprintf("cd faults; kmt check %s --crds crds -o json", example)
		lines = append(lines, check, check+" --skip "+rule)
	}
	return lines
}

// recordFlags returns the flags of a command and of all those below it.
func recordFlags(t *testing.T, kmt, command string) (flags []recordedFlag) {
	p := newProbe(t, kmt, command)
	names := slices.AppendSeq(slices.Clone(hiddenFlags), maps.Keys(p.shown))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if flag, found := p.flag(name); found {
			flags = append(flags, flag)
		}
	}
	for _, section := range regexp.MustCompile(`Commands:\n((?:  .*\n)+)`).FindAllStringSubmatch(p.help, -1) {
		for line := range strings.Lines(section[1]) {
			flags = append(flags, recordFlags(t, kmt, command+" "+strings.Fields(line)[0])...)
		}
	}
	return flags
}

func writeLines[T any](path string, values []T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}
