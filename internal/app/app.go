// Package app describes what a GitOps controller deploys: clusters, their trees of apps, and what each app renders.
package app

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kmt/internal/diag"
	"kmt/internal/helm"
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
	// Notes hold whichever apps are chosen.
	Notes []diag.Diagnostic
	// File returns the content of a file that any app read, by its name in positions.
	File func(name string) []byte
	// Redact hides in a message the values that came from Secrets.
	Redact func(message string) string
}

// Join returns what two controllers deploy.
func (s *Set) Join(other *Set) *Set {
	if s.File == nil { // it is empty
		return other
	} else if other.File == nil {
		return s
	}
	return &Set{
		Clusters: slices.Concat(s.Clusters, other.Clusters), Undeployed: slices.Concat(s.Undeployed, other.Undeployed),
		Settings: slices.Concat(s.Settings, other.Settings), Notes: slices.Concat(s.Notes, other.Notes),
		Redact: func(message string) string { return s.Redact(other.Redact(message)) },
		File: func(name string) []byte {
			if data := s.File(name); data != nil {
				return data
			}
			return other.File(name)
		},
	}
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
	Unrendered   EntryKind = "unrendered" // Flux's apps that no other app renders
	ArgoCD       EntryKind = "argocd"     // Argo CD's
)

// A Cluster is an entry point, and all that it leads to. One of Argo CD may deploy to many real clusters.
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
	Kustomization  Kind = "Kustomization"
	HelmRelease    Kind = "HelmRelease"
	ResourceSet    Kind = "ResourceSet"
	Application    Kind = "Application"
	ApplicationSet Kind = "ApplicationSet"
	Overlay        Kind = "overlay"
	Directory      Kind = "directory"
	File           Kind = "file"
)

// An App is one thing that a controller deploys. All but its objects are fit to show.
type App struct {
	Cluster         *Cluster
	Parent          *App // nil for the entry point
	Kind            Kind
	Namespace, Name string
	// Qualifier tells it from a namesake in its cluster. Few apps have one.
	Qualifier string
	// ID is that of the object that defines it, and Definition is that object. Neither is fit to show.
	ID         manifest.ID
	Definition *manifest.Object
	// Path is its directory as reports give it or, if that is not on this disk, as its source has it.
	// Dir is the absolute path of one that is on this disk.
	Path, Dir string
	Source    string
	// Destination is "" unless the app is applied to another cluster. It is then the same for all that go there.
	Destination string
	// Target is the name or the server of the cluster that an Application goes to.
	Target string
	// Pos finds the line that defines it.
	Pos func() diag.Position

	// Pin names the tag or commit that its source is held at. It then does not follow the work tree.
	Pin       string
	Suspended bool
	// NotRendered says why kmt cannot render it, and Err why the controller could not.
	NotRendered string
	Err         error
	// Omitted says why kmt has only a part of its objects.
	Omitted string

	// Deferred has the keys that must be Opened for it to be rendered. Peek, if set, then returns its chart, or nil.
	Deferred []string
	Peek     func() *helm.Chart
	Charts   []Chart
	// unfetched are the apps of its cluster whose charts could not be searched for CRDs.
	unfetched []string
	// Objects are nil too for an app that nothing has asked for. See Wanted.
	Objects []*manifest.Object
	// Trace returns the objects with their history. Each call gives a trace of its own.
	Trace    func() *provenance.Trace
	Warnings []diag.Diagnostic
	Problems []Problem
	// Unresolved are the variables that stay in its objects as ${NAME}, in order.
	Unresolved []string
	// Unset are those that nothing could supply.
	Unset []string
	// Placeholder, if set, is in each text that stands for a value which only a real cluster has.
	Placeholder string
	Affixes     Affixes

	// Reads are the absolute paths of the files that it read, or looked for.
	Reads []string
	// Spec differs wherever its definition does.
	Spec string
	// Unseen has a fingerprint of each input whose effect kmt cannot show, by the words for a change to it.
	Unseen map[string]string

	Pruning Pruning
	// Freeze, if set, returns why the controller does not update an object, or "".
	Freeze func(*manifest.Object) string
	// Replaces, if set, returns why the controller deletes an object and creates it again if it cannot be updated, or "".
	Replaces func(before, after *manifest.Object) string
	// Hook, if set, returns the phases in which an object is a hook, or "".
	Hook func(*manifest.Object) string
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

// IsDefined reports whether an object defines the app.
func (a *App) IsDefined() bool { return a.Kind != Overlay && a.Kind != Directory && a.Kind != File }

// IsRendered reports whether its objects are known.
func (a *App) IsRendered() bool { return a.NotRendered == "" && a.Err == nil }

// Hooks counts those among its objects.
func (a *App) Hooks() (count int) {
	for _, o := range a.Objects {
		if a.Hook != nil && a.Hook(o) != "" {
			count++
		}
	}
	return count
}

// FullName is CLUSTER/NAMESPACE/NAME for a Kustomization or an Application. Others have the kind before the name.
func (a *App) FullName() string {
	if !a.IsDefined() {
		return a.Path
	}
	return path.Join(a.Cluster.Name, a.LocalName())
}

// LocalName is the part of the full name that follows the cluster's.
func (a *App) LocalName() string {
	parts := slices.DeleteFunc(a.NameParts(a.Namespace, a.Name), func(s string) bool { return s == "" })
	// path.Join would act on a name of two dots.
	return strings.ReplaceAll(strings.Join(parts, "/"), "..", "__")
}

// NameParts returns those of the local name, for a namespace and a name. Some may be empty.
func (a *App) NameParts(namespace, name string) []string {
	if a.Kind == Kustomization || a.Kind == Application || !a.IsDefined() {
		return []string{a.Qualifier, namespace, name}
	}
	return []string{a.Qualifier, namespace, string(a.Kind), name}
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
	if i := slices.IndexFunc(apps, func(a *App) bool { return a.Err != nil }); i >= 0 {
		hint += fmt.Sprintf("; %s may define it, but is broken: %v", apps[i].FullName(), apps[i].Err)
	}
	return fmt.Errorf("--app %s matches no app%s", glob, hint)
}

// HoldsUnresolved reports whether a text has a placeholder, or one of the variables that stay as they are written.
func (a *App) HoldsUnresolved(text string) bool {
	return a.Placeholder != "" && strings.Contains(strings.ToLower(text), a.Placeholder) ||
		slices.ContainsFunc(a.Unresolved, func(name string) bool { return Mentions(text, name) })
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

func assumptions(apps []*App) (notes []diag.Diagnostic) {
	for _, a := range apps {
		for _, note := range a.Cluster.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// ClusterNotes is Notes for a diff with a cluster, which names for each object what it could not fill in.
func ClusterNotes(apps []*App) []diag.Diagnostic {
	return append(assumptions(apps), chartNotes(apps, true)...)
}

// Notes returns what was assumed about the clusters of some apps, and counts the variables that stay in them.
func Notes(apps []*App) []diag.Diagnostic {
	var names []string
	notes := assumptions(apps)
	for _, a := range apps {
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
	return append(notes, chartNotes(apps, false)...)
}

// Fingerprint differs wherever some plain values do.
func Fingerprint(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // a hash takes every write
	return hex.EncodeToString(hash.Sum(nil))
}
