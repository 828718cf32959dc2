package manifest

import (
	"os"
	"path/filepath"
	"slices"
)

// HasExtension reports whether kubectl, reading a folder, would take this file.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}

// Files returns path itself or, for a folder, its manifest files in path order.
func Files(path string, recursive bool) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, FileError(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, FileError(path, err)
	}
	var files []string
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		switch {
		case !entry.IsDir() && HasExtension(child):
			files = append(files, child)
		case entry.IsDir() && recursive:
			below, err := Files(child, true)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		}
	}
	return files, nil
}
