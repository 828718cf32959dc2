package argocd

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/repo"
	"kmt/internal/source"
)

// A part is one source of an Application, or a holder.
type part struct {
	node *node
	at   manifest.Path
	// Source has its overrides merged in, and its variables expanded.
	api.Source
	overrides []*object
	revision  *revision
	dir       string // absolute; "" unless it is on this disk
	// looked are the paths that it depends on, apart from what a kustomization reads.
	looked []string

	// It is a kustomization, which has needs, a chart, or plain files.
	isKustomize bool
	needs       repo.Needs
	components  []component
	files       []string
	chart       *chart

	// omitted says why kmt does not render it, or all of it. leads are what it may then read.
	omitted string
	leads   []lead
}

func (p *part) isRendered() bool { return p.omitted == "" || p.files != nil }

// findParts works out all that can be known of an Application without building it.
func (n *node) findParts() {
	add := func(s api.Source, at manifest.Path) {
		n.parts = append(n.parts, &part{node: n, at: at, Source: s})
	}
	switch spec := n.spec; {
	case spec.SourceHydrator != nil: // the branch that is synced is what this renders to
		add(spec.SourceHydrator.DrySource, inSpec("sourceHydrator", "drySource"))
	case len(spec.Sources) > 0:
		for i, s := range spec.Sources {
			add(s, inSpec("sources").Item(i, nil))
		}
	case spec.Source != nil:
		add(*spec.Source, inSpec("source"))
	default:
		n.fail(n.def, inSpec(), invalid, "needs a source, or sources")
	}
	for _, p := range n.parts {
		if p.Chart == "" {
			p.revision = n.revisionOf(p.RepoURL, p.TargetRevision, p.TagPrefix, n.Placeholder != "")
			n.follow(p.revision)
		}
	}
	refs := n.parts
	n.parts = slices.DeleteFunc(slices.Clone(refs), func(p *part) bool {
		return len(n.spec.Sources) > 0 && p.Ref != "" && p.Path == "" && p.Chart == ""
	})
	var sources []api.Source
	for _, p := range n.parts {
		p.prepare(refs)
		sources = append(sources, p.Source)
		if n.Path == "" || n.Dir == "" && p.dir != "" {
			n.Dir, n.Path, n.Source = p.dir, mask.Tokens(cmp.Or(p.Chart, p.Path)), mask.Message(p.RepoURL)
		}
	}
	if source.IsInCheckout(n.Dir) {
		n.Dir = ""
	} else if n.Dir != "" {
		n.Path = n.checkout.Show(n.Dir)
	}
	for _, ref := range refs {
		sources = append(sources, api.Source{RepoURL: ref.RepoURL, TargetRevision: ref.TargetRevision, Ref: ref.Ref})
	}
	n.Spec = app.Fingerprint(sources, n.Destination, n.spec.Destination.Namespace, n.settings.buildOptions)
	n.notePins()
	n.noteOmissions(sources[len(n.parts):])
}

// notePins sets Pin if no source follows the work tree. Otherwise those that do not are no reason to render it again.
func (n *node) notePins() {
	follows := slices.ContainsFunc(n.parts, func(p *part) bool {
		return p.revision == nil || p.revision.pin == "" || p.leads != nil
	})
	for _, p := range n.parts {
		if !follows {
			n.Pin = cmp.Or(n.Pin, p.revision.pin)
		}
		if !follows || p.revision == nil || p.revision.pin == "" {
			n.Reads = append(n.Reads, p.reads()...)
		}
	}
}

// reads returns the files that it answers for. A kustomization that is not built is left to the review of overlays.
func (p *part) reads() []string {
	if p.isKustomize && p.omitted != "" {
		return p.looked
	}
	return slices.Concat(p.looked, p.needs.Paths)
}

func (p *part) prepare(refs []*part) {
	n := p.node
	if p.Chart != "" {
		p.prepareChart(refs)
		return
	}
	if !p.findDir() || !p.mergeOverrides() {
		return
	}
	var types []string
	for name, isSet := range map[string]bool{
		"kustomize": p.Kustomize != nil, "helm": p.Helm != nil, "directory": p.Directory != nil, "plugin": p.Plugin != nil,
	} {
		if isSet {
			types = append(types, name)
		}
	}
	slices.Sort(types)
	tree := p.revision.tree
	switch chart, _ := tree.Follow(filepath.Join(p.dir, "Chart.yaml")); {
	case len(types) > 1:
		p.fail(manifest.Keys(types[1]), "a source can have only one of %s", strings.Join(types, " and "))
	case p.Plugin != nil:
		p.omit("kmt does not run its plugin"+strings.TrimRight(", "+mask.Tokens(p.Plugin.Name), ", "), p.below(p.dir)...)
	case p.Kustomize == nil && p.Helm == nil && slices.Contains(p.looked, filepath.Join(p.revision.root, p.Path)):
		n.report(n.def, p.at.Key("path"), app.MissingPath,
			"%s is a symbolic link, in which Argo CD finds nothing; name the directory that it leads to", p.Path)
	case p.Kustomize != nil || types == nil && kustomizationIn(tree, p.dir) != "":
		p.prepareKustomization()
	case p.Helm != nil || types == nil && chart.Mode.IsRegular():
		p.prepareChart(refs)
	default:
		p.listFiles()
	}
	// Only the work tree and the base revision are searched.
	n.mayLead = n.mayLead || p.omitted == "" && (p.revision.pin != "" || !p.revision.isOwn) ||
		slices.ContainsFunc(p.reads(), n.isLead)
}

