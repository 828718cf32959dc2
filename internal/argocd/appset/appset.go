// Package appset makes the Applications of an ApplicationSet, as its controller does, but with no cluster.
package appset

import (
	"errors"
	"fmt"
	"slices"

	"kmt/internal/argocd/api"
	"kmt/internal/argocd/template"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
	"kmt/internal/suggest"
)

// MaxApps is the limit on what one ApplicationSet, or any generator in it, makes.
const MaxApps = 10_000

var errTooMany = template.LimitError(fmt.Sprintf("this makes more than the limit of %d Applications", MaxApps))

// Inputs are what generators ask the world for.
type Inputs struct {
	// Clusters is nil if they are not known. A stand-in then takes their place.
	Clusters []Cluster
	// Repository returns the files of a git generator, or else why they are not at hand.
	Repository func(url, revision string) (_ *Repository, why string)
	// NewGlobbing makes a * in the path of a file stop at a slash.
	NewGlobbing bool
}

// A Result has as many Applications as could be made.
type Result struct {
	Apps   []App
	Faults []Fault
	// Omitted says why kmt cannot make some that Argo CD could.
	Omitted []string
	// UsesClusters says that it has a clusters generator, and UsesStandIn that no clusters were known.
	UsesClusters, UsesStandIn bool
}

// An App is a generated Application.
type App struct {
	*manifest.Object
	Spec api.Spec
	// Template is the field of its generator's own template, or nil.
	Template manifest.Path
	// Patch is what templatePatch came to.
	Patch any
	// StandIn is set if a stand-in cluster made it. It is the same for those that the same real clusters would get.
	StandIn string
}

// A Fault is at a field of the ApplicationSet or, if Err is set, in a file that it reads.
type Fault struct {
	Path    manifest.Path
	Message string
	Err     error
	// Stops says that Argo CD updates none of the set's Applications. IsKey says that a parameter is missing, and
	// IsDoubtful that the tag may be meant for another program.
	Stops, IsKey, IsDoubtful bool
	// IsUnknownField is for one in templatePatch, which no schema covers.
	IsUnknownField bool
}

// A row is the parameters of one Application.
type row struct {
	params  template.Params
	standIn string
}

// A run is the work on one ApplicationSet.
type run struct {
	Inputs
	Result
	set    *manifest.Object
	spec   *api.SetSpec
	engine *template.Engine
	// strict is for a text that is left alone unless all its keys are known.
	strict *template.Engine
	// given are all the rows, and gaps the keys that some row lacked.
	given []row
	gaps  []gap
	// names has the StandIn of each Application so far.
	names map[string]string
	// placeholders are the labels and the annotations of a stand-in.
	placeholders map[string]map[string]string
	// omissions counts the times that something was left out.
	omissions int
	// isOver is set once a limit is reached.
	isOver bool
}

// Generate takes an ApplicationSet, and its spec as decoded.
func Generate(set *manifest.Object, spec *api.SetSpec, in Inputs) *Result {
	r := &run{Inputs: in, set: set, spec: spec, names: map[string]string{}}
	for i, option := range spec.GoTemplateOptions {
		if spec.GoTemplate && !slices.Contains(template.Options, option) {
			r.fail(inSpec("goTemplateOptions").Item(i, nil),
				fmt.Errorf("there is no such option%s", suggest.Hint(option, template.Options)))
			return &r.Result
		}
	}
	r.engine = template.New(spec.GoTemplate, spec.GoTemplateOptions)
	r.strict = template.New(spec.GoTemplate, []string{"missingkey=error"})
	for i := 0; i < len(spec.Generators) && !r.isOver; i++ {
		at := inSpec("generators").Item(i, nil)
		_, err := parallel.Try(func() (struct{}, error) { // mergo panics on some mixes of types
			r.generate(&spec.Generators[i], at)
			return struct{}{}, nil
		})
		if err != nil {
			r.fail(at, errors.New("the parameters of these generators cannot be merged, as their types differ"))
		}
	}
	if r.isOver {
		r.Apps = nil
	}
	r.reportGaps()
	return &r.Result
}

func (r *run) generate(g *api.Generator, at manifest.Path) {
	for _, kind := range r.kindsOf(g, at) {
		rows := r.rowsOf(kind, g.Selector, scope{at: at})
		if len(r.Apps)+len(rows) > MaxApps {
			r.fail(at, errTooMany)
		}
		r.given = append(r.given, rows...)
		r.makeApps(kind, at.Key(kind.name, "template"), rows)
	}
}

func inSpec(keys ...string) manifest.Path { return manifest.Keys("spec").Key(keys...) }

// fail records an error, once.
func (r *run) fail(at manifest.Path, err error) {
	if varies, isVarying := errors.AsType[template.VariesError](err); isVarying {
		r.omit(varies.Error())
		return
	}
	_, isLimit := errors.AsType[template.LimitError](err)
	r.isOver = r.isOver || isLimit
	r.report(Fault{Path: at, Message: err.Error(), Stops: true})
}

// report keeps one fault for each field.
func (r *run) report(f Fault) {
	if !slices.ContainsFunc(r.Faults, func(other Fault) bool {
		return f.Err == nil && slices.Equal(other.Path, f.Path) && (!f.IsKey || other.Message == f.Message)
	}) {
		r.Faults = append(r.Faults, f)
	}
}

func (r *run) omit(reason string) {
	r.omissions++
	r.qualify(reason)
}

// qualify says that other Applications could come of the rows.
func (r *run) qualify(reason string) {
	if !slices.Contains(r.Omitted, reason) {
		r.Omitted = append(r.Omitted, reason)
	}
}
