// Package app describes what a GitOps controller deploys: clusters, their trees of apps, and what each app renders.
package app

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/suggest"
)

// A Set is all that one version of a repository deploys.
type Set struct {
	Clusters []*Cluster
	// Undeployed are the files that define apps to which no entry point leads.
	Undeployed []string
	// Settings are the absolute paths of the files that shape every app, such as .sourceignore.
	Settings []string
	// File returns the content of a file that any app read, by its name in positions.
	File func(name string) []byte
	// Redact hides in a message the values that came from Secrets.
	Redact func(message string) string
}

// Apps returns the apps of all clusters, each before those that it renders.
func (s *Set) Apps() (apps []*App) {
	for _, cluster := range s.Clusters {
		apps = append(apps, cluster.Apps...)
	}
	return apps
}

// An EntryKind is the way in which a cluster's entry point was found.
type EntryKind string

// The kinds of entry point. Their values are part of the JSON of kmt list.
const (
	Bootstrap    EntryKind = "bootstrap"
	FluxInstance EntryKind = "FluxInstance"
	Unrendered   EntryKind = "unrendered" // apps that no other app renders
)

// A Cluster is an entry point, and all that it leads to.
type Cluster struct {
	Name  string
	Entry EntryKind
	// Dir is the absolute path of its directory, and File that of what defines the entry point.
	Dir, File string
	// Apps start with the entry point.
	Apps []*App
	// Notes say what was assumed.
	Notes []diag.Diagnostic
}

// A Kind is the kind of object that defines an app.
type Kind string

// The kinds. No object defines the last three. An Overlay or a Directory is an entry point that holds apps, and a File
// is a manifest that nothing reads.
const (
	Kustomization Kind = "Kustomization"
	HelmRelease   Kind = "HelmRelease"
	ResourceSet   Kind = "ResourceSet"
	Overlay       Kind = "overlay"
	Directory     Kind = "directory"
	File          Kind = "file"
)

// An App is one thing that a controller deploys. All but its objects are fit to show.
type App struct {
	Cluster         *Cluster
	Parent          *App // nil for the entry point
	Kind            Kind
	Namespace, Name string
	// ID is that of the object that defines it, and Definition is that object. Neither is fit to show.
	ID         manifest.ID
	Definition *manifest.Object
	// Path is its directory as reports give it or, if that is not on this disk, as its source has it.
	// Dir is the absolute path of one that is on this disk.
	Path, Dir string
	Source    string
	// Destination is "" unless the app is applied to another cluster. It is then the same for all that go there.
	Destination string
	// Pos finds the line that defines it.
	Pos func() diag.Position

	// Pin names the tag or commit that its source is held at. It then does not follow the work tree.
	Pin       string
	Suspended bool
	// NotRendered says why kmt cannot render it, and Err why the controller could not.
	NotRendered string
	Err         error

	Objects []*manifest.Object
	// Trace returns the objects with their history. Each call gives a trace of its own.
	Trace    func() *provenance.Trace
	Warnings []diag.Diagnostic
	Problems []Problem
	// Unresolved are the variables that stay in its objects as ${NAME}, in order.
	Unresolved []string
	// Unset are those that nothing could supply.
	Unset   []string
	Affixes Affixes

	// Reads are the absolute paths of the files that it read, or looked for.
	Reads []string
	// Spec differs wherever its definition does.
	Spec string
	// Unseen has a fingerprint of each input whose effect kmt cannot show, by the words for a change to it.
	Unseen map[string]string

	Pruning Pruning
	// Freeze, if set, returns why the controller does not update an object, or "".
	Freeze func(*manifest.Object) string
}

// Affixes are what the kustomizations of a build do to names, outermost first.
type Affixes struct{ Namespaces, Prefixes, Suffixes []string }

// Add takes those of one kustomization.
func (a *Affixes) Add(namespace, prefix, suffix string) {
	a.Namespaces, a.Prefixes, a.Suffixes = append(a.Namespaces, namespace), append(a.Prefixes, prefix),
		append(a.Suffixes, suffix)
}

// A Place is the same for two objects that are one to the cluster that gets them.
type Place struct {
	Destination string
	manifest.ID
}

// PlaceOf returns where one of the app's objects goes.
func (a *App) PlaceOf(o *manifest.Object) Place {
	id := o.ID()
	if kind, _ := kinds.Lookup(id.GroupKind()); kind.ClusterScoped {
		id.Namespace = ""
	}
	return Place{a.Destination, id}
}

