package repo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// FS returns the tree as a file system for builds. It remembers what each path is, which saves most system calls.
func (t *Tree) FS() filesys.FileSystem { return treeFS{filesys.MakeFsOnDisk(), t} }

// treeFS answers the calls that the engine reads through. The disk is left with clearing away its clones.
type treeFS struct {
	filesys.FileSystem
	tree *Tree
}

func (f treeFS) find(path string) resolvedPath {
	abs, err := filepath.Abs(path)
	if err != nil {
		return resolvedPath{err: err}
	}
	// A build asks for many files of each directory.
	parent, name := filepath.Split(abs)
	dir, _ := f.tree.dirs.Get(parent, func() (resolvedPath, error) { return f.tree.resolve("", parent), nil })
	if !dir.isDir() || name == "" {
		return f.tree.resolve("", abs)
	}
	found := f.tree.resolve(dir.path, name)
	found.links = slices.Concat(dir.links, found.links)
	return found
}

func (f treeFS) Exists(path string) bool { return f.find(path).err == nil }

func (f treeFS) IsDir(path string) bool { return f.find(path).isDir() }

func (f treeFS) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	p := f.find(path)
	if p.isFile() {
		return filesys.ConfirmedDir(filepath.Dir(p.path)), filepath.Base(p.path), nil
	}
	return filesys.ConfirmedDir(p.path), "", p.err
}

func (f treeFS) ReadFile(path string) ([]byte, error) {
	p := f.find(path)
	if p.err != nil {
		return nil, p.err
	}
	return f.tree.read(p.path, p.mode)
}

// CopyToTemp writes what exists of paths, and all below them, to a new directory, for programs that read the disk
// themselves. Each keeps its whole path, as CopyOf gives it, so relative paths between them still hold.
// The caller removes the directory, even after an error.
func (t *Tree) CopyToTemp(ctx context.Context, paths []string) (into string, err error) {
	into, err = os.MkdirTemp("", "tree-")
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(into); err == nil {
		into = resolved
	}
	done := map[string]bool{}
	for _, path := range paths {
		if err := t.copy(ctx, into, path, done); err != nil {
			return into, err
		}
	}
	return into, nil
}

// CopyOf returns where CopyToTemp puts path.
func CopyOf(into, path string) string {
	return filepath.Join(into, path[len(filepath.VolumeName(path)):])
}

func (t *Tree) copy(ctx context.Context, into, path string, done map[string]bool) error {
	if ctx.Err() != nil { // the copy is about to be removed
		return ctx.Err()
	}
	mode, err := t.lstat(path)
	if done[path] || err != nil || mode&^(fs.ModeDir|fs.ModeSymlink)&fs.ModeType != 0 {
		return nil // the build reports what it misses
	}
	done[path] = true
	if mode.IsDir() {
		children, err := t.list(path)
		for _, c := range children {
			if err := t.copy(ctx, into, filepath.Join(path, c.name), done); err != nil {
				return err
			}
		}
		return err
	}
	data, err := t.read(path, mode)
	if err != nil {
		return err
	}
	copied := CopyOf(into, path)
	if err := os.MkdirAll(filepath.Dir(copied), 0o700); err != nil {
		return err
	}
	if mode.IsRegular() {
		return os.WriteFile(copied, data, mode.Perm())
	}
	target := string(data)
	if filepath.IsAbs(target) {
		target = CopyOf(into, target)
	}
	return os.Symlink(target, copied)
}
