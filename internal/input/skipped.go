package input

import (
	"os"
	"path/filepath"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/repo"
)

// noteSkipped records those of the entries passed over in a directory that the user may have meant to be read.
func (l *Loader) noteSkipped(paths []string) {
	for _, path := range paths {
		if reason := l.whySkipped(path); reason != "" {
			l.Skipped = append(l.Skipped, diag.Skipped{Path: filepath.ToSlash(path), Reason: reason})
		}
	}
}

func (l *Loader) whySkipped(path string) string {
	info, err := os.Stat(path)
	switch {
	case err != nil || filepath.Base(path) == ".git":
	case !info.IsDir() && !info.Mode().IsRegular():
		if manifest.MayBeManifest(path) {
			return "it is not a regular file"
		}
	case !repo.HoldsManifests(path):
	case !info.IsDir() && isSettings(path):
		return "it holds manifests, but has the name of a settings file"
	case !info.IsDir():
		return "only .yaml, .yml and .json in lower case are read"
	case l.Recursive:
		return "it holds manifests, but -R follows no link"
	default:
		return "it holds manifests; -R reads subdirectories"
	}
	return ""
}
