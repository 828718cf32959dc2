// Package repo finds the root overlays under a directory, what each one reads, and which of them a change affects.
package repo

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// A Tree is the disk, as it is or with some changes undone. Its paths are absolute.
// Files that git ignores are thus in both, as a build of either side would need. The zero value is the disk.
type Tree struct {
	undone   map[string]*git.Blob       // nil hides a path
	restored map[string]map[string]bool // for each directory above an undone file, the names that lead to one
	dirs     memo.Map[string, resolvedPath]
	modes    memo.Map[string, fs.FileMode]
	// listings, if set, keeps what the disk has in each directory, for all the trees of a checkout.
	listings *memo.Map[string, []fs.DirEntry]
	// gitDir may not be read. CI keeps its token there, and a generator would put that in a posted diff.
	gitDir string
	// lineEndings, if set, gives a file on disk the line endings that git would store.
	lineEndings func(path string, data []byte) ([]byte, error)

	mu      sync.Mutex
	blobErr error
}

// undoing returns the disk as it was before some changes. It is read in the same way as t.
func (t *Tree) undoing(changes []git.Change) *Tree {
	t = &Tree{
		undone: map[string]*git.Blob{}, restored: map[string]map[string]bool{},
		listings: t.listings, gitDir: t.gitDir, lineEndings: t.lineEndings,
	}
	for _, change := range changes {
		if change.State == git.NotCheckedOut {
			continue
		}
		t.undone[change.Path] = change.Old
		if change.Old == nil {
			continue
		}
		for path := range ancestors(change.Path) {
			dir := filepath.Dir(path)
			if t.restored[dir] == nil {
				t.restored[dir] = map[string]bool{}
			}
			t.restored[dir][filepath.Base(path)] = true
		}
	}
	return t
}

// ancestors yields a clean, absolute path and each directory above it, but for the top of the file system.
func ancestors(path string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		top := len(filepath.VolumeName(path)) + 1
		for end := len(path); end > top && yield(path[:end]); {
			end = strings.LastIndexByte(path[:end], filepath.Separator)
		}
	}
}

// onDisk reports whether the disk speaks for path: neither it nor a directory above it has been replaced.
func (t *Tree) onDisk(path string) bool {
	for path := range ancestors(path) {
		if _, replaced := t.undone[path]; replaced {
			return false
		}
	}
	return true
}

// lstat takes a path with no links above its last element, as do list and read.
func (t *Tree) lstat(path string) (fs.FileMode, error) {
	return t.modes.Get(path, func() (fs.FileMode, error) {
		switch {
		case t.undone[path] != nil:
			return t.undone[path].Mode, nil
		case t.restored[path] != nil:
			return fs.ModeDir, nil
		case !t.onDisk(path):
			return 0, &fs.PathError{Op: "lstat", Path: path, Err: fs.ErrNotExist}
		}
		info, err := os.Lstat(path)
		if err != nil {
			return 0, err
		}
		return info.Mode(), nil
	})
}

// A child is a name in a directory, and the type of what has it.
type child struct {
	name string
	mode fs.FileMode
}

func (t *Tree) list(dir string) ([]child, error) {
	modes := map[string]fs.FileMode{}
	if t.onDisk(dir) {
		entries, err := t.readDir(dir)
		if err != nil && (t.restored[dir] == nil || !os.IsNotExist(err)) {
			return nil, err
		}
		for _, entry := range entries {
			if _, replaced := t.undone[filepath.Join(dir, entry.Name())]; !replaced && entry.Name() != ".git" {
				modes[entry.Name()] = entry.Type()
			}
		}
	}
	for name := range t.restored[dir] {
		modes[name], _ = t.lstat(filepath.Join(dir, name)) // answered from memory
	}
	var children []child
	for _, name := range slices.Sorted(maps.Keys(modes)) {
		children = append(children, child{name, modes[name]})
	}
	return children, nil
}

