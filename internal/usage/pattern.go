package usage

import (
	"path"
	"regexp"
	"strings"

	"kmt/internal/argocd/appset"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A pattern is the end of a path, with forward slashes. A * in it stands for any text, slashes included.
// It has no start, since kmt may not know where the source of an app begins.
type pattern string

const anyPath pattern = "*"

var (
	// unknownText matches a placeholder, a token, a variable, the tags of a template, a wildcard or a verb of printf.
	unknownText = memo.Regexp(appset.Placeholder + `|` + mask.Token + `|\$\{[^}]*\}|\{\{.*\}\}|<<.*>>|\*+|%[sv]`)
	pathField   = memo.Regexp(`(?:^|[\s{,"'])path["']?:[ \t]*["']?([^\s"',}]+)`)
	// pathStart matches what leads to the directory from which a path goes down, such as ../ or Argo CD's $values/.
	pathStart = memo.Regexp(`^(?:\$\w+/|\.*/)+`)
	// appMark matches what only the definition of an app has, or the values from which a chart makes one.
	appMark = memo.Regexp(`repoURL|kustomize\.toolkit\.fluxcd\.io/v|kind: *(?:GitRepository|Bucket)`)
)

// patternsIn returns the values of the fields named path in a text, and its other words that look like paths.
// The text need not parse: it may be a template.
func patternsIn(text string) (patterns []pattern) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		line = unknownText().ReplaceAllString(line, "*")
		for _, field := range pathField().FindAllStringSubmatch(line, -1) {
			if p := newPattern(field[1]); p != "" {
				patterns = append(patterns, p)
			}
		}
		for word := range strings.FieldsFuncSeq(line, isSeparator) {
			looksLikePath := strings.Contains(word, "/") || manifest.HasExtension(word)
			if p := newPattern(word); looksLikePath && p != "" && p != anyPath {
				patterns = append(patterns, p)
			}
		}
	}
	return patterns
}

func isSeparator(r rune) bool { return strings.ContainsRune(" \t\r\n\"',[]{}=", r) }

// newPattern returns "" for a URL, and for a path that has no name in it.
func newPattern(word string) pattern {
	name := path.Clean(pathStart().ReplaceAllString(word, ""))
	switch {
	case strings.Contains(word, "://") || strings.Trim(name, ".") == "":
		return ""
	case strings.Trim(name, "*/") == "":
		return anyPath
	}
	return pattern(name)
}

// patternsOfApps is patternsIn for those documents of a text that may define an app.
func patternsOfApps(text string) (patterns []pattern) {
	if !appMark().MatchString(text) {
		return nil
	}
	for _, chunk := range manifest.Split("", text) {
		if appMark().MatchString(chunk.Text) && !strings.Contains(chunk.Text, "openAPIV3Schema") {
			patterns = append(patterns, patternsIn(chunk.Text)...)
		}
	}
	return patterns
}

func (p pattern) isExact() bool { return !strings.Contains(string(p), "*") }

// matcher takes paths with forward slashes that start with one.
func (p pattern) matcher() func(path string) bool {
	if p.isExact() {
		return func(path string) bool { return strings.HasSuffix(path, "/"+string(p)) }
	}
	// What is not known may be empty, and so take a slash with it.
	text := strings.ReplaceAll("/"+strings.ReplaceAll(regexp.QuoteMeta(string(p)), `\*`, ".*"), "/.*/", "/(?:.*/)?")
	compiled, err := regexp.Compile(text + "$")
	return func(path string) bool { return err != nil || compiled.MatchString(path) }
}
