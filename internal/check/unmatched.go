package check

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/provenance"
	"kmt/internal/suggest"
)

func unmatchedPatches(in *checkedInput) {
	for _, e := range in.Matches {
		if !e.Matched && e.Step.Kind.IsPatch() {
			in.reportUnmatched(e, "the target {%s} matches nothing, so the patch is ignored%s", describe(e.Target),
				targetHint(e))
		}
	}
}

func unmatchedReplacements(in *checkedInput) {
	for _, e := range in.Matches {
		switch {
		case e.Matched || e.Step.Kind != history.Replacement:
		case e.Has("reject"):
			in.reportUnmatched(e, "select {%s} matches nothing that reject leaves, so the value is not copied; "+
				"correct them, or remove the entry", describe(e.Target))
		default:
			in.reportUnmatched(e, "select {%s} matches nothing, so the value is not copied%s", describe(e.Target),
				targetHint(e))
		}
	}
}

func (in *checkedInput) reportUnmatched(e provenance.Match, format string, args ...any) {
	f := in.entryFinding(e, entryOf(e, matches), format, args...)
	if isBlanket(e) {
		f.Severity = diag.Warning
	}
	if !in.isUnknown(f.entry.entry) {
		in.add(f)
	}
}

// isBlanket reports whether an entry is written for whatever it may meet. That it meets nothing is then no sign
// that the deployment is wrong.
func isBlanket(e provenance.Match) bool {
	isInComponent := e.In.Kind == types.ComponentKind
	if e.Step.Image != nil {
		return isInComponent
	}
	isByLabel := e.Target.LabelSelector+e.Target.AnnotationSelector != ""
	isShared := isInComponent || e.Plugin != nil || e.IsInApp() && isByLabel
	return !namesObject(e.Target) && (isShared || e.Step.Kind == history.Replacement)
}

func namesObject(target *types.Selector) bool {
	return target.Name != "" && !strings.ContainsAny(target.Name, "*+")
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
	runsFirst := e.Step.Kind.IsPatch() && e.Plugin == nil
	var names []string
	for _, id := range e.Objects {
		if target.Kind != "" && id.Kind != target.Kind {
			continue
		}
		names = append(names, id.Name)
		switch {
		case runsFirst && id.Name != target.Name && e.In.NamePrefix+id.Name+e.In.NameSuffix == target.Name:
			return fmt.Sprintf("; patches run before namePrefix and nameSuffix, so use the name %q", id.Name)
		case id.Name != target.Name:
		case !matchesItself(id.Name):
			return fmt.Sprintf("; the name is a regular expression, so write %s", regexp.QuoteMeta(id.Name))
		case cmp.Or(target.Group, id.Group) != id.Group, cmp.Or(target.Version, id.Version) != id.Version:
			return fmt.Sprintf("; the apiVersion of %s/%s is %s", id.Kind, id.Name, id.ApiVersion())
		case runsFirst && target.Namespace != "" && target.Namespace == e.In.Namespace:
			return "; patches run before the namespace is set, so leave it out of the target"
		case target.Namespace != "" && target.Namespace != id.Namespace:
			return fmt.Sprintf("; %s/%s is in %s", id.Kind, id.Name, inWords(id.Namespace))
		}
	}
	return cmp.Or(suggest.Hint(target.Name, names), "; correct the target, or remove the entry")
}

func matchesItself(pattern string) bool {
	matches, _ := regexp.MatchString("^(?:"+pattern+")$", pattern) // the build has compiled it
	return matches
}
