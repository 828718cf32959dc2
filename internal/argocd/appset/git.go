package appset

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kmt/internal/argocd/api"
	"kmt/internal/argocd/template"
	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Repository is one revision of a git repository. Its paths are relative, have forward slashes, and are in order.
type Repository struct {
	Files, Dirs []string
	// Read returns a file as text. Its position has the name by which reports know it.
	Read func(name string) (manifest.Chunk, error)
}

func (r *run) git(g *api.Git, at manifest.Path) (rows []row) {
	if len(g.Directories)+len(g.Files) == 0 || g.RepoURL == "" {
		r.fail(at, errors.New("this needs a repoURL, and directories or files"))
		return nil
	}
	repository, why := r.Repository(g.RepoURL, g.Revision)
	isUnknown := func(p api.Pattern) bool { return r.UsesStandIn && IsPlaceholder(p.Path) }
	if slices.ContainsFunc(g.Directories, isUnknown) || slices.ContainsFunc(g.Files, isUnknown) {
		repository, why = nil, needsClusters
	}
	switch {
	case repository == nil:
		r.omit(why)
	case len(g.Directories) > 0:
		for _, dir := range choose(repository.Dirs, g.Directories, matchesDir) {
			rows = append(rows, r.pathRow(nil, g.PathParamPrefix, dir, ""))
		}
	default:
		matches := matchesPathspec
		if r.NewGlobbing {
			matches = func(pattern, name string) bool { return doublestar.MatchUnvalidated(fromTop(pattern), name) }
		}
		for _, name := range choose(repository.Files, g.Files, matches) {
			for _, params := range r.read(repository, name, at) {
				rows = append(rows, r.pathRow(params, g.PathParamPrefix, path.Dir(name), path.Base(name)))
			}
		}
	}
	return r.withValues(rows, g.Values, at)
}

// choose keeps the names that a pattern takes and none excludes, in whichever order they are written.
func choose(names []string, patterns []api.Pattern, matches func(pattern, name string) bool) (chosen []string) {
	for _, name := range names {
		has := func(exclude bool) bool {
			return slices.ContainsFunc(patterns, func(p api.Pattern) bool {
				return p.Exclude == exclude && matches(p.Path, name)
			})
		}
		if has(false) && !has(true) {
			chosen = append(chosen, name)
		}
	}
	return chosen
}

func matchesDir(pattern, name string) bool {
	matches, _ := path.Match(pattern, name) // Argo CD passes over a bad pattern, and over hidden directories
	return matches && !strings.Contains("/"+name, "/.")
}

func fromTop(pattern string) string { return strings.TrimPrefix(path.Clean(pattern), "/") }

// matchesPathspec is what git ls-files does: a wildcard takes slashes too, and a directory stands for all its files.
func matchesPathspec(pattern, name string) bool {
	pattern = fromTop(pattern)
	literal := strings.IndexAny(pattern, `*?[\`)
	switch {
	case pattern == "." || name == pattern || strings.HasPrefix(name, pattern) && name[len(pattern)] == '/':
		return true
	case literal < 0 || !strings.HasPrefix(name, pattern[:literal]):
		return false
	}
	matches, _ := path.Match(strings.ReplaceAll(strings.ReplaceAll(pattern, "/", "\x00"), "[!", "[^"),
		strings.ReplaceAll(name, "/", "\x00"))
	return matches
}

// read returns the mapping in a file, or each of a list of them.
func (r *run) read(repository *Repository, name string, at manifest.Path) (all []template.Params) {
	file, err := repository.Read(name)
	var one template.Params
	switch {
	case err != nil:
	case template.Unmarshal(file.Text, &one) == nil:
		return []template.Params{one}
	case template.Unmarshal(file.Text, &all) == nil:
		return all
	default: // that parser's words could quote a Secret
		_, err = file.Decode()
		err = cmp.Or(err, diag.Position{File: file.Pos.File, Line: 1}.Errorf(
			"a git generator reads this, so it must be a mapping or a list of them"))
	}
	r.report(Fault{Path: at, Err: err, Stops: true})
	return nil
}

// pathRow takes the content and the name of a file, or neither for a directory.
func (r *run) pathRow(content template.Params, prefix, dir, file string) row {
	about := template.Params{"basename": path.Base(dir), "basenameNormalized": template.Normalize(path.Base(dir))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, template.Normalize(file)
	}
	params, segments := template.Params{}, strings.Split(dir, "/")
	if r.spec.GoTemplate {
		if content != nil {
			params = content
		}
		about["path"], about["segments"] = dir, segments
		if prefix == "" {
			params["path"] = about
		} else {
			params[prefix] = template.Params{"path": about}
		}
		return row{params: params}
	}
	for key, value := range flatten(content) {
		params[key] = value
	}
	key := strings.TrimPrefix(prefix+".path", ".")
	params[key] = dir
	for name, value := range about {
		params[key+"."+name] = value
	}
	for i, segment := range segments {
		params[key+"["+strconv.Itoa(i)+"]"] = segment
	}
	return row{params: params}
}
