package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
)

// A Locator puts sets of targets into words. It may count apps and overlays, but always names every cluster, so that
// a reader sees whether production is among them.
type Locator map[string]diff.Overlay

// LocatorOf returns the one for a diff's targets.
func LocatorOf(d *diff.Result) Locator {
	l := Locator{}
	for i := 0; d.Review != nil && i < len(d.Review.Overlays); i++ {
		l[d.Review.Overlays[i].Label()] = d.Review.Overlays[i]
	}
	return l
}

// longList is how many characters a list of names may take before its names are counted.
const longList = 160

// Describe takes sorted labels.
func (l Locator) Describe(labels []string) string {
	var paths []string
	apps := map[string][]string{}
	for _, label := range labels {
		if o := l[label]; o.App != "" {
			cluster := cmp.Or(o.Destination, o.Cluster)
			apps[cluster] = append(apps[cluster], strings.TrimPrefix(o.App, o.Cluster+"/"))
		} else {
			paths = append(paths, label)
		}
	}
	parts := describeApps(apps)
	if paths != nil {
		parts = append(parts, describePaths(paths))
	}
	return strings.Join(parts, "; ")
}

// Clusters lists those of the apps among some targets, and the other targets themselves.
func (l Locator) Clusters(labels []string) string {
	var names []string
	for _, label := range labels {
		names = append(names, cmp.Or(l[label].Destination, l[label].Cluster, label))
	}
	slices.Sort(names)
	return Factor(slices.Compact(names))
}

// describeApps has a part for each set of clusters that have the same apps.
func describeApps(byCluster map[string][]string) (parts []string) {
	clusters, total := map[string][]string{}, 0
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		apps := Factor(byCluster[cluster])
		if len(apps) > longList {
			apps = diag.Count(len(byCluster[cluster]), "app")
		}
		if clusters[apps] == nil {
			parts = append(parts, apps)
		}
		clusters[apps], total = append(clusters[apps], cluster), total+len(byCluster[cluster])
	}
	for i, apps := range parts {
		parts[i] = apps + " on " + Factor(clusters[apps])
		if len(clusters[apps]) > 1 && strings.HasSuffix(apps, " apps") {
			parts[i] = apps + " on each of " + Factor(clusters[apps])
		}
	}
	if len(parts) > 1 && len(strings.Join(parts, "; ")) > 2*longList {
		return []string{diag.Count(total, "app") + " on " + Factor(slices.Sorted(maps.Keys(byCluster)))}
	}
	return parts
}

// describePaths cannot tell which directory stands for a cluster. So it counts a very long list by the first and the
// last name in which the paths differ, or else by the last alone, since one of those nearly always does.
func describePaths(paths []string) string {
	all := Factor(paths)
	prefix, middles, suffix := split(paths)
	byEnds := func(middle string) string {
		if first, rest, _ := strings.Cut(middle, "/"); strings.Contains(rest, "/") {
			return first + "/…/" + path.Base(rest)
		}
		return middle
	}
	byLast := func(middle string) string { return "…/" + path.Base(middle) }
	for _, pattern := range []func(string) string{byEnds, byLast} {
		counts := map[string]int{}
		for _, middle := range middles {
			counts[pattern(middle)]++
		}
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%s (%d)", name, counts[name]))
		}
		if counted := strings.Join(parts, ", "); len(all) > 3*longList && len(counted) < len(all)/2 {
			return fmt.Sprintf("%d overlays: %s%s%s", len(paths), prefix, braced(counted, prefix+suffix), suffix)
		}
	}
	return all
}

func braced(list, affix string) string {
	if affix == "" || !strings.Contains(list, ", ") {
		return list
	}
	return "{" + list + "}"
}

// Factor lists paths, with the directories that they all start and end with written once: a/{b, c}/d.
func Factor(paths []string) string {
	if len(paths) < 2 {
		return strings.Join(paths, "")
	}
	prefix, middles, suffix := split(paths)
	return prefix + braced(strings.Join(middles, ", "), prefix+suffix) + suffix
}

// split leaves each path at least one name of its own.
func split(paths []string) (prefix string, middles []string, suffix string) {
	prefix, suffix = paths[0], paths[0]
	for _, p := range paths {
		for prefix != "" && (!strings.HasSuffix(prefix, "/") || !strings.HasPrefix(p, prefix)) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	for _, p := range paths {
		for suffix != "" && (!strings.HasPrefix(suffix, "/") || !strings.HasSuffix(p[len(prefix):], suffix)) {
			suffix = suffix[1:]
		}
	}
	for _, p := range paths {
		middles = append(middles, p[len(prefix):len(p)-len(suffix)])
	}
	return prefix, middles, suffix
}
