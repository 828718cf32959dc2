package diagnose

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/mask"
	"kmt/internal/suggest"
)

// badPath explains an entry that leads nowhere, or where it may not.
func (f *failure) badPath() error {
	k := f.current()
	if f.says(`Found multiple kustomization files`) != nil && len(f.dirs) > 0 {
		return diag.Position{File: f.Names.Name(f.dirs[len(f.dirs)-1])}.Errorf(
			"this directory has more than one kustomization file; keep one")
	}
	if m := f.says(`unable to find one of .* in directory '(.*)'`); m != nil {
		if link, found := kustfile.Find(m[1]); found {
			return diag.Position{File: f.Names.Name(link)}.Errorf("kustomize cannot read this file; " +
				"if it is a link to another directory, pass --load-restrictor LoadRestrictionsNone")
		}
	}
	if k == nil {
		if f.says(`unable to find one of`) != nil {
			return diag.Position{File: f.Dir}.Errorf("there is no kustomization.yaml in this directory")
		}
		if _, err := os.Stat(f.Dir); err != nil && !kustfile.IsRemote(f.Dir) {
			return diag.FileError(f.Dir, err)
		}
		return nil
	}
	for _, ref := range k.Refs() {
		if problem, args := f.pathProblem(k, ref); problem != "" {
			return f.errorf(ref.Pos(), "%s: "+problem, append([]any{ownWords(ref.Field[0].Key)}, args...)...)
		}
	}
	return nil
}

// pathProblem returns what is wrong with an entry, as a format and its arguments.
func (f *failure) pathProblem(k *kustfile.File, ref kustfile.Entry) (string, []any) {
	name, target := k.Resolve(ref.Target), []any{ref.Target}
	names := func(pattern string) bool {
		m := f.says(pattern)
		return m != nil && filepath.Clean(m[1]) == name
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(ref.Target), "\n")
	_, err := os.Stat(name)
	missing := (err != nil || f.says(`is ambiguous`) != nil) && strings.Contains(f.message, filepath.Base(firstLine)) &&
		f.says(`(?i)no such file|cannot find the|not a directory|name too long|syntax is incorrect|is ambiguous`) != nil
	remote, _ := kustfile.ParseRemote(ref.Target)
	url := mask.URLs(remote.Repo) + "//" + remote.Path // as the errors of a build give it
	switch {
	case ref.IsRemote() && f.says(`cycle detected: URI '`+regexp.QuoteMeta(url)+`'`) != nil:
		return cycle, target
	case ref.IsRemote() && f.says(`evalsymlink failure on '[^']*/`+regexp.QuoteMeta(remote.Path)+`'`) != nil:
		return "%s is not in that repository", []any{remote.Path}
	case ref.IsRemote() && err != nil:
	case missing && !isPlausible(k, ref) && ref.Role.IsData():
		return "there is no such file; if this is a value, put it under literals", nil
	case missing && !isPlausible(k, ref):
		return "kustomize reads this as a file name; write a patch under patch: |, and an object in a file of its own", nil
	case missing && strings.Contains(ref.Target, " - ") && strings.Contains(f.message, ref.Target):
		return `two entries were read as one, "%s"; indent them equally`, target
	case missing && err == nil:
	case missing && strings.ContainsAny(ref.Target, "*?"):
		return "%s does not exist; kustomize does not expand patterns, so list each file", target
	case missing:
		var neighbours []string
		entries, _ := os.ReadDir(filepath.Dir(name)) // without them there is only no hint
		for _, entry := range entries {
			neighbours = append(neighbours, entry.Name())
		}
		return "%s does not exist%s", append(target, ownWords(suggest.Hint(filepath.Base(name), neighbours)))
	case names(`unable to find one of .* in directory '(.*)'`):
		return "%s has no kustomization.yaml; add one, or list its files", target
	case names(`cycle detected: candidate root '(.*?)'`):
		return cycle, target
	case names(`security; file '(.*?)' is not in or below`) &&
		f.says(`must build at directory|^[^:]*security|patch|sources?|loading`) != nil:
		return "%s is outside this kustomization's directory; move it in, include its directory, " +
			"or pass --load-restrictor LoadRestrictionsNone", target
	case names(`expected kind 'Component' for path '(.*?)'`):
		return "%s is not a Component; list it under resources", target
	case names(`expected kind != 'Component' for path '(.*?)'`):
		return "%s is a Component; list it under components", target
	}
	return "", nil
}

const cycle = "%s leads back to a kustomization that includes this one: the includes form a cycle"
