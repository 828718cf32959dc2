package helm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kmt/internal/crd"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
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

// patternOf matches some APIs, and any of some groups.
func patternOf(apis, groups []string) string {
	var choices []string
	for _, api := range apis {
		choices = append(choices, regexp.QuoteMeta(api))
	}
	for _, group := range groups {
		choices = append(choices, regexp.QuoteMeta(group)+"/.*")
	}
	return "^(?:" + strings.Join(choices, "|") + ")$"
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
