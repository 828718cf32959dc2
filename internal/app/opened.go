package app

import (
	"context"
	"slices"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/source"
)

// Downloads is how many apps are worked on at once while they may wait for hosts.
const Downloads = 8

// Opened is what one round of discovery leaves for the next.
//
// A chart, or a source in another repository, costs a download or a run of helm. So a round leaves those unrendered,
// and the next opens the ones that turn out to be needed. What they render may define further apps, or CRDs that
// another chart asks about.
type Opened struct {
	keys map[string]bool
	// apis are the custom ones that the cluster of each chart has.
	apis      map[apisKey][]string
	isSettled map[apisKey]bool
	// upgrades says of each chart that a review has on both sides whether it is rendered as an upgrade.
	upgrades map[string]bool
	rounds   int
}

type apisKey struct {
	isBase bool
	chart  string
}

// Has reports whether something is to be fetched or rendered.
func (o *Opened) Has(key string) bool { return o.keys[key] }

// APIs returns those for the chart with a key.
func (o *Opened) APIs(key string, isBase bool) []string { return o.apis[apisKey{isBase, key}] }

// IsUpgrade reports whether a chart is to be rendered as one, on both sides of a review.
func (o *Opened) IsUpgrade(key string) bool { return o.upgrades[key] }

// Wanted says which apps a command needs the objects of.
type Wanted struct {
	// Pair sees each in order.
	Pair func(Pair) bool
	// Globs must each match an app. If one does not, the app may be in any chart.
	Globs []string
	// Live is set if they are to be compared with a cluster. It returns an object there, or nil.
	Live func(manifest.ID) (*manifest.Object, error)
}

// Extend takes the apps of a round, and reports whether another is needed.
func (o *Opened) Extend(ctx context.Context, groups [][]Pair, wanted Wanted) (again bool) {
	const mostRounds = 25
	if o.keys == nil {
		o.keys, o.apis, o.upgrades = map[string]bool{}, map[apisKey][]string{}, map[string]bool{}
		o.isSettled = map[apisKey]bool{}
	}
	all, count := slices.Concat(groups...), len(o.keys)
	lacksOne := slices.ContainsFunc(wanted.Globs, func(glob string) bool {
		return !slices.ContainsFunc(all, func(p Pair) bool { return p.Latest().Matches(glob) })
	})
	for i, hasAny := 0, slices.ContainsFunc(all, Pair.isDeferred); hasAny && i < len(all); i++ {
		if wanted.Pair(all[i]) || lacksOne {
			o.open(all[i])
		}
	}
	for _, p := range all {
		if wanted.Live != nil && p.New.Charts != nil { // a release that the cluster has is its own old side
			if live, _ := wanted.Live(p.New.ID); live != nil {
				p.Old = p.New
			}
		}
		again = o.followUpgrade(p) || again
	}
	for _, group := range groups {
		again = o.followCRDs(ctx, group) || again
	}
	o.rounds++
	return (again || len(o.keys) > count) && o.rounds < mostRounds && ctx.Err() == nil
}

// followUpgrade reports whether a chart has been rendered in the wrong way.
func (o *Opened) followUpgrade(p Pair) (isWrong bool) {
	if p.Old == nil || p.New == nil {
		return false
	}
	for _, key := range slices.Concat(p.Old.keys(), p.New.keys()) {
		if _, isKnown := o.upgrades[key]; !isKnown {
			o.upgrades[key] = true
		}
	}
	for old, c := range p.charts {
		if old.CannotUpgrade || c.CannotUpgrade || c.ReinstallFor(old.Target) != "" {
			o.upgrades[c.Key] = false
		}
	}
	return slices.ContainsFunc(slices.Concat(p.Old.Charts, p.New.Charts), func(c Chart) bool {
		return c.Target != nil && c.tellsUpgrades && c.isUpgrade != o.upgrades[c.Key]
	})
}

func (p Pair) sides() []*App {
	return slices.DeleteFunc([]*App{p.Old, p.New}, func(a *App) bool { return a == nil })
}

// keys returns those of its charts, rendered or not, and of all else that is deferred.
func (a *App) keys() []string {
	keys := slices.Clone(a.Deferred)
	for _, c := range a.Charts {
		keys = append(keys, c.Key)
	}
	return keys
}

func (p Pair) isDeferred() bool {
	return p.Old != nil && p.Old.Deferred != nil || p.New != nil && p.New.Deferred != nil
}

func (o *Opened) open(p Pair) {
	for _, a := range p.sides() {
		for _, key := range a.Deferred {
			o.keys[key] = true
		}
	}
}

// CopyCure ends the reason why a source is not at hand.
const CopyCure = "; sources in .kmt.yaml can name a copy"

// WhyNotFetched words that of another repository or an OCI artifact. err is nil if it has not been tried.
func WhyNotFetched(url string, isArtifact bool, err error) string {
	why := "its source is another repository, " + mask.Message(url)
	if isArtifact {
		why = "its source is an OCI artifact, " + mask.Message(url)
	}
	if err != nil {
		why += ", which cannot be fetched: " + source.Reason(err).Message
	}
	return why + CopyCure
}
