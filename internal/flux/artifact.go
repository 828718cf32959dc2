package flux

import (
	"bytes"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"kmt/internal/repo"
	"kmt/internal/suggest"
)

// An index is a tree of files. Its paths are relative, and have forward slashes.
type index struct {
	files map[string]file
	dirs  map[string][]string // the names in each directory, in order once sort has run
	// origins has the directory on disk that each of some directories is a copy of.
	origins map[string]string
	// gaps are directories whose content is unknown, each with the reason.
	gaps map[string]string
}

// A file is one on disk, or what a generator has merged from several.
type file struct {
	tree    *repo.Tree
	origins []string // absolute; the last one names it
	merged  []byte
	isLink  bool
}

func (f file) origin() string { return f.origins[len(f.origins)-1] }

func (f file) read() ([]byte, error) {
	if f.merged != nil {
		return f.merged, nil
	}
	return f.tree.ReadFound(f.origin(), true)
}

func newIndex() *index {
	return &index{map[string]file{}, map[string][]string{".": nil}, map[string]string{}, map[string]string{}}
}

// indexOf returns the files that a tree has below an absolute path.
func indexOf(checkout *repo.Checkout, tree *repo.Tree, root string) *index {
	x := newIndex()
	x.origins["."] = root
	for _, found := range checkout.Walk(tree, root) {
		name := repo.Relative(root, found.Path)
		switch {
		case found.Err != nil:
			x.addGap(name, checkout.Show(found.Path)+" cannot be read")
		case found.Mode.IsDir():
			x.addDir(name)
		case found.Mode.IsRegular() || found.Mode&fs.ModeSymlink != 0:
			x.add(name, file{tree: tree, origins: []string{found.Path}, isLink: !found.Mode.IsRegular()})
		}
	}
	return x
}

func (x *index) add(name string, f file) {
	if _, isKnown := x.files[name]; !isKnown {
		x.link(name)
	}
	x.files[name] = f
}

func (x *index) addDir(name string) {
	if _, isKnown := x.dirs[name]; !isKnown {
		x.dirs[name] = nil
		x.link(name)
	}
}

func (x *index) addGap(name, reason string) {
	x.addDir(name)
	x.gaps[name] = reason
}

func (x *index) link(name string) {
	dir := path.Dir(name)
	x.addDir(dir)
	x.dirs[dir] = append(x.dirs[dir], path.Base(name))
}

func (x *index) sort() {
	for _, names := range x.dirs {
		slices.Sort(names)
	}
}

// An artifact is the files that source-controller hands to a build.
type artifact struct {
	*index
	// root is the absolute path that builds see. Only that of a copy is not on disk.
	root string
	// id differs wherever the files do, unless a change to the work tree is the only cause.
	id      string
	ignored gitignore.Matcher
	// sparse, if set, are the only directories that are checked out.
	sparse []string
	// misread are the .sourceignore files, by absolute path, that are not plain UTF-8.
	misread []string
}

// newArtifact applies .sourceignore files, and then the patterns of the source itself.
func newArtifact(x *index, root, id, ignore string) (*artifact, error) {
	var patterns []gitignore.Pattern
	var texts, misread []string
	for _, name := range x.ignoreFiles(".") {
		data, err := x.files[name].read()
		if err != nil {
			return nil, err
		}
		domain := strings.Split(name, "/")
		patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(data), domain[:len(domain)-1])...)
		texts = append(texts, name, string(data))
		if bytes.HasPrefix(data, []byte("\ufeff")) || !utf8.Valid(data) {
			misread = append(misread, x.files[name].origin())
		}
	}
	patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(ignore), nil)...)
	a := &artifact{
		index: x, root: root, id: fingerprint(id, root, texts, ignore), ignored: defaultIgnores(), misread: misread,
	}
	if len(patterns) > 0 { // any pattern takes the place of the defaults, but for git's own files
		a.ignored = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	}
	return a, nil
}

