package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"kmt/internal/build"
	"kmt/internal/escape"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// plainPath matches a path that needs no quotes in YAML.
var plainPath = regexp.MustCompile(`^(\.\./|/)*[A-Za-z][\w./-]*$`)

// printComponentLine prints the line that names the Component, from the kustomization above it if there is one.
func printComponentLine(streams Streams, dir string) error {
	dir = filepath.Clean(dir)
	path, advice := dir, "Add this line to the base's kustomization, with the path as seen from there:"
	var others []string
	if parent := kustomizationAbove(dir); parent != nil {
		path, others = filepath.Base(dir), parent.Components
		if parent.OpenAPI["path"] != "" {
			streams.warn(fmt.Sprintf("%s: kustomize uses this schema and ignores the Component's; give the file to kmt schema merge, and remove the field",
				parent.Pos(manifest.Keys("openapi"))))
		}
		switch {
		case slices.ContainsFunc(others, func(other string) bool { return filepath.Clean(other) == path }):
			fmt.Fprintln(streams.Err, escape.Line(fmt.Sprintf("Wrote %s, which %s already names.", dir, parent.Path)))
			return nil
		case len(others) > 0:
			advice = fmt.Sprintf("Put this line in place of the components at %s:", parent.Pos(manifest.Keys("components")))
		default:
			advice = fmt.Sprintf("Add this line to %s:", parent.Path)
		}
	} else if filepath.IsAbs(dir) {
		path = build.Shorten(dir)
	}
	// It goes first, because the patches of a Component that comes before it have no schema.
	line := quotePath(filepath.ToSlash(path))
	for _, other := range others {
		line += ", " + quotePath(other)
	}
	fmt.Fprintln(streams.Err, escape.Line(fmt.Sprintf("Wrote %s. %s", dir, advice)))
	_, err := fmt.Fprintf(streams.Out, "components: [%s]\n", escape.Line(line))
	return err
}

// kustomizationAbove returns the kustomization of the folder that holds dir, or nil if none can be read.
func kustomizationAbove(dir string) *kustfile.File {
	path, found := kustfile.Find(filepath.Dir(dir))
	if !found || dir == "." || filepath.Base(dir) == ".." {
		return nil
	}
	data, err := manifest.ReadRegular(path)
	if err != nil {
		return nil
	}
	file, _ := kustfile.Parse(path, data) // a build will report it
	return file
}

func quotePath(path string) string {
	if plainPath.MatchString(path) {
		return path
	}
	return strconv.Quote(path)
}
