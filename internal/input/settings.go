package input

import (
	"path/filepath"
	"strings"

	"kmt/internal/config"
	"kmt/internal/manifest"
)

// manifestFiles is manifest.Files, but passes over the settings in a directory. A file that is named is always read.
func manifestFiles(path string, recursive bool) (files, others []string, err error) {
	all, others, err := manifest.Files(path, recursive)
	for _, file := range all {
		if file != path && isSettings(file) {
			others = append(others, file)
		} else {
			files = append(files, file)
		}
	}
	return files, others, err
}

// isSettings reports whether a file has the name of Argo CD's settings or kmt's, which lie beside manifests.
func isSettings(path string) bool {
	name := filepath.Base(path)
	return name == config.FileName || name == ".argocd-source.yaml" ||
		strings.HasPrefix(name, ".argocd-source-") && strings.HasSuffix(name, ".yaml")
}
