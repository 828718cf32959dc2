package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/provenance"
	"kmt/internal/suggest"
)

func unmatchedPatches(in *checkedInput) {
	for _, e := range in.Matches {
		if e.Target != nil {
			in.reportUnmatched(e, func() string {
				return fmt.Sprintf("the target {%s} matches nothing, so the patch is ignored%s", describe(e.Target),
					targetHint(e))
			})
		}
	}
}

func unmatchedImages(in *checkedInput) {
	images := sync.OnceValue(in.Images)
	for _, e := range in.Matches {
		if e.Image != nil {
			in.reportUnmatched(e, func() string {
				return fmt.Sprintf("no container has the image %q%s", e.Image.Name, imageHint(e.Image.Name, images()))
			})
		}
	}
}

// noteMatches records the entries that have matched here.
func (in *checkedInput) noteMatches() {
	for _, e := range in.Matches {
		if e.Matched {
			in.matched = append(in.matched, cause{pos: e.Pos(), entry: entryOf(e)})
		}
	}
}

// entryOf tells an entry from others on its line. Its index would not do, as apps inherit one entry at any index.
func entryOf(e provenance.Match) string {
	if e.Image != nil {
		return "image " + e.Image.Name
	}
	return "target " + describe(e.Target)
}

func (in *checkedInput) reportUnmatched(e provenance.Match, message func() string) {
	if e.Matched || in.isUnknown(entryOf(e)) {
		return
	}
	f := finding(e.Pos(), e.Path(), "%s", message())
	f.entry = entryOf(e)
	// People put the comment beside the name or the target as readily as on the entry's first line.
	f.silenced = slices.ContainsFunc([]string{"name", "target", "path", "patch"}, func(key string) bool {
		return in.isSilenced(e.Pos(key))
	})
	in.add(f)
}

func describe(target *types.Selector) string {
	var parts []string
	for _, field := range [][2]string{
		{"group", target.Group}, {"version", target.Version}, {"kind", target.Kind}, {"namespace", target.Namespace},
		{"name", target.Name},
		{"labelSelector", target.LabelSelector}, {"annotationSelector", target.AnnotationSelector},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+": "+field[1])
		}
	}
	return strings.Join(parts, ", ")
}

func targetHint(e provenance.Match) string {
	target := e.Target
	var names []string
	for _, id := range e.Objects {
		if target.Kind != "" && id.Kind != target.Kind {
			continue
		}
		names = append(names, id.Name)
		switch {
		case id.Name != target.Name && e.In.NamePrefix+id.Name+e.In.NameSuffix == target.Name:
			return fmt.Sprintf("; patches run before namePrefix and nameSuffix, so use the name %q", id.Name)
		case id.Name != target.Name:
		case cmp.Or(target.Group, id.Group) != id.Group, cmp.Or(target.Version, id.Version) != id.Version:
			return fmt.Sprintf("; the apiVersion of %s/%s is %s", id.Kind, id.Name, id.ApiVersion())
		case target.Namespace != "" && target.Namespace == e.In.Namespace:
			return "; patches run before the namespace is set, so leave it out of the target"
		case target.Namespace != "" && target.Namespace != id.Namespace:
			return fmt.Sprintf("; %s/%s is in %s", id.Kind, id.Name, inWords(id.Namespace))
		}
	}
	return cmp.Or(suggest.Hint(target.Name, names), "; correct the target, or remove the entry")
}

func imageHint(name string, images []string) string {
	var names []string
	for _, image := range images {
		image, _, _ = strings.Cut(image, "@")
		if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
			image = image[:colon]
		}
		if strings.HasSuffix(image, "/"+name) || strings.HasSuffix(name, "/"+image) {
			return fmt.Sprintf(" (did you mean %q?)", image)
		}
		names = append(names, image)
	}
	return cmp.Or(suggest.Hint(name, names), "; correct the name, or remove the entry")
}
