package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/manifest"
)

// cure says how to make the value follow its object.
func (s staleMention) cure() string {
	here, there := s.by.id.Namespace, s.target.id.Namespace
	// kustomize follows a name only within a namespace.
	isInReach := here == there || s.by.isGlobalToKustomize() || s.target.isGlobalToKustomize()
	isWhole := s.value() == s.name
	switch {
	case s.isSubject() && s.isMoved() && isInReach && !s.isAmbiguous && s.isFollowed():
		return "remove the subject's namespace, and kustomize fills it in"
	case s.by.builtin && s.evidence == knownField && s.namespace != "" && there == "":
		return fmt.Sprintf("kustomize looks for it in %s, and it has none; give it that one", inWords(s.namespace))
	case !isInReach && s.namespace == "" && !s.by.isClusterScoped && !s.target.isClusterScoped &&
		(s.evidence == knownField || !s.isRenamed() || s.target.isHashed && isWhole):
		what := "it"
		if !s.isRenamed() {
			return "give both the same namespace"
		}
		if s.target.isHashed {
			what = fmt.Sprint("the generator at ", s.generator())
		}
		return fmt.Sprintf("%s is in %s, and this object in %s; give both the same", what, inWords(there), inWords(here))
	case isWhole && isInReach && !s.isAmbiguous && s.isFollowed() && s.fieldSpec() != "" && s.hasPathToItself():
		return s.byConfiguration()
	case s.target.isHashed && s.isRenamed():
		return fmt.Sprintf("kustomize cannot add a hash here; set options.disableNameSuffixHash in the generator at %s",
			s.generator())
	}
	var copies []copying
	if s.isRenamed() {
		copies = append(copies, copying{s.target, "name", s.name})
	}
	if s.isMoved() {
		copies = append(copies, copying{s.target, "namespace", s.namespace})
	}
	return s.byReplacements(copies...)
}

// isGlobalToKustomize reports whether the build knew that the object is cluster-scoped.
func (l *lineage) isGlobalToKustomize() bool {
	return l.builtin && l.isClusterScoped || l.in.known[l.id.GroupKind()].ClusterScoped
}

func (s staleMention) generator() diag.Position {
	if texts := s.target.Texts(history.Generator); texts != nil {
		return texts[0].Pos(texts[0].Root)
	}
	return s.target.Locate(namePath).Pos
}

// isFollowed reports whether kustomize remembers the old name. It keeps no note of a replacement.
func (s staleMention) isFollowed() bool {
	kind := s.renaming().Step.Kind
	return !s.isRenamed() || kind.IsPatch() ||
		slices.Contains([]history.Kind{history.Prefix, history.Suffix, history.Hash}, kind)
}

// hasPathToItself reports whether a field spec would leave other values alone. That of a variable or a flag reaches all
// of them, so it is worth the risk only for a hash, which nothing else can add, and while no other has the value.
func (s staleMention) hasPathToItself() bool {
	own := siteOf(s.by, s.path, s.name)
	if own.role != setting || len(s.path.Keys()) == len(s.path) {
		return true
	}
	return s.target.isHashed && !slices.ContainsFunc(s.by.in.objects, func(o *checkedObject) bool {
		for at, text := range manifest.Find[string](o.Fields(), nil, s.fieldSpec()) {
			if text == s.name && o.GetKind() == s.by.id.Kind && newSite(own.kind, o.Fields(), at, text).noun != own.noun {
				return true
			}
		}
		return false
	})
}

// fieldSpec returns the path at which a nameReference would mend the value, or "" if none would.
func (s staleMention) fieldSpec() string {
	keys := s.path.Keys()
	if s.isMoved() {
		// Given a mapping, kustomize sets its name and namespace, if that is the first that the object had.
		first := s.target.namespaces[0]
		if keys[len(keys)-1] != "name" || s.namespace != first && (first != "" || s.namespace != "default") ||
			!s.target.HasStep(history.Namespace) {
			return ""
		}
		keys = keys[:len(keys)-1]
	}
	return manifest.Pattern(keys...)
}

func (s staleMention) byConfiguration() string {
	why := "kustomize does not know that this field is a reference; "
	if s.evidence == knownField && s.by.builtin {
		why = "kustomize does not follow this reference; "
	} else if s.evidence == knownField && s.namespace == "" && s.by.in.known == nil && s.by.in.withSchema == nil {
		why += "add a schema for the kind (see kmt schema merge), or "
	}
	return fmt.Sprintf("%slist a file under configurations that holds nameReference: "+
		"[{kind: %s, fieldSpecs: [{kind: %s, path: %s}]}]", why, s.target.id.Kind, s.by.id.Kind, s.fieldSpec())
}

// A copying puts the name or the namespace of an object in the place of an old one.
type copying struct {
	from     *lineage
	key, old string
}

// byReplacements gives the entries that would mend a value or, if no delimiter sets a part off, the text to write.
func (m mention) byReplacements(copies ...copying) string {
	var entries, edits []string
	for _, c := range copies {
		edits = append(edits, fmt.Sprintf("%q to %q", c.old, manifest.Get[string](c.from.Fields(), "metadata", c.key)))
		part := m
		if c.key == "namespace" && m.namespaceAt != nil {
			part.path = m.namespaceAt
		}
		if options, isSetOff := optionsFor(part.value(), c.old); isSetOff {
			entries = append(entries, fmt.Sprintf(
				"{source: {kind: %s, name: %s, fieldPath: metadata.%s}, targets: [{select: {kind: %s, name: %s}, "+
					"fieldPaths: [%s]%s}]}", c.from.id.Kind, c.from.unhashedName(), c.key, m.by.id.Kind, m.by.unhashedName(),
				fieldPath(part.path), options))
		}
	}
	// The line may be in a base, which other overlays rename in other ways or not at all.
	edit := "patch " + strings.Join(edits, " and ") + " in that overlay alone"
	if len(entries) < len(copies) || len(copies) > 1 {
		return edit
	}
	return edit + ", or add to its replacements: " + entries[0]
}

// unhashedName is the one that the object has when replacements run.
func (l *lineage) unhashedName() string {
	if l.isHashed && len(l.names) > 1 {
		return l.names[len(l.names)-2]
	}
	return l.id.Name
}

// optionsFor returns the options by which a replacement sets just one part of a value.
func optionsFor(value, part string) (options string, isSetOff bool) {
	if value == part {
		return "", true
	}
	for _, delimiter := range []string{".", ":", "/", "=", ","} {
		parts := strings.Split(value, delimiter)
		if i := slices.Index(parts, part); i >= 0 && strings.Count(value, part) == 1 && !strings.Contains(value, "\n") {
			return fmt.Sprintf(", options: {delimiter: '%s', index: %d}", delimiter, i), true
		}
	}
	return "", false
}

// fieldPath writes a path as replacements take it.
func fieldPath(path manifest.Path) string {
	var steps []string
	for _, step := range path {
		switch {
		case step.InList:
			steps = append(steps, strconv.Itoa(step.Index))
		case strings.Contains(step.Key, "."):
			steps = append(steps, "["+step.Key+"]")
		default:
			steps = append(steps, step.Key)
		}
	}
	return "'" + strings.Join(steps, ".") + "'"
}

func inWords(namespace string) string {
	if namespace == "" {
		return "no namespace"
	}
	return "namespace " + namespace
}