// findDir reports whether the source's directory is at hand.
func (p *part) findDir() bool {
	n, r, name := p.node, p.revision, path.Clean(filepath.ToSlash(p.Path))
	missing := func(format string, args ...any) {
		n.fail(n.def, p.at.Key("path"), app.MissingPath, "%s "+format, append([]any{p.Path}, args...)...)
	}
	switch {
	case p.RepoURL == "":
		n.fail(n.def, p.at, invalid, "needs a repoURL")
		return false
	case p.Path == "" && len(n.spec.Sources) == 0:
		n.fail(n.def, p.at, invalid, "needs a path or a chart")
		return false
	case r.tree == nil:
		p.omit(r.unavailable)
		if p.Plugin == nil && (p.Helm == nil || n.Helm != nil) {
			n.await(r)
		}
		if r.isOwn && filepath.IsLocal(name) {
			p.dir = filepath.Join(r.root, name)
		}
		return false
	case n.isUnknown(p.Path) || mask.HasToken(p.RepoURL+p.TargetRevision):
		p.omit("its path depends on a value that only a real cluster has", p.node.matching(r, p.Path)...)
		return false
	case !filepath.IsLocal(name) && name != ".":
		missing("must be a relative path in the repository")
		return false
	}
	x, abs := n.index(r.tree, r.root), filepath.Join(r.root, name)
	target, links := r.tree.Follow(abs)
	p.dir, p.looked = abs, links
	switch {
	case !repo.Within(r.root, target.Path):
		missing("is a link that leaves the repository")
	case x.isDir[repo.Relative(r.root, target.Path)] && target.Err == nil:
		p.dir = target.Path
		return true
	case x.gapAt(name) != "":
		p.omit(x.gapAt(name))
	case r.isGuess:
		p.dir = ""
		p.omit("its repository is one that only a real cluster knows")
	case r.branch != "":
		p.omit("its source follows the branch " + r.branch + ", and the work tree lacks its path")
	case x.has(name):
		missing("is a file, not a directory")
	case r.pin != "":
		missing("does not exist at %s%s", r.pin, x.hint(name))
	default:
		p.looked = append(p.looked, abs)
		missing("does not exist%s", x.hint(name))
	}
	return false
}

func (p *part) prepareKustomization() {
	n, tree := p.node, p.revision.tree
	p.isKustomize = true
	p.expandVariables()
	dirs := append([]string{p.dir}, p.findComponents()...)
	for i := 0; p.Kustomize != nil && i < len(p.Kustomize.Patches); i++ {
		if name := p.Kustomize.Patches[i].Path; name != "" {
			dirs = append(dirs, filepath.Join(p.dir, name))
		}
	}
	p.needs = n.checkout.NeedsOf(tree, dirs...)
	reason := n.missingFlag(p.needs)
	if k := p.Kustomize; k != nil && k.Version != "" && k.Version != kustomize.Version() {
		reason = "it asks for kustomize " + mask.Tokens(k.Version) + ", and kmt has " + kustomize.Version()
	}
	if reason := cmp.Or(p.omitted, reason); reason != "" {
		p.omit(reason, pathLeads(p.needs.Paths...)...)
	} else if kustomizationIn(tree, p.dir) == "" {
		p.fail(manifest.Keys("kustomize"), "%s has no kustomization", p.Path)
	}
}

// missingFlag returns why a build cannot be done without a flag, or "". No setting in the repository takes its place.
func (d *discovery) missingFlag(needs repo.Needs) string {
	switch {
	case needs.Plugins && !d.Flags.Plugins:
		return "its kustomization runs a plugin, which needs --enable-alpha-plugins"
	case needs.Helm && !d.Flags.RunsHelm():
		return "its kustomization has a chart, which needs --enable-helm"
	}
	return ""
}

// isCostly reports whether building an app takes a host or a program.
func (n *node) isCostly() bool {
	return slices.ContainsFunc(n.parts, func(p *part) bool {
		return p.needs.URLs != nil || p.needs.Helm || p.needs.Plugins
	})
}
