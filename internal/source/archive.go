package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on what one download expands to.
const (
	maxExpanded = 512 << 20
	maxFiles    = 200_000
)

// Files are a tree in memory, by relative paths with forward slashes.
type Files map[string]File

// A File is a regular one or, by its mode, a link to Data.
type File struct {
	Data []byte
	Mode fs.FileMode
}

// A Budget is what has been unpacked so far. Archives within archives share one.
type Budget struct{ bytes, files int64 }

// Spend counts one file.
func (b *Budget) Spend(size int64) error {
	b.bytes, b.files = b.bytes+min(size, maxExpanded+1), b.files+1
	switch {
	case b.bytes > maxExpanded:
		return fmt.Errorf("it expands to more than the limit of %d MiB", maxExpanded>>20)
	case b.files > maxFiles:
		return fmt.Errorf("it has more than the limit of %d files", maxFiles)
	}
	return nil
}

// Unpack returns the regular files of a gzipped tar archive.
func (b *Budget) Unpack(archive []byte) (Files, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, errors.New("it is not a gzipped archive")
	}
	return b.untar(unzipped)
}

func (b *Budget) untar(stream io.Reader) (Files, error) {
	files, reader := Files{}, tar.NewReader(stream)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, fmt.Errorf("the archive is damaged: %w", err)
		}
		name := path.Clean(strings.ReplaceAll(header.Name, `\`, "/"))
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("the archive has the path %q, which leaves its directory", header.Name)
		}
		if err := b.Spend(header.Size); err != nil {
			return nil, err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		data, err := io.ReadAll(reader)
		if err != nil {
			return nil, fmt.Errorf("the archive is damaged: %w", err)
		}
		files[name] = File{Data: data}
	}
}

// Names returns the paths in order.
func (files Files) Names() []string { return slices.Sorted(maps.Keys(files)) }

// Add puts other files in a directory.
func (files Files) Add(dir string, others Files) {
	for name, f := range others {
		files[path.Join(dir, name)] = f
	}
}

// WithoutTop takes off the directory that a chart's archive has its files in, whatever that is called.
func (files Files) WithoutTop() Files {
	below := Files{}
	for _, name := range files.Names() {
		if _, rest, isBelow := strings.Cut(name, "/"); isBelow {
			below[rest] = files[name]
		}
	}
	return below
}

// Write puts the files in a directory that exists. No link can lead a write out of it.
func (files Files) Write(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // each file has been closed
	made := map[string]bool{".": true}
	for _, name := range files.Names() {
		f := files[name]
		if parent := path.Dir(name); !made[parent] {
			made[parent], err = true, root.MkdirAll(parent, 0o777)
		}
		switch {
		case err != nil:
		case f.Mode&fs.ModeSymlink != 0:
			err = root.Symlink(string(f.Data), name)
		default:
			err = root.WriteFile(name, f.Data, 0o666|f.Mode.Perm())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Install makes a directory of the files, whole or not at all. It leaves one that another run has made meanwhile.
func (files Files) Install(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".kmt-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	whole := Files{}
	whole.Add("files", files) // unlike the draft, this has the usual mode
	err = whole.Write(draft)
	if err == nil {
		err = os.Rename(filepath.Join(draft, "files"), dir)
	}
	if info, _ := os.Stat(dir); info != nil && info.IsDir() {
		return nil
	}
	return err
}
