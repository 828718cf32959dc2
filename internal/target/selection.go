package target

import (
	"cmp"
	"context"
	"slices"

	"kmt/internal/app"
	"kmt/internal/config"
	"kmt/internal/diag"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/repo"
	"kmt/internal/source"
)

// A Scope says where to look for targets, and which are wanted.
type Scope struct {
	Dir  string
	Base repo.Base
	// Rules are those of the command line. The last one that matches decides.
	Rules []repo.Rule
	Wants Wants
	// Apps, if set, are globs for the only apps whose objects are needed. NeedsAll asks for those of every app, even one
	// that a change does not affect.
	Apps     []string
	NeedsAll bool
	Guard    Guard
	// ShowSecrets substitutes the values of Secrets into apps, and not tokens.
	ShowSecrets bool
	// Live, if set, returns an object of the cluster that the apps are for, or nil. It supplies what the repository lacks.
	Live func(manifest.ID) (*manifest.Object, error)
	// Vet refuses a .kmt.yaml for what only the commands know, such as the names of rules.
	Vet func(*config.Config) error
}

// A Guard says what of the work tree is kept to the hosts that the base revision uses.
type Guard int

// The choices.
const (
	Unguarded Guard = iota
	// GuardsApps covers the charts and the sources of apps, and not what kustomizations name.
	GuardsApps
	GuardsAll
)

// Wants names the kinds of target that a command works on.
type Wants int

// The choices.
const (
	// Overlays are all root overlays, whether or not an app deploys them.
	Overlays Wants = iota
	Apps
	// Everything is the apps, then the root overlays that no app deploys, then changed manifests that nothing reads.
	Everything
)

// A Selection is the targets under a directory, or those of them that a change affects.
type Selection struct {
	*repo.Checkout
	Pairs []Pair
	// Unaffected are the other targets in the scope.
	Unaffected []Pair
	// Unread are the changed files that look like deployment configuration, and that none of Pairs reads.
	Unread []diag.Skipped
	Notes  []diag.Diagnostic

	// Deployed has every app of the work tree, in the scope or not.
	Deployed *app.Set
	// Groups are the apps among which an object can move: those of each cluster, and the plain manifests.
	Groups [][]app.Pair
	// Config is the .kmt.yaml that may hide things. With a revision, it is that revision's.
	Config   *config.Config
	Fetchers source.Sides

	deployedBefore *app.Set
	rules          []repo.Rule
	coverage       repo.Coverage
}

// A Pair is one target before and after a change. The side that does not have it is nil, as Old is with no revision.
type Pair struct {
	// Root is set for an overlay.
	repo.Root
	Old, New *Target
}

// Latest returns the new side, or else the old one.
func (p Pair) Latest() *Target { return cmp.Or(p.New, p.Old) }

// Apps returns the two sides as apps. Those of an overlay are nil.
func (p Pair) Apps() (apps app.Pair) {
	if p.Old != nil {
		apps.Old = p.Old.App
	}
	if p.New != nil {
		apps.New = p.New.App
	}
	return apps
}

// Select finds the targets in a scope. With a revision, it keeps those that the changes since then affect.
// To find no overlay or app at all is an error.
func Select(ctx context.Context, scope Scope, opts Options, log *diag.Log) (*Selection, error) {
	checkout, err := repo.Open(ctx, scope.Dir, scope.Base)
	if err != nil {
		return nil, err
	}
	log.Add(checkout.Warnings...)
	s := &Selection{Checkout: checkout, Deployed: &app.Set{}, deployedBefore: &app.Set{}}
	current, err := s.readSettings(scope, log)
	if err != nil {
		return nil, err
	}
	roots, err := s.Roots(s.rules)
	if err != nil {
		return nil, err
	}
	s.Fetchers = source.Sides{Old: opts.Fetcher, New: opts.Fetcher}
	if scope.Guard != Unguarded {
		s.Fetchers = opts.Fetcher.Guarded(s.Top, s.OldURLs(), scope.Guard == GuardsApps)
	}
	if scope.Wants != Overlays {
		roots, err = s.addApps(ctx, scope, opts, current, roots)
		if err != nil {
			return nil, err
		}
	}
	if scope.Wants == Apps && s.isEmpty() {
		return nil, s.noApps(scope.Dir)
	}
	s.addOverlays(roots, ForScan(opts))
	if s.Old != nil {
		err = cmp.Or(s.addUnread(scope.Wants), s.Old.Err())
	}
	if err == nil && s.isEmpty() {
		err = s.NoRoots()
	}
	if scope.Wants == Apps {
		s.keepOnlyApps()
	}
	return s, err
}

func (s *Selection) isEmpty() bool { return len(s.Pairs)+len(s.Unaffected) == 0 }

func (s *Selection) add(p Pair, isAffected bool) {
	if isAffected {
		s.Pairs = append(s.Pairs, p)
	} else {
		s.Unaffected = append(s.Unaffected, p)
	}
}

func (s *Selection) addOverlays(roots []repo.Root, opts Options) {
	s.coverage.Roots = append(s.coverage.Roots, roots...)
	for _, root := range roots {
		overlay := func(needs *repo.Needs, fetcher *source.Fetcher) *Target {
			if needs == nil {
				return nil
			}
			t := Overlay(root.Path, opts)
			t.Needs, t.Fetcher = needs, fetcher
			return &t
		}
		before, after := s.Sides(root)
		isAffected := s.Old == nil || s.Affects(root)
		s.add(Pair{root, overlay(before, s.Fetchers.Old), overlay(after, s.Fetchers.New)}, isAffected)
		if isAffected {
			s.coverage.Compared = append(s.coverage.Compared, before, after)
		}
	}
}

// keepOnlyApps names the affected overlays among what is not covered.
func (s *Selection) keepOnlyApps() {
	isOverlay := func(p Pair) bool { return p.Latest().App == nil }
	for _, p := range s.Pairs {
		if isOverlay(p) && s.Old != nil {
			s.Unread = append(s.Unread, diag.Skipped{Path: p.Slashed(), Reason: "no app deploys this overlay"})
		}
	}
	s.Pairs, s.Unaffected = slices.DeleteFunc(s.Pairs, isOverlay), slices.DeleteFunc(s.Unaffected, isOverlay)
}

// Current returns the targets that the work tree has.
func (s *Selection) Current() []Target { return current(s.Pairs) }

func current(pairs []Pair) (targets []Target) {
	for _, pair := range pairs {
		if pair.New != nil {
			targets = append(targets, *pair.New)
		}
	}
	return targets
}

// Bystanders returns the overlays in the scope, and the apps anywhere, that the work tree has and Current leaves out.
func (s *Selection) Bystanders() []Target {
	targets := slices.DeleteFunc(current(s.Unaffected), func(t Target) bool { return t.App != nil })
	isChosen := map[*app.App]bool{}
	for _, p := range s.Pairs {
		isChosen[p.Apps().New] = true
	}
	for _, a := range s.Deployed.Apps() {
		if !isChosen[a] {
			targets = append(targets, *ofApp(a))
		}
	}
	return targets
}

// ForScan gives opts a view of the disk that many builds can share, and that opens no pipe or device.
func ForScan(opts Options) Options {
	opts.FS = new(repo.Tree).FS()
	if opts.RunsHelm() { // files then appear while builds run, so what is learnt of the disk cannot be kept
		opts.FS = kustomize.RegularFiles()
	}
	return opts
}
