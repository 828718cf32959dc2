package usage

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/app"
	"kmt/internal/manifest"
	"kmt/internal/repo"
)

// A Doubt is a reason why a target may read more than kmt knows.
type Doubt struct {
	// Name is that of the target, or of a file with apps to which no entry point leads.
	Name   string
	Reason string
	// App is set if the target is one.
	App *app.App

	// paths are what it may read. They are absolute.
	paths []string
	// isGuess says that it may read yet others, as the apps that it defines are not known.
	isGuess bool
}

// IsBroken reports whether the doubt is about an app on which its controller would fail.
func (d Doubt) IsBroken() bool { return d.App != nil && d.App.Err != nil }

// doubts returns all there are, in the order of the targets.
func (x *Index) doubts() (doubts []Doubt) {
	for _, t := range x.targets {
		own := x.ofKustomizations(t)
		if t.App != nil {
			own = append(own, x.ofApp(t)...)
		} else {
			own = append(own, Doubt{Reason: "it may define apps, which kmt has not rendered", paths: x.namedByAppsIn(t.reads)})
		}
		for _, d := range own {
			d.Name, d.App, d.paths, d.isGuess = t.Name, t.App, x.follow(d.paths), d.isGuess && t.IsChosen
			if d.paths != nil || d.isGuess {
				doubts = append(doubts, d)
			}
		}
	}
	for _, file := range x.selection.Deployed.Undeployed {
		// One that the kustomization beside it does not list has been switched off.
		if !x.selection.HasKustomization(filepath.Dir(file)) {
			doubts = append(doubts, Doubt{
				Name: x.selection.Show(file), Reason: "no entry point leads to its apps, but something else may apply them",
				paths: x.follow([]string{file}),
			})
		}
	}
	return doubts
}

// ofKustomizations returns the doubts that come from the include graph. An app's own build says whether it is broken.
func (x *Index) ofKustomizations(t *Target) (doubts []Doubt) {
	s, dirs := x.selection, []string{t.dir}
	if t.App != nil {
		dirs = s.KustomizationsAmong(t.reads)
	}
	for _, k := range s.Included(dirs...) {
		// Flux runs no plugin.
		if k.Plugins && (t.App == nil || t.App.Cluster.Entry == app.ArgoCD) {
			return []Doubt{x.ofPlugin()}
		}
		if paths := x.namedByURLs(k.URLs); paths != nil {
			doubts = append(doubts, Doubt{Reason: "it names this repository by a URL", paths: paths})
		}
		if fault := faultOf(s.Checkout, k); fault != "" && (t.App == nil || !t.App.IsRendered()) {
			paths := append(x.meantBy(k.Missing), k.Dir)
			for word := range strings.FieldsFuncSeq(x.text(k.File), isSeparator) {
				if !k.IsParsed && newPattern(word) != "" {
					paths = append(paths, filepath.Join(k.Dir, word))
				}
			}
			doubts = append(doubts, Doubt{Reason: s.Show(k.Dir) + " " + fault, paths: paths, isGuess: true})
		}
	}
	return doubts
}

func (x *Index) ofPlugin() Doubt {
	return Doubt{Reason: "it runs a plugin, which can read any file", paths: []string{x.selection.Top}, isGuess: true}
}

// faultOf says why a kustomization cannot be built, as far as its own file shows, or returns "".
func faultOf(c *repo.Checkout, k repo.Kustomization) string {
	switch {
	case k.File == "":
		return "has no kustomization"
	case !k.IsParsed:
		return "has a kustomization that does not parse"
	case k.Missing != nil:
		return fmt.Sprintf("names %s, which does not exist", manifest.FirstWord(c.Show(k.Missing[0])))
	}
	return ""
}

// namedByURLs returns the paths of the work tree for those remote files and bases that are in one of git's remotes.
func (x *Index) namedByURLs(urls []string) (paths []string) {
	s := x.selection
	for _, url := range urls {
		url, _, _ = strings.Cut(url, "?")
		for _, remote := range s.Remotes() {
			_, name, _ := strings.Cut(remote, "/") // another host may serve the raw files
			at := strings.Index(strings.ToLower(url), name)
			if name == "" || at < 0 {
				continue
			}
			// A revision may come before the path.
			for rest, found := url[min(at+len(name), len(url)):], true; found; {
				_, rest, found = strings.Cut(rest, "/")
				if file, _ := s.New.Follow(filepath.Join(s.Top, rest)); rest != "" && file.Err == nil {
					paths = append(paths, file.Path)
					break
				}
			}
		}
	}
	return paths
}

