package build

import (
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/manifest"
)

// disk is the real file system, with kmt's limit on file size.
type disk struct{ filesys.FileSystem }

func (disk) ReadFile(path string) ([]byte, error) { return manifest.ReadFile(path) }

// Shorten returns an absolute path as messages show it: relative to the working folder, unless that is longer.
func Shorten(path string) string {
	dir, _ := os.Getwd() // without it, no path is relative
	return shortenFrom(dir, path)
}

func shortenFrom(dir, path string) string {
	relative, err := filepath.Rel(dir, path)
	if err != nil || strings.HasPrefix(relative, "..") && len(relative) > len(path) {
		return path
	}
	return relative
}
