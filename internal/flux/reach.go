package flux

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
)

// A lead is a file or directory that an app may read. It serves where kmt cannot render the app to find out.
type lead struct {
	*artifact
	name string
}

// leadTo takes a path that may have a variable, a template or a wildcard in it, and keeps what is certain.
func leadTo(a *artifact, name string) lead {
	if i := strings.IndexAny(name, "$<{*?["); i >= 0 {
		name = path.Dir(name[:i] + "x")
	}
	return lead{a, inside(name)}
}

// leadsOf returns what any app's definition points to.
func (p *pass) leadsOf(def *object) (leads []lead) {
	switch kindOfApp(def) {
	case app.Kustomization:
		dir := p.vault.Reveal(def.text("path"))
		names := []string{dir}
		for _, component := range textsAt(def.spec(), "components") {
			names = append(names, path.Join(dir, p.vault.Reveal(component)))
		}
		return p.leadsIn(referenceAt(def.spec("sourceRef")).in(def.GetNamespace()), names)
	case app.HelmRelease:
		id, chart := p.chartOf(def)
		if id.Kind == "HelmRepository" {
			return nil
		}
		names := append(textsAt(chart, "valuesFiles"), manifest.Get[string](chart, "chart"))
		return p.leadsIn(id, names)
	case app.ResourceSet:
		// Its templates are only text, so each word in them and in its inputs that could be a path counts as one.
		words, hasSource := textsAt(def.spec(), "resources/spec/path"), false
		manifest.Walk(def.spec(), nil, func(at manifest.Path, value any) bool {
			text := manifest.Get[string](value)
			hasSource = hasSource || strings.Contains(text, "sourceRef") || len(at) > 0 && at[len(at)-1].Key == "sourceRef"
			isNoPath := func(word string) bool { return !strings.Contains(word, "/") }
			words = append(words, slices.DeleteFunc(strings.Fields(text), isNoPath)...)
			return true
		})
		for _, word := range words {
			if l := leadTo(p.whole(), strings.Trim(word, `"',`)); hasSource && l.name != "." {
				leads = append(leads, l)
			}
		}
	}
	return leads
}

func textsAt(value any, pattern string) (texts []string) {
	for _, text := range manifest.Find[string](value, nil, pattern) {
		texts = append(texts, text)
	}
	return texts
}

// leadsIn returns some paths of a source. One that is not at hand may have been made from this repository.
func (p *pass) leadsIn(id manifest.ID, names []string) []lead {
	s := p.source(id)
	if s.revision != "" && s.uses[0] == p.lookup(id) { // it has been fetched, and includes nothing
		return nil
	}
	leads, isForeign := slices.Clip(s.leads), id.Kind == gitRepository && p.lookup(id) != nil
	for _, name := range names {
		if s.artifact != nil {
			leads = append(leads, leadTo(s.artifact, name))
		} else if l := leadTo(p.whole(), name); !isForeign && l.name != "." {
			leads = append(leads, l)
		}
	}
	return leads
}

// follow returns the files at and below some leads, and those that they name in turn.
func (p *pass) follow(leads []lead) (files []file) {
	seen := map[lead]bool{}
	for leads = slices.Clone(leads); len(leads) > 0; leads = leads[1:] {
		l := leads[0]
		if seen[l] || !filepath.IsLocal(l.name) || path.Ext(l.name) == ".md" {
			continue
		}
		seen[l] = true
		names := l.list(l.name)
		if l.isFile(l.name) {
			files, names = append(files, l.files[l.name]), p.namedBy(l)
		}
		for _, name := range names {
			leads = append(leads, lead{l.artifact, name})
		}
	}
	return files
}

// namedBy returns the paths in a kustomization, in a chart's dependencies, or in a file of Flux Kustomizations.
func (p *pass) namedBy(l lead) (names []string) {
	f, dir := l.files[l.name], path.Dir(l.name)
	if i, found := slices.BinarySearchFunc(p.files, f.origin(), func(f *fluxFile, path string) int {
		return strings.Compare(f.path, path)
	}); found {
		for _, o := range p.files[i].kustomizations() {
			names = append(names, leadTo(l.artifact, manifest.Get[string](o.Object, "spec", "path")).name)
		}
	}
	isChart := path.Base(l.name) == "Chart.yaml"
	if !isChart && !kustfile.IsKustomization(l.name) {
		return names
	}
	data, err := f.read()
	if err != nil || kustomize.CheckLimits("", data) != nil {
		return names
	}
	if isChart {
		for _, local := range kustfile.LocalDependencies(manifest.Whole("", data)) {
			names = append(names, path.Join(dir, local))
		}
	} else if k, err := kustfile.ParseLeniently(l.abs(l.name), "", data); err == nil {
		for _, ref := range k.Refs() {
			names = append(names, path.Join(dir, ref.Target))
		}
	}
	return names
}

// changesTo differs between the two sides wherever the change touches one of some files.
func (p *pass) changesTo(files []file) string {
	var touched []any
	for _, f := range files {
		if p.checkout.ChangedBelow(f.origins...) {
			data, _ := f.read() // one that cannot be read differs from one that can
			touched = append(touched, f.origins, data)
		}
	}
	return fingerprint(touched...)
}

// noteUnseen records all that an app depends on, and whose effect its objects do not show.
func (p *pass) noteUnseen(n *node) {
	if n.def == nil {
		return
	}
	if n.Kind == app.HelmRelease && n.NotRendered != "" {
		id, _ := p.chartOf(n.def)
		n.source = p.source(id)
		n.Pin = n.source.pin
	}
	switch {
	case n.NotRendered != "":
		files := p.follow(p.leadsOf(n.def))
		for i := 0; n.Kind == app.HelmRelease && i < len(files); i++ {
			n.Reads = append(n.Reads, files[i].origins...)
		}
		n.Unseen = map[string]string{n.NotRendered: fingerprint(anyOf(p.usedBy(n))...) + p.changesTo(files)}
	case !n.isRendered(): // the apps that it has applied before carry on
		n.Unseen["it is broken"] = p.changesTo(p.follow(p.leadsOf(n.def)))
	case n.Destination != "":
		var leads []lead
		for _, o := range n.objects {
			leads = append(leads, p.leadsOf(o)...)
		}
		n.Unseen["it defines apps in another cluster, which kmt does not render, and which may read the change"] =
			p.changesTo(p.follow(leads))
	}
}

// usedBy returns the objects on which an app that is not rendered depends, so that a change to one reaches it.
func (p *pass) usedBy(n *node) []*object {
	used, namespace := append([]*object{n.def}, n.source.uses...), n.def.GetNamespace()
	if id, _ := chartSource(n.def); n.Kind == app.HelmRelease && id.Kind == "HelmChart" {
		used = append(used, p.lookup(id))
	}
	for _, list := range []string{"valuesFrom", "postBuild/substituteFrom", "inputsFrom"} {
		for _, item := range manifest.Find[manifest.Fields](n.def.spec(), nil, list) {
			from := referenceAt(item)
			id := manifest.ID{Kind: from.Kind, Namespace: namespace, Name: from.Name}
			if list == "inputsFrom" {
				id.Group, id.Kind = operatorGroup, "ResourceSetInputProvider"
			} else if id.GroupKind() == kinds.Secret {
				used = append(used, p.lookup(madeBy(id)))
			}
			used = append(used, p.lookup(id))
		}
	}
	return used
}