// ignoreFiles returns the .sourceignore files at and below a directory, each before those that override it.
func (x *index) ignoreFiles(dir string) (names []string) {
	if f, found := x.files[path.Join(dir, sourceignore.IgnoreFile)]; found && !f.isLink {
		names = append(names, path.Join(dir, sourceignore.IgnoreFile))
	}
	for _, name := range x.dirs[dir] {
		if below := path.Join(dir, name); x.dirs[below] != nil {
			names = append(names, x.ignoreFiles(below)...)
		}
	}
	return names
}

func within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func (a *artifact) leavesOut(name string, isDir bool) bool {
	isCheckedOut := func(dir string) bool { return within(dir, name) || isDir && within(name, dir) }
	return name != "." && (a.ignored.Match(strings.Split(name, "/"), isDir) ||
		a.sparse != nil && !slices.ContainsFunc(a.sparse, isCheckedOut))
}

func (a *artifact) isFile(name string) bool {
	f, found := a.files[name]
	return found && !f.isLink && !a.leavesOut(name, false)
}

// isDir holds for an ignored directory too, if a later pattern has brought back something in it.
func (a *artifact) isDir(name string) bool {
	_, found := a.dirs[name]
	return found && (!a.leavesOut(name, true) || len(a.list(name)) > 0)
}

func (a *artifact) has(name string) bool { return a.isFile(name) || a.isDir(name) }

// list returns the paths of what is in a directory.
func (a *artifact) list(dir string) (names []string) {
	for _, name := range a.dirs[dir] {
		if name := path.Join(dir, name); a.has(name) {
			names = append(names, name)
		}
	}
	return names
}

const doesNotExist = "does not exist"

// whyAbsent returns what follows a path in a message, if the artifact lacks it.
func (a *artifact) whyAbsent(name string) string {
	for above := name; above != "."; above = path.Dir(above) {
		if a.files[above].isLink {
			return "is behind a symbolic link, and Flux leaves those out of a source"
		}
	}
	_, isFile := a.files[name]
	if _, isDir := a.dirs[name]; isFile || isDir {
		return "is left out of the source, by .sourceignore or by the source's own rules"
	}
	return doesNotExist
}

// hint suggests another name for the first part of a path that does not exist.
func (a *artifact) hint(name string) string {
	for !a.isDir(path.Dir(name)) {
		name = path.Dir(name)
	}
	return suggest.Hint(name, slices.DeleteFunc(a.list(path.Dir(name)), a.isFile))
}

// gapAt returns why nothing is known of a path, or "".
func (a *artifact) gapAt(name string) string {
	for ; len(a.gaps) > 0; name = path.Dir(name) {
		if reason := a.gaps[name]; reason != "" || name == "." {
			return reason
		}
	}
	return ""
}

func (a *artifact) abs(name string) string { return filepath.Join(a.root, filepath.FromSlash(name)) }

// origin returns the path on disk that a path of the artifact is a copy of, or would be.
func (a *artifact) origin(name string) string {
	if f, found := a.files[name]; found {
		return f.origin()
	}
	for dir := name; ; dir = path.Dir(dir) {
		if origin := a.origins[dir]; origin != "" {
			below, _ := filepath.Rel(dir, name) // both are relative
			return filepath.Join(origin, below)
		} else if dir == "." {
			return a.abs(name)
		}
	}
}

// homeOf returns the directory on disk that best stands for one of the artifact, or "".
func (a *artifact) homeOf(dir string) string {
	if origin := a.origin(dir); origin != a.abs(dir) || a.origins["."] == a.root {
		return origin
	} else if names := a.list(dir); len(names) == 1 && a.isDir(names[0]) { // a generator made it, to hold one copy
		return a.homeOf(names[0])
	}
	return ""
}

// glob is fs.Glob, in which ** is no more than *.
func (a *artifact) glob(pattern string) (names []string, err error) {
	names = []string{"."}
	for part := range strings.SplitSeq(pattern, "/") {
		if _, err := path.Match(part, ""); err != nil {
			return nil, err
		}
		var below []string
		for _, dir := range names {
			below = append(below, slices.DeleteFunc(a.list(dir), func(name string) bool {
				matches, _ := path.Match(part, path.Base(name))
				return !matches
			})...)
		}
		names = below
	}
	return names, nil
}
