package argocd

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/argocd/appset"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/repo"
)

// A lead is what an app may read, where kmt cannot render it to find out: an absolute path with all that is below it,
// or those that match a pattern.
type lead struct {
	path    string
	pattern *regexp.Regexp
}

func pathLeads(paths ...string) (leads []lead) {
	for _, path := range paths {
		leads = append(leads, lead{path: path})
	}
	return leads
}

func (l lead) covers(path string) bool {
	if l.pattern != nil {
		return l.pattern.MatchString(filepath.ToSlash(path))
	}
	return repo.Within(l.path, path) || repo.Within(path, l.path)
}

// omit records why kmt does not render a source. One that is pinned reads nothing of the work tree.
func (p *part) omit(reason string, leads ...lead) {
	p.omitted = reason
	if p.revision == nil || p.revision.pin == "" {
		p.leads = append(p.leads, leads...)
	}
}

// below returns a directory, and what its links and its kustomization lead to.
func (p *part) below(dir string) []lead {
	return pathLeads(p.node.checkout.NeedsBelow(p.revision.tree, dir).Paths...)
}

// uncertain matches a placeholder, a token, a variable, a tag of a template, or a wildcard.
var uncertain = memo.Regexp(appset.Placeholder + `|` + mask.Token + `|\$\{\w+\}|\{\{.*\}\}|\*+|\?|\[.*?\]`)

// matching returns what a path of a repository may stand for, and what the kustomizations there read. One of which
// nothing is known has no leads: a change that no app reads is named in any case.
func (s *side) matching(r *revision, name string) []lead {
	parts := uncertain().Split(path.Join(".", path.Clean("/"+name)), -1)
	if r == nil || r.tree == nil || r.pin != "" || len(s.checkout.Changed()) == 0 && len(parts) > 1 ||
		len(parts) > 1 && strings.Trim(strings.Join(parts, ""), "/.") == "" {
		return nil
	} else if len(parts) == 1 {
		return pathLeads(s.checkout.NeedsBelow(r.tree, filepath.Join(r.root, parts[0])).Paths...)
	}
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	// A part that is not known may be empty, and so take a slash with it.
	text := strings.ReplaceAll(strings.Join(parts, ".*"), "/.*/", "/(?:.*/)?")
	leads, _ := s.patterns.Get(fileKey{r.root + "/" + text, r.tree}, func() ([]lead, error) {
		pattern, err := regexp.Compile("^" + regexp.QuoteMeta(filepath.ToSlash(r.root)) + "/" + text + "(?:$|/)")
		if err != nil { // it is too long, or not UTF-8
			return pathLeads(r.root), nil
		}
		leads := []lead{{pattern: pattern}}
		for _, dir := range s.index(r.tree, r.root).Dirs {
			if abs := filepath.Join(r.root, dir); leads[0].covers(abs) && kustomizationIn(r.tree, abs) != "" {
				leads = append(leads, pathLeads(s.checkout.NeedsOf(r.tree, abs).Paths...)...)
			}
		}
		return leads, nil
	})
	return leads
}

// answerFor takes the files at some leads for its own, so that a change to one is not said to be read by nothing.
func (p *part) answerFor(leads []lead) {
	for _, l := range leads {
		if l.pattern == nil {
			p.looked = append(p.looked, l.path)
		}
	}
	p.looked = append(p.looked, p.node.changed(leads)...)
}

// changed returns the changes that some leads cover.
func (s *side) changed(leads []lead) []string {
	return slices.DeleteFunc(s.checkout.Changed(), func(path string) bool {
		return filepath.Ext(path) == ".md" || !slices.ContainsFunc(leads, func(l lead) bool { return l.covers(path) })
	})
}

// changesTo differs between the two sides wherever the change touches a lead.
func (s *side) changesTo(leads []lead) (fingerprint string) {
	for _, path := range s.changed(leads) {
		target, _ := s.tree.Follow(path)
		data, err := s.tree.Read(path)
		fingerprint = app.Fingerprint(fingerprint, target.Path, data, err == nil)
	}
	return fingerprint
}
