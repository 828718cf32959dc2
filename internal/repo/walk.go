package repo

import (
	"io/fs"
	"path/filepath"
)

// A File is what a walk finds, other than a directory with something in it.
type File struct {
	Path string
	Mode fs.FileMode
	Err  error // why a directory could not be listed
}

type walkKey struct {
	tree *Tree
	dir  string
}

// Files returns all that a tree has.
func (c *Checkout) Files(t *Tree) []File { return c.Walk(t, c.Top) }

// Walk returns all that a tree has below a directory, in path order. It follows no link. Callers share the result.
func (c *Checkout) Walk(t *Tree, dir string) []File {
	files, _ := c.walks.Get(walkKey{t, dir}, func() ([]File, error) { return c.walk(t, dir, nil), nil })
	return files
}

func (c *Checkout) walk(t *Tree, dir string, files []File) []File {
	children, err := t.list(dir)
	// git keeps no empty directory, so one that only a change has emptied is not there.
	if err != nil || len(children) == 0 && !c.changed.above[dir] && (t == c.New || t == c.Old) {
		files = append(files, File{dir, fs.ModeDir, err})
	}
	for _, child := range children {
		if path := filepath.Join(dir, child.name); child.mode.IsDir() {
			files = c.walk(t, path, files)
		} else {
			files = append(files, File{Path: path, Mode: child.mode})
		}
	}
	return files
}

// List returns what is in a directory, in order. It follows no link.
func (t *Tree) List(dir string) (files []File, _ error) {
	children, err := t.list(dir)
	for _, child := range children {
		files = append(files, File{Path: filepath.Join(dir, child.name), Mode: child.mode})
	}
	return files, err
}
