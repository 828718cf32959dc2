package input

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/repo"
	"kmt/internal/target"
)

// noteSkipped records those of the entries passed over in a directory that the user may have meant to be read.
func (l *Loader) noteSkipped(ctx context.Context, dir string, paths []string) {
	overlays := sync.OnceValue(func() *target.Selection { return l.overlaysBelow(ctx, dir) })
	for _, path := range paths {
		if reason := l.whySkipped(path, overlays); reason != "" {
			l.Skipped = append(l.Skipped, diag.Skipped{Path: filepath.ToSlash(path), Reason: reason})
		}
	}
}

func (l *Loader) whySkipped(path string, overlays func() *target.Selection) string {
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
		return cmp.Or(whyNotBuilt(overlays(), path), "it holds manifests; -R reads subdirectories")
	}
	return ""
}
