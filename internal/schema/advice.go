package schema

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// NoKeyAdvice is for a list that cannot be merged.
const NoKeyAdvice = "write all of the list in the patch, or use a JSON patch"

// ListRules returns, on one line, the KindRules that merge some lists by their keys.
func ListRules(gvk GVK, keys map[string][]string) string {
	var entries []string
	for _, at := range slices.Sorted(maps.Keys(keys)) {
		entries = append(entries, fmt.Sprintf("%s: {keys: [%s]}", quotePath(at), strings.Join(keys[at], ", ")))
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, versions: [%s], lists: {%s}}",
		kinds.RulesVersion, kinds.RulesKind, gvk.GroupKind(), gvk.Version, strings.Join(entries, ", "))
}

// plainPath matches a path that needs no quotes in YAML.
var plainPath = regexp.MustCompile(`^(\.\./|/)*[A-Za-z][\w./-]*$`)

// ComponentAdvice returns the line of YAML that names a Component, and where to put it.
// It looks at the kustomization above dir, if there is one. The line is empty if that already has it.
func ComponentAdvice(dir string, log *diag.Log) (line, advice string) {
	dir = filepath.Clean(dir)
	path, advice := dir, "Add this line to the base's kustomization, with the path as seen from there:"
	var others []string
	if parent := kustomizationAbove(dir); parent != nil {
		path, others = filepath.Base(dir), parent.Components
		if parent.OpenAPI["path"] != "" {
			log.Add(parent.Pos(manifest.Keys("openapi")).Warningf(diag.Schema, "kustomize uses this schema and "+
				"ignores the Component's; give the file to kmt schema merge, and remove the field"))
		}
		switch {
		case slices.ContainsFunc(others, func(other string) bool { return filepath.Clean(other) == path }):
			return "", fmt.Sprintf("Wrote %s, which %s already names.", dir, parent.Name)
		case len(others) > 0:
			advice = fmt.Sprintf("Put this line in place of the components at %s:", parent.Pos(manifest.Keys("components")))
		default:
			advice = fmt.Sprintf("Add this line to %s:", parent.Name)
		}
	} else if filepath.IsAbs(dir) {
		path = diag.Shorten(diag.WorkingDir(), dir)
	}
	// It goes first, because the patches of a Component that comes before it have no schema.
	line = quotePath(filepath.ToSlash(path))
	for _, other := range others {
		line += ", " + quotePath(other)
	}
	return "components: [" + line + "]", fmt.Sprintf("Wrote %s. %s", dir, advice)
}

// kustomizationAbove returns the kustomization of the directory that holds dir, or nil if none can be read.
func kustomizationAbove(dir string) *kustfile.File {
	if dir == "." || filepath.Base(dir) == ".." {
		return nil
	}
	return kustfile.Read(filepath.Dir(dir))
}

func quotePath(path string) string {
	if plainPath.MatchString(path) {
		return path
	}
	return strconv.Quote(path)
}

// Caveats returns what to beware of in the set's Component, or else in its swagger document.
func (s *Set) Caveats(component bool) (caveats []diag.Diagnostic) {
	warn := func(format string, args ...any) {
		caveats = append(caveats, diag.Position{}.Warningf(diag.Schema, format, args...))
	}
	switch labelled := s.Labelled(); {
	case !component && len(s.config) > 0:
		warn("a swagger document cannot hold a transformer configuration; use --component to keep it")
	case component && len(labelled) > 0:
		warn("commonLabels and includeSelectors now reach the selector of %s. A live workload's selector is immutable: if "+
			"one is deployed, run kmt diff before you apply, or use --no-selectors", strings.Join(labelled, ", "))
	}
	if s.MergeLists && slices.ContainsFunc(s.kinds(), func(k Kind) bool { return len(k.byIdentity) > 0 }) {
		warn("stock kustomize puts a patch's items first in a list that it merges, and keeps one of two items that share a " +
			"key; run kmt check to find where that matters")
	}
	return caveats
}

// Undone returns the fields of a kustomization that miss the set's kinds if they have only its swagger document.
func (s *Set) Undone() (fields []string) {
	config := s.Config()
	for _, what := range []struct{ section, words string }{
		{commonLabels, "labels"}, {commonAnnotations, "annotations"}, {replicas, "replicas"}, {images, "images"},
		{nameReference, "new or hashed names"},
	} {
		if slices.ContainsFunc(config, func(r rule) bool { return r.section == what.section }) {
			fields = append(fields, what.words)
		}
	}
	return fields
}