func (x *Index) ofApp(t *Target) []Doubt {
	a, d := t.App, Doubt{Reason: cmp.Or(t.App.NotRendered, t.App.Omitted)}
	own, inValues := patternsOfSpec(a)
	own = slices.DeleteFunc(own, t.accountsFor)
	inDir := []string{a.Dir}
	if a.Dir == "" {
		inDir = nil
	}
	switch isChart := a.Kind == app.HelmRelease || strings.TrimPrefix(d.Reason, "in part: ") == app.ChartNotRendered; {
	case hasPlugin(a) && a.Dir != "":
		d = x.ofPlugin()
	case a.Pin != "":
		d = Doubt{Reason: "it is pinned to " + a.Pin + ", so it does not follow the work tree"}
		d.paths = slices.Concat(a.Reads, inDir, x.matching(own))
	case a.Err == nil && d.Reason == "":
		return x.ofRendered(t, own)
	case a.Err == nil && isChart: // its files are known without helm, but not the apps that it may define
		d.paths = slices.Concat(x.matching(inValues), x.namedByAppsIn(t.reads), x.matching(own))
	default:
		if a.Err != nil {
			d.Reason = "it is broken"
		}
		d.paths = slices.Concat(x.matching(inValues), x.matching(own), x.meantBy(append(inDir, t.reads...)), t.reads)
		// All that a sound kustomization reads is among the reads.
		if a.Err != nil || !slices.Contains(x.selection.KustomizationsAmong(t.reads), a.Dir) {
			d.paths = append(d.paths, inDir...)
		}
		d.isGuess = true
	}
	return []Doubt{d}
}

// ofRendered takes the patterns of an app's spec that its reads do not explain.
func (x *Index) ofRendered(t *Target, patterns []pattern) (doubts []Doubt) {
	a := t.App
	add := func(reason string, paths []string) { doubts = append(doubts, Doubt{Reason: reason, paths: paths}) }
	switch {
	case a.Kind == app.ApplicationSet && x.selection.Config.Clusters == nil && hasClustersGenerator(a):
		add("it may generate apps for clusters that .kmt.yaml does not list",
			x.matching(slices.DeleteFunc(patterns, pattern.isExact)))
	case a.Kind == app.Application && (a.Charts != nil || valuesAt(a, "sources") != nil):
		add("it names files at another revision, or by a wildcard", x.matching(patterns))
	case a.Kind == app.Kustomization && a.Destination != "":
		add("it may define apps in another cluster, which kmt does not render", x.namedByAppsIn(t.reads))
	}
	if here := filepath.Join(x.selection.Top, a.Path); a.Source != "" && !repo.Within(x.selection.Top, a.Dir) &&
		here != x.selection.Top && filepath.IsLocal(a.Path) && x.selection.HasDir(here) {
		add("it reads its path from another repository, of which this may be a fork", []string{here})
	}
	if a.Dir != "" && !repo.NewPathSet(t.reads...).Touches(a.Dir) {
		add("it finds no manifest in its directory", []string{a.Dir})
	}
	return doubts
}

func hasClustersGenerator(a *app.App) (found bool) {
	manifest.Walk(valuesAt(a, "generators"), nil, func(at manifest.Path, _ any) bool {
		found = found || len(at) > 0 && at[len(at)-1].Key == "clusters"
		return !found
	})
	return found
}

// accountsFor reports whether kmt has already found the path that a pattern of the target's spec stands for.
func (t *Target) accountsFor(p pattern) bool {
	matches := p.matcher()
	return p.isExact() && slices.ContainsFunc(append([]string{t.dir}, t.reads...), func(path string) bool {
		return matches(filepath.ToSlash(path)) || matches(filepath.ToSlash(filepath.Dir(path)))
	})
}
