package argocd

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/repo"
)

// findChartLeads finds the files of a Helm source without rendering it. It takes all the sources, of which some may
// hold its values.
func (p *part) findChartLeads(refs []*part) {
	if p.dir != "" && p.revision.pin == "" {
		p.followChart(p.dir, map[string]bool{})
	}
	for _, name := range p.valuesNames() {
		first, rest, _ := strings.Cut(name, "/")
		switch ref := refOf(refs, name); {
		case ref != nil:
			p.leads = append(p.leads, p.node.matching(ref.revision, p.expand(rest))...)
		case p.dir != "" && first == "":
			p.leads = append(p.leads, p.node.matching(p.revision, p.expand(rest))...)
		case p.dir != "":
			name = path.Join(repo.Relative(p.revision.root, p.dir), p.expand(name))
			p.leads = append(p.leads, p.node.matching(p.revision, name)...)
		}
	}
	p.answerFor(p.leads)
}

func (p *part) followChart(dir string, seen map[string]bool) {
	if seen[dir] || !repo.Within(p.revision.root, dir) {
		return
	}
	seen[dir], p.leads = true, append(p.leads, p.below(dir)...)
	if target, _ := p.revision.tree.Follow(filepath.Join(dir, "Chart.yaml")); p.revision.confine(target, "") == nil {
		for _, name := range kustfile.LocalDependencies(p.node.read(p.revision.tree, target.Path, false).text) {
			p.followChart(filepath.Join(dir, name), seen)
		}
	}
}

var jsonnetImport = memo.Regexp(`\bimport(?:str|bin)?\s*@?["']([^"']+)["']`)

// omitJsonnet follows the imports of a file, which are found beside it or in a library.
func (p *part) omitJsonnet(file string, libs []string) {
	r, paths := p.revision, []string{file}
	for i := 0; i < len(paths); i++ {
		target, links := r.tree.Follow(paths[i])
		found := append(slices.Clip(links), target.Path)
		if r.confine(target, "") == nil {
			for _, m := range jsonnetImport().FindAllStringSubmatch(p.node.read(r.tree, target.Path, false).text.Text, -1) {
				found = append(found, filepath.Join(filepath.Dir(paths[i]), m[1]), filepath.Join(p.dir, m[1]))
				for _, lib := range libs {
					found = append(found, filepath.Join(r.root, lib, m[1]))
				}
			}
		}
		for _, path := range found {
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	p.omit("kmt does not evaluate jsonnet", pathLeads(paths...)...)
	p.answerFor(p.leads)
}

// noteOmissions takes where all its sources are, since a chart may have values in any.
func (n *node) noteOmissions(places []api.Source) {
	var reasons []string
	inputs, hasAny := []any{places, n.Destination, n.spec.Destination.Namespace}, false
	for _, p := range n.parts {
		hasAny = hasAny || p.isRendered()
		if p.omitted != "" {
			reasons, inputs = append(reasons, p.omitted), append(inputs, p.Source, n.changesTo(p.leads))
		}
	}
	if reasons != nil {
		n.omit(reasons, hasAny, app.Fingerprint(inputs...))
	}
}

// omit says why kmt lacks some or all of an app's objects. inputs differs wherever those may.
func (n *node) omit(reasons []string, hasAny bool, inputs string) {
	reason := strings.Join(slices.Compact(reasons), "; ")
	switch {
	case reason == "":
		return
	case hasAny:
		reason = "in part: " + reason
		n.Omitted = reason
	default:
		n.NotRendered = reason
	}
	n.Unseen[reason] = inputs
}

// leadsOfSet returns what the Applications that kmt cannot generate may read.
func (n *node) leadsOfSet(g *generation) (leads []lead) {
	if g.Omitted == nil {
		return nil
	}
	for _, use := range usesIn(n.def.Object) {
		r := n.workTree()
		if !strings.Contains(use.url, "{{") {
			r = n.revisionOf(use.url, "", "", false)
		}
		leads = append(leads, n.matching(r, use.path)...)
	}
	// Values files, components and all that templatePatch names may start from anywhere.
	manifest.Walk(n.def.Object.Object["spec"], nil, func(at manifest.Path, value any) bool {
		isOption := slices.ContainsFunc(at.Keys(), func(key string) bool {
			return key == "templatePatch" || key == "valueFiles" || key == "components"
		})
		for word := range strings.FieldsFuncSeq(actions().ReplaceAllString(manifest.Get[string](value), "*"), isNoPath) {
			if isOption && strings.ContainsAny(word, "/.") {
				leads = append(leads, n.matching(n.workTree(), "*"+start().ReplaceAllString(word, ""))...)
			}
		}
		return true
	})
	return leads
}

var (
	// actions matches all from the first action of a line to the last, since text between two may be left out.
	actions = memo.Regexp(`\{\{.*\}\}`)
	start   = memo.Regexp(`^(?:\$\w+|\.*)(?:/\.+)*/`)
)

func isNoPath(r rune) bool { return strings.ContainsRune(" \t\r\n\"',[]{}", r) }
