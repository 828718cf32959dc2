package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/memo"
)

// HasExtension reports whether kubectl, reading a directory, would take this file.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}

// MayBeManifest is HasExtension without regard to case.
func MayBeManifest(name string) bool { return HasExtension(strings.ToLower(name)) }

// scalarAhead matches a value that is no mapping, as that of a property in a JSON schema is.
const scalarAhead = `(?: *(?:[^\s{]|\{[{%])|\s+[\w./"'-]+\s*$)`

var (
	apiVersionKey = memo.Regexp(`(?m)(?:^|[\r{,])[\s-]*["']?(?i:apiVersion)["']? *:` + scalarAhead)
	kindKey       = memo.Regexp(`(?m)(?:^|[\r{,])[\s-]*["']?kind["']? *:` + scalarAhead)
)

// LooksLikeManifest reports whether a file has the keys of a Kubernetes object. It need not parse.
func LooksLikeManifest(data []byte) bool {
	text, _ := Text("", data) // what is not text is no manifest
	return strings.Contains(text, "kind") && kindKey().MatchString(text) && apiVersionKey().MatchString(text)
}

// Files returns path itself or, for a directory, its manifest files in path order. It also returns the entries that it
// passes over, as kubectl does, and any pipe or device: nobody has named that, and reading it could wait for ever.
func Files(path string, recursive bool) (files, others []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, diag.FileError(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, nil, diag.FileError(path, err)
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		switch {
		case entry.IsDir() && recursive:
			moreFiles, moreOthers, err := Files(child, true)
			if err != nil {
				return nil, nil, err
			}
			files, others = append(files, moreFiles...), append(others, moreOthers...)
		case HasExtension(child) && isFile(child, entry):
			files = append(files, child)
		default:
			others = append(others, child)
		}
	}
	return files, others, nil
}

// isFile follows a link. One that dangles counts, so that reading it gives the error.
func isFile(path string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.Type().IsRegular()
	}
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular()
}
