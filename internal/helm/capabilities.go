package helm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kmt/internal/crd"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/validate"
)

// APIsOf returns what the CRDs among some objects add to Capabilities.APIVersions, in order.
func APIsOf(objects []*manifest.Object) (apis []string) {
	for _, o := range objects {
		if !o.Is(kinds.CRD) {
			continue
		}
		definition := crd.Read(o)
		for _, version := range definition.Versions {
			if api := definition.Kind.Group + "/" + version.Name; !version.Disabled {
				apis = append(apis, api, api+"/"+definition.Kind.Kind)
			}
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// GroupOf takes one of those.
func GroupOf(api string) string {
	group, _, _ := strings.Cut(api, "/")
	return group
}

// Among returns those that are in some groups.
func Among(apis, groups []string) []string {
	return slices.DeleteFunc(slices.Clone(apis), func(api string) bool { return !slices.Contains(groups, GroupOf(api)) })
}

// GroupsOf returns those of some APIs, in order.
func GroupsOf(apis []string) (groups []string) {
	for _, api := range apis {
		groups = append(groups, GroupOf(api))
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// apis are what a chart is told of its cluster. The zero value is for one that does not ask.
type apis struct {
	present []string
	// known are the groups of which present has all that there is. named are APIs of other groups that the release names.
	known, named []string
}

var (
	usesAPIs = memo.Regexp(`\bAPIVersions\b|\.Capabilities[^.\w]`)
	namedAPI = memo.Regexp(`\b[a-z0-9-]+(?:\.[a-z0-9-]+)+/v\d+(?:(?:alpha|beta)\d+)?(?:/[A-Z]\w*)?`)
)

func (j *job) findAPIs(kubeVersion string) (a apis) {
	asks, named := j.Chart.usage().asksForAPIs, slices.Clone(j.Chart.usage().apis)
	mask.EachText(j.Values, func(text string) { // a template may give it to tpl
		asks, named = asks || usesAPIs().MatchString(text), append(named, namedAPI().FindAllString(text, -1)...)
	})
	if !asks {
		return a
	}
	a.present = slices.Concat(j.APIVersions, j.ReleaseAPIs, j.ClusterAPIs,
		builtinAPIs(kubeVersion, j.KnowsOldAPIs))
	a.known = GroupsOf(slices.Concat(a.present, builtinAPIs(kubeVersion, true)))
	a.named = a.unknown(named)
	return a
}

// unknown returns, in order, those of some APIs whose group the cluster may or may not have.
func (a apis) unknown(some []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(some, func(api string) bool {
		return slices.Contains(a.known, GroupOf(api)) || !strings.Contains(GroupOf(api), ".")
	}))))
}

// flags serve the questions that are not replaced.
func (a apis) flags(hasAll bool) (flags []string) {
	all := a.present
	if hasAll {
		all = slices.Concat(all, a.named)
	}
	for some := range slices.Chunk(all, 500) { // an argument has a limit of its own
		flags = append(flags, "--api-versions="+strings.Join(some, ","))
	}
	return flags
}

// template answers the question that it is given.
func (a apis) template(hasAll bool) string {
	oneOf := func(texts []string) string {
		texts = slices.Clone(texts)
		for i, text := range texts {
			texts[i] = regexp.QuoteMeta(text)
		}
		return "^(?:" + strings.Join(texts, "|") + ")"
	}
	return fmt.Sprintf(`{{or (regexMatch %q .) (and %t (regexMatch "^[^/]+[.][^/]+/" .) (not (regexMatch %q .)))}}`,
		oneOf(a.present)+"$", hasAll, oneOf(a.known)+"/")
}

// builtinAPIs returns the versions and kinds that a release of Kubernetes serves by default.
func builtinAPIs(kubeVersion string, withOld bool) []string {
	const firstWithBetasOff = 24
	minor := validate.LatestMinor
	if v, err := semver.NewVersion(kubeVersion); err == nil {
		minor = int(v.Minor())
	}
	apis := []string{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService",
		"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/" + kinds.CRD.Kind}
	if withOld {
		apis = append(apis, "apiextensions.k8s.io/v1beta1")
	}
	for gvk := range kinds.Types().AllKnownTypes() {
		life := validate.LifecycleOf(gvk)
		isOn := !strings.Contains(gvk.Version, "alpha") &&
			(!strings.Contains(gvk.Version, "beta") || life.Introduced < firstWithBetasOff)
		if isOn && life.Introduced <= minor && (life.Removed == 0 || life.Removed > minor) && isResource(gvk.Kind) {
			apis = append(apis, gvk.GroupVersion().String(), gvk.GroupVersion().String()+"/"+gvk.Kind)
		} else if withOld {
			apis = append(apis, gvk.GroupVersion().String())
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

func isResource(kind string) bool {
	return !strings.HasSuffix(kind, "List") && !strings.HasSuffix(kind, "Options") && kind != "WatchEvent"
}
