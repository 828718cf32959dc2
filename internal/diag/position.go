package diag

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Position is a place in a file. Line counts from 1, and is 0 where only the file is known.
// File is the name that the user sees. Do not open it: it may be relative, or stand for a clone or for stdin.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Abs returns the absolute path of a file that is named from the working directory.
func (p Position) Abs() string {
	if filepath.IsAbs(p.File) {
		return p.File
	}
	return filepath.Join(WorkingDir(), p.File)
}

// WorkingDir returns the working directory with its links resolved, as the paths that kustomize reads are.
func WorkingDir() string {
	dir, _ := os.Getwd() // without it, no path is shortened
	dir, _ = filepath.EvalSymlinks(dir)
	return dir
}

// Shorten returns an absolute path as messages show it: relative to dir, unless that is longer.
func Shorten(dir, path string) string {
	relative, err := filepath.Rel(dir, path)
	if err != nil || strings.HasPrefix(relative, "..") && len(relative) > len(path) {
		return path
	}
	return relative
}

// Count returns a number and its noun, as in "1 app" and "2 apps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some joins the first few of many names, and counts the rest.
func Some(names []string, few int) string {
	if len(names) <= few+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