// Pruning says what the controller does not delete. Each reason is "" where it does delete.
type Pruning struct {
	// Stale is why it keeps the objects that the app no longer renders, and Cascade why it keeps all when the app goes.
	Stale, Cascade string
	// Protection returns why it keeps one object in either case.
	Protection func(*manifest.Object) string
	// OwnerLabels are the keys by which it marks an object as the app's.
	OwnerLabels []string
}

// A Problem is a fault in how apps are defined, or in how they fit together. Its code is a rule of kmt check.
type Problem struct {
	diag.Diagnostic
	Object manifest.ID
	Path   manifest.Path
	// StopsApply says that the controller applies nothing of the app, although kmt can show its objects.
	StopsApply bool
}

// The codes of problems.
const (
	MissingPath       diag.Code = "missing-path"
	MissingSource     diag.Code = "missing-source"
	MissingDependency diag.Code = "missing-dependency"
	DependencyCycle   diag.Code = "dependency-cycle"
	SharedObject      diag.Code = "shared-object"
	UnsetVariable     diag.Code = "unset-variable"
	NotDecrypted      diag.Code = "not-decrypted"
	MetadataDropped   diag.Code = "metadata-dropped"
)

// Sentence returns the problem with its object and field in the message, for a place that is not a report of findings.
func (p Problem) Sentence() diag.Diagnostic {
	d := p.Diagnostic
	if p.Path != nil {
		d.Message = p.Path.String() + ": " + d.Message
	}
	d.Message = p.Object.String() + ": " + d.Message
	return d
}

// Key is the same for two problems that differ only in their lines.
func (p Problem) Key() string { return p.Sentence().Message }

// IsDefined reports whether an object defines the app.
func (a *App) IsDefined() bool { return a.Kind != Overlay && a.Kind != Directory && a.Kind != File }

// IsRendered reports whether its objects are known.
func (a *App) IsRendered() bool { return a.NotRendered == "" && a.Err == nil }

// FullName is CLUSTER/NAMESPACE/NAME for a Kustomization, and has the kind before the name for any other app.
func (a *App) FullName() string {
	if !a.IsDefined() {
		return a.Path
	}
	return path.Join(a.Cluster.Name, a.LocalName())
}

// LocalName is the part of the full name that follows the cluster's.
func (a *App) LocalName() string {
	parts := []string{a.Namespace, string(a.Kind), a.Name}
	if a.Kind == Kustomization || !a.IsDefined() {
		parts[1] = ""
	}
	parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" })
	// path.Join would act on a name of two dots.
	return strings.ReplaceAll(strings.Join(parts, "/"), "..", "__")
}

// Matches reports whether a glob selects the app. It need match only the end of the full name, and may leave out the
// namespace.
func (a *App) Matches(glob string) bool {
	return slices.ContainsFunc([]string{a.FullName(), path.Join(a.Cluster.Name, a.Name)}, func(name string) bool {
		return name == glob || doublestar.MatchUnvalidated("**/"+glob, name)
	})
}

// NoMatch returns the error for a glob that selects none of some apps.
func NoMatch(glob string, apps []*App) error {
	var names []string
	for _, a := range apps {
		names = append(names, a.Name, a.FullName())
	}
	hint := suggest.Hint(glob, names)
	if hint == "" {
		hint = "; kmt list --apps shows them"
	}
	return fmt.Errorf("--app %s matches no app%s", glob, hint)
}

// HoldsUnresolved reports whether a text has one of the variables that stay as they are written.
func (a *App) HoldsUnresolved(text string) bool {
	return slices.ContainsFunc(a.Unresolved, func(name string) bool { return Mentions(text, name) })
}

// Mentions reports whether a text uses a variable.
func Mentions(text, name string) bool {
	for _, rest := range strings.Split(text, "${")[1:] {
		rest, found := strings.CutPrefix(strings.TrimPrefix(rest, "#"), name)
		if found && strings.IndexAny(rest, "}:=,^/#%") == 0 {
			return true
		}
	}
	return false
}

// Notes returns what was assumed about the clusters of some apps, and counts the variables that stay in them.
func Notes(apps []*App) (notes []diag.Diagnostic) {
	var names []string
	for _, a := range apps {
		for _, note := range a.Cluster.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
		names = append(names, a.Unresolved...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) > 0 {
		count := fmt.Sprintf("%d variables stay", len(names))
		if len(names) == 1 {
			count = "1 variable stays"
		}
		notes = append(notes, diag.Notef("%s as ${NAME}, being encrypted or only in the cluster: %s. "+
			"vars in .kmt.yaml can supply values.", count, diag.Some(names, 8)))
	}
	return notes
}
