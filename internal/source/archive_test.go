package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// archiveOf has no content, so it is cut short after a header with a size.
func archiveOf(t *testing.T, headers ...tar.Header) []byte {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	for _, header := range headers {
		if err := tar.NewWriter(zipped).WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	if err := zipped.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestUnpack(t *testing.T) {
	for _, test := range []struct {
		headers []tar.Header
		spent   Budget
		want    string
	}{
		{headers: []tar.Header{{Name: "./a/b"}, {Name: `a\c`}, {Name: "a/x/../d"}}, want: "[a/b a/c a/d]"},
		{headers: []tar.Header{{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "/"}, {Name: "a/b"}}, want: "[a/b]"},
		{headers: []tar.Header{{Name: "a", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"}}, want: "[]"},
		{headers: []tar.Header{{Name: "a/../../b"}}, want: "leaves its directory"},
		{headers: []tar.Header{{Name: `a\..\..\b`}}, want: "leaves its directory"},
		{headers: []tar.Header{{Name: "/b"}}, want: "leaves its directory"},
		{headers: []tar.Header{{Name: "a", Size: 10}}, want: "the archive is damaged"},
		{headers: []tar.Header{{Name: "a", Size: 1 << 62}}, want: "more than the limit of 512 MiB"},
		{headers: []tar.Header{{Name: "a", Size: 2}}, spent: Budget{bytes: maxExpanded - 1}, want: "512 MiB"},
		{headers: []tar.Header{{Name: "a"}, {Name: "b"}}, spent: Budget{files: maxFiles - 1}, want: "200000 files"},
	} {
		files, err := test.spent.Unpack(archiveOf(t, test.headers...))
		got := fmt.Sprint(files.Names())
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", test.headers[0].Name, got, test.want)
		}
	}
}

func TestNoLinkLeadsAWriteOut(t *testing.T) {
	outside, dir := t.TempDir(), filepath.Join(t.TempDir(), "files")
	err := Files{"link": {Data: []byte(outside), Mode: fs.ModeSymlink}, "link/file": {}}.Install(dir)
	written, _ := os.ReadDir(outside)
	if _, statErr := os.Stat(dir); err == nil || len(written) > 0 || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("got %v, %v and %v", err, written, statErr)
	}
}
