package flux

import (
	"errors"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// A generatorSpec is that of an ArtifactGenerator, which makes artifacts by copying from sources.
type generatorSpec struct {
	Sources []struct {
		reference `json:",inline"`
		Alias     string `json:"alias"`
	} `json:"sources"`
	PathPattern string `json:"pathPattern"`
	Artifacts   []struct {
		Name string    `json:"name"`
		Copy []copying `json:"copy"`
	} `json:"artifacts"`
}

type copying struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
}

// A plan is the artifacts that one generator makes.
type plan struct {
	def     *object
	sources map[string]source // by alias
	// artifacts has the way to make each, by name.
	artifacts map[string]recipe
	// blocked is set if the generator can make none, and then names may be unknown.
	blocked *source
}

type recipe struct {
	field manifest.Path
	steps []copying
}

// generated returns an ExternalArtifact.
func (p *pass) generated(id manifest.ID, isDefined bool) source {
	var blocked *source
	for _, def := range p.generatorsIn(id.Namespace) {
		plan := p.plan(def)
		if recipe, found := plan.artifacts[id.Name]; found && plan.blocked == nil {
			return p.make(plan, id.Name, recipe)
		} else if found || plan.blocked != nil && len(plan.artifacts) == 0 {
			blocked = new(*plan.blocked)
			blocked.leads = plan.leads(recipe)
		}
	}
	if blocked != nil {
		return *blocked
	} else if isDefined {
		return source{unavailable: "its source is an ExternalArtifact that no ArtifactGenerator here makes"}
	}
	return source{isMissing: true}
}

func (p *pass) plan(def *object) *plan {
	if known := p.plans[def]; known != nil {
		return known
	}
	g := &plan{def: def, sources: map[string]source{}, artifacts: map[string]recipe{}}
	p.plans[def] = g
	var spec generatorSpec
	if fault := decodeInto(def, &spec); fault != nil {
		g.blocked = &source{fault: fault}
		return g
	}
	add := func(captures map[string]string) {
		var raw, lower []string
		for name, value := range captures {
			raw, lower = append(raw, "{"+name+"}", value), append(lower, "{"+name+"}", strings.ToLower(value))
		}
		for i, a := range spec.Artifacts {
			steps, fill := slices.Clone(a.Copy), strings.NewReplacer(raw...).Replace
			for j := range steps {
				steps[j].From, steps[j].To = fill(steps[j].From), fill(steps[j].To)
			}
			g.artifacts[strings.NewReplacer(lower...).Replace(a.Name)] = recipe{inSpec("artifacts").Item(i, nil), steps}
		}
	}
	if spec.PathPattern == "" {
		add(nil)
		// Until its sources are known, it cannot be one of them.
		g.blocked = &source{unavailable: "its sources include each other"}
	}
	var blocked *source
	for i, from := range spec.Sources {
		id := from.in(def.GetNamespace())
		s := p.source(id)
		if s.isMissing {
			s = source{fault: def.faultf(inSpec("sources").Item(i, nil), "nothing defines %s", id).as(app.MissingSource)}
		}
		g.sources[from.Alias] = s
		if s.artifact == nil && blocked == nil {
			s.uses = append(slices.Clip(s.uses), def)
			blocked = &s
		}
	}
	g.blocked = blocked
	if alias, pattern := cutAlias(spec.PathPattern); spec.PathPattern != "" && blocked == nil {
		if g.sources[alias].artifact == nil {
			g.blocked = &source{fault: def.faultf(inSpec("pathPattern"), "must start with @ and the alias of a source")}
			return g
		}
		for _, captures := range capture(g.sources[alias].artifact, pattern) {
			add(captures)
		}
	}
	return g
}

// leads returns what a recipe copies from the sources that are at hand.
func (g *plan) leads(r recipe) (leads []lead) {
	for _, step := range r.steps {
		alias, pattern := cutAlias(step.From)
		if from := g.sources[alias]; from.artifact != nil {
			leads = append(leads, leadTo(from.artifact, pattern))
		} else {
			leads = append(leads, from.leads...)
		}
	}
	return leads
}

// cutAlias splits @ALIAS/PATTERN.
func cutAlias(text string) (alias, pattern string) {
	alias, pattern, _ = strings.Cut(strings.TrimPrefix(text, "@"), "/")
	return alias, pattern
}

var captureName = memo.Regexp(`\\\{([A-Za-z_]\w*)\\\}`)

// capture returns what each {name} of a pattern stands for, in each directory that matches.
func capture(a *artifact, pattern string) (all []map[string]string) {
	matcher := regexp.MustCompile("^" + captureName().ReplaceAllString(regexp.QuoteMeta(pattern), `(?P<$1>[^/]+)`) + "$")
	for _, dir := range slices.Sorted(maps.Keys(a.dirs)) {
		if m := matcher.FindStringSubmatch(dir); m != nil && dir != "." && a.isDir(dir) {
			captures := map[string]string{}
			for i, name := range matcher.SubexpNames()[1:] {
				captures[name] = m[i+1]
			}
			all = append(all, captures)
		}
	}
	return all
}

// maxFiles stops generators that copy from each other from doubling without end.
const maxFiles = 200_000

var errExtract = errors.New("its ArtifactGenerator extracts an archive, which kmt does not do")

func (p *pass) make(g *plan, name string, r recipe) source {
	s := source{uses: []*object{g.def}}
	made := newCopy(filepath.Join(filepath.VolumeName(p.root)+string(filepath.Separator), "@"+path.Base("/"+name)))
	var pins []string
	for i, step := range r.steps {
		field := r.field.Key("copy").Item(i, nil)
		alias, pattern := cutAlias(step.From)
		to, isArtifact := strings.CutPrefix(step.To, "@artifact/")
		from, found := g.sources[alias]
		if !found || !isArtifact || !filepath.IsLocal(path.Join(".", to)) {
			return source{fault: g.def.faultf(field, "must copy from @ALIAS/PATH, for one of the sources, to @artifact/PATH")}
		}
		s.uses, s.standIns, pins = append(s.uses, from.uses...), append(s.standIns, from.standIns...), append(pins, from.pin)
		s.isSuspended = s.isSuspended || from.isSuspended
		switch err := made.copy(from.artifact, pattern, path.Join(".", to), step); {
		case errors.Is(err, errExtract):
			s.unavailable, s.leads = err.Error(), g.leads(r)
			return s
		case err != nil:
			return source{fault: g.def.faultf(field.Key("from"), "%s", err).as(app.MissingPath)}
		case len(made.files) > maxFiles:
			return source{fault: g.def.faultf(field, "the artifact has more than the limit of %d files", maxFiles)}
		}
	}
	if len(pins) > 0 && !slices.Contains(pins, "") {
		s.pin = pins[0]
	}
	s.artifact = &artifact{index: made.index, root: made.root, id: made.finish(), ignored: defaultIgnores()}
	return s
}
