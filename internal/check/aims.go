package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/build"
	"kmt/internal/suggest"
)

// missedAims reports the patches and images entries that matched nothing.
func (p *Part) missedAims(trace *build.Trace) {
	for _, aim := range trace.Aims {
		f := Finding{Rule: PatchNoMatch, Pos: aim.In.Pos(aim.Field), Path: aim.Field}
		if aim.Image != nil {
			f.Rule = ImageNoMatch
		}
		if !aim.Missed {
			p.matched = append(p.matched, f.cause())
			continue
		}
		if aim.Image != nil {
			f.Message = fmt.Sprintf("no container has the image %q%s", aim.Image.Name, imageHint(aim.Image.Name, trace.Images()))
		} else {
			f.Message = fmt.Sprintf("the target {%s} matches nothing, so the patch is ignored%s", describe(aim.Target), targetHint(aim, trace))
		}
		// People put the comment beside the name or the target as readily as on the entry's first line.
		f.silenced = slices.ContainsFunc([]string{"name", "target", "path", "patch"}, func(key string) bool {
			return p.isSilenced(aim.In.Pos(aim.Field.Key(key)), f.Rule)
		})
		p.add(f)
	}
}

func describe(target *types.Selector) string {
	var parts []string
	for _, field := range [][2]string{
		{"group", target.Group}, {"version", target.Version}, {"kind", target.Kind}, {"namespace", target.Namespace}, {"name", target.Name},
		{"labelSelector", target.LabelSelector}, {"annotationSelector", target.AnnotationSelector},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+": "+field[1])
		}
	}
	return strings.Join(parts, ", ")
}

func targetHint(aim build.Aim, trace *build.Trace) string {
	target := aim.Target
	var names []string
	for _, o := range trace.Objects {
		if target.Kind != "" && o.GetKind() != target.Kind || len(o.Layers) == 0 || o.Layers[0].Kind > build.Generator || !aim.In.Reaches(o.Layers[0].In) {
			continue
		}
		_, metadata := entry(o.Layers[0].Node(), "metadata")
		name := scalar(metadata, "name") + scalar(o.Layers[0].Node(), "name")
		names = append(names, name)
		switch version := o.GetAPIVersion(); {
		case name != target.Name && aim.In.NamePrefix+name+aim.In.NameSuffix == target.Name:
			return fmt.Sprintf("; patches run before namePrefix and nameSuffix, so use the name %q", name)
		case name != target.Name:
		case target.Group != "" && target.Group != o.GroupVersionKind().Group, target.Version != "" && target.Version != o.GroupVersionKind().Version:
			return fmt.Sprintf("; the apiVersion of %s/%s is %s", o.GetKind(), name, version)
		case target.Namespace != "" && target.Namespace == aim.In.Namespace:
			return "; patches run before the namespace is set, so leave it out of the target"
		case target.Namespace != "" && target.Namespace != o.GetNamespace():
			return fmt.Sprintf("; %s/%s is in %s", o.GetKind(), name, inWords(o.GetNamespace()))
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