func (t *Tree) readDir(dir string) ([]fs.DirEntry, error) {
	if t.listings == nil {
		return os.ReadDir(dir)
	}
	return t.listings.Get(dir, func() ([]fs.DirEntry, error) { return os.ReadDir(dir) })
}

// Read returns the content of the file that an absolute path leads to.
func (t *Tree) Read(path string) ([]byte, error) { return treeFS{tree: t}.ReadFile(path) }

// Follow returns where an absolute path leads, and the links on the way. Its mode is that of an irregular file if
// nothing is there.
func (t *Tree) Follow(path string) (target File, links []string) {
	p := treeFS{tree: t}.find(path)
	if p.err != nil {
		p.mode = fs.ModeIrregular
	}
	return File{p.path, p.mode, p.err}, p.links
}

// ReadFound is Read for a regular file that a walk has found. Unless a build needs it, Err does not report its failure.
func (t *Tree) ReadFound(path string, isNeeded bool) ([]byte, error) {
	if isNeeded {
		return t.read(path, 0)
	}
	return t.peek(path, 0)
}

// read returns the content of a file, or the target of a link, for a build.
func (t *Tree) read(path string, mode fs.FileMode) ([]byte, error) {
	data, err := t.peek(path, mode)
	if err != nil && t.undone[path] != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.blobErr = diag.FileError(path, err)
	}
	return data, err
}

// peek is read for a file that no build depends on, so Err does not report its failure.
func (t *Tree) peek(path string, mode fs.FileMode) ([]byte, error) {
	switch blob := t.undone[path]; {
	case t.inGitDir(path):
		return nil, diag.Position{File: path}.Errorf("%w: kmt does not read inside .git for a review", fs.ErrPermission)
	case blob != nil:
		return blob.Read()
	case mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return []byte(target), err
	case mode.IsDir():
		return nil, diag.FileError(path, syscall.EISDIR)
	case !mode.IsRegular(): // a link to a pipe or terminal would be waited on for ever
		return nil, diag.FileError(path, manifest.ErrNotRegular)
	}
	data, err := manifest.ReadFile(path)
	if err != nil || t.lineEndings == nil {
		return data, err
	}
	return t.lineEndings(path, data)
}

func (t *Tree) inGitDir(path string) bool {
	for path := range ancestors(path) {
		if strings.EqualFold(path, t.gitDir) {
			return true
		}
	}
	return false
}

// Err reports a file that git could not supply. To a build it looked missing, so the build cannot be trusted.
func (t *Tree) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.blobErr
}

// A resolvedPath is where a path leads.
type resolvedPath struct {
	path  string // with no links, as far as it exists
	mode  fs.FileMode
	links []string // followed on the way
	err   error
}

func (p resolvedPath) isDir() bool  { return p.err == nil && p.mode.IsDir() }
func (p resolvedPath) isFile() bool { return p.err == nil && !p.mode.IsDir() }

// resolve follows path from the directory dir, which has no links in it.
func (t *Tree) resolve(dir, path string) resolvedPath {
	const mostLinks = 255
	p := resolvedPath{path: dir, mode: fs.ModeDir}
	var rest []string
	follow := func(path string) {
		if filepath.IsAbs(path) {
			volume := filepath.VolumeName(path)
			p.path, path = volume+string(filepath.Separator), path[len(volume):]
		}
		rest = append(strings.Split(filepath.ToSlash(path), "/"), rest...)
	}
	for follow(path); len(rest) > 0 && p.err == nil; {
		p.path, rest = filepath.Join(p.path, rest[0]), rest[1:]
		p.mode, p.err = t.lstat(p.path)
		if p.mode&fs.ModeSymlink == 0 {
			continue
		}
		var target []byte
		p.links = append(p.links, p.path)
		if len(p.links) > mostLinks {
			p.err = diag.Position{File: p.path}.Errorf("too many links")
			continue
		}
		target, p.err = t.read(p.path, p.mode)
		if p.err == nil {
			p.path = filepath.Dir(p.path)
			follow(string(target))
		}
	}
	return p
}
