//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// expect requires the content of the file "out", and that the directory holds the given names and no draft.
func expect(t *testing.T, content string, names ...string) {
	t.Helper()
	data, err1 := os.ReadFile("out")
	entries, err2 := os.ReadDir(".")
	check(t, err1, err2)
	if string(data) != content || !slices.EqualFunc(entries, names, func(e os.DirEntry, name string) bool {
		return e.Name() == name
	}) {
		t.Errorf("got %q in %v, want %q in %v", data, entries, content, names)
	}
}

func TestWriteKeepsTheMode(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o022))
	check(t, Write("out", []byte("the first")))
	expect(t, "the first", "out")
	for _, mode := range []os.FileMode{0o600, 0o664} {
		check(t, os.Chmod("out", mode), Write("out", []byte("new")))
		expect(t, "new", "out")
		if info, err := os.Stat("out"); err != nil || info.Mode() != mode {
			t.Errorf("got %v, want mode %v (%v)", info, mode, err)
		}
	}
}

func TestWriteFollowsALink(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("out", []byte("old"), 0o666), os.Symlink("out", "link"), Write("link", []byte("new")))
	expect(t, "new", "link", "out")
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	var limit syscall.Rlimit
	check(t, os.WriteFile("out", []byte("old"), 0o666), syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	const room = 1 << 20 // enough for go test's own log
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: limit.Max}))
	err := Write("out", make([]byte, room+1))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if err == nil || err.Error() != "out: file too large" {
		t.Errorf("got %v", err)
	}
	expect(t, "old", "out")
}

func TestWriteUsesAPipeInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("pipe", 0o666))
	reader, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	check(t, err)
	defer reader.Close()
	check(t, Write("pipe", []byte("new")))
	if data, err := io.ReadAll(reader); err != nil || string(data) != "new" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestErrorsNameTheFileAndNotTheDraft(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, want := range map[string]string{
		"absent/out": "absent/out: no such file or directory", ".": ".: is a directory",
	} {
		if err := Write(path, nil); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
