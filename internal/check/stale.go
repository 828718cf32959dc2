package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
)

// staleNames finds values that hold the old name or namespace of an object that the build renamed or moved.
func staleNames(in *checkedInput) {
	r := in.renames()
	if r == nil {
		return
	}
	guessed := r.guess()
	found := r.stale(slices.Concat(r.known, guessed.mentions))
	slices.SortStableFunc(found, func(a, b staleMention) int { return int(a.evidence - b.evidence) })
	isReported, isExplained := map[field]bool{}, map[*lineage]bool{}
	for _, s := range found {
		at := field{s.by, s.path.String()}
		if s.evidence == bareValue && (isExplained[s.target] || guessed.hashesInUse[s.target.id.Name]) || isReported[at] {
			continue
		}
		isReported[at], isExplained[s.target] = true, s.evidence != bareValue
		if s.isMoved() && s.namespaceAt != nil {
			isReported[field{s.by, s.namespaceAt.String()}] = true
		}
		if !s.missesHash() {
			s.report(r.isCertain(s))
		}
	}
	r.reportLeftNamespaces(slices.DeleteFunc(guessed.namespaces, func(m mention) bool {
		return isReported[field{m.by, m.path.String()}]
	}))
}

// A field is a path in one object.
type field struct {
	object *lineage
	path   string
}

// isCertain reports whether the value can have no other meaning.
func (r *renames) isCertain(s staleMention) bool {
	if s.isSubject() && s.isMoved() && !s.target.wasIn(s.namespace) {
		// It may let in a namesake from elsewhere, if the account here has a binding of its own.
		return s.by.isClusterScoped || r.bindings[s.target.id] == nil
	}
	// A custom resource may name an object that its operator's namespace has, and that only shares the name.
	if !s.by.builtin && s.namespace != "" && s.namespace != "default" && !s.target.wasIn(s.namespace) &&
		!s.by.wasIn(s.namespace) && !s.target.isHashed {
		return false
	}
	if s.evidence == copied { // a name may also be copied as a mere word
		return s.target.isHashed && siteOf(s.by, s.path, s.value()).spells(s.target.id.GroupKind())
	}
	return s.evidence == knownField
}

func (s staleMention) report(isCertain bool) {
	severity, verb := diag.Warning, "seems to name"
	if isCertain {
		severity, verb = diag.Error, "names"
	}
	at, old := s.path, fmt.Sprintf("%s %q", s.target.id.Kind, s.name)
	var changes []string
	if s.isRenamed() {
		changes = append(changes, fmt.Sprintf("%s renamed it to %q", s.renaming().Pos(), s.target.shownName()))
	} else if s.isMoved() && s.namespaceAt != nil {
		at = s.namespaceAt
	}
	if s.isMoved() || !s.isRenamed() {
		old += " in " + inWords(s.wantedNamespace())
		changes = append(changes, fmt.Sprintf("%s put it in %s", s.target.Locate(namespacePath).Pos,
			inWords(s.target.id.Namespace)))
	}
	s.by.reportAs(severity, at, "this %s %s, but %s; %s", verb, old, strings.Join(changes, " and "), s.cure())
}

var (
	namePath      = manifest.Keys("metadata", "name")
	namespacePath = manifest.Keys("metadata", "namespace")
)

// renaming returns the change that took the name from the target.
func (s staleMention) renaming() (last provenance.Change) {
	for _, c := range s.target.History(namePath) {
		if _, old := c.Old(); c.Action == provenance.Changed && old == s.name || last.Step == nil {
			last = c
		}
	}
	return last
}

// value returns the whole text that the name is in.
func (m mention) value() string {
	value, _ := m.path.Lookup(m.by.Fields())
	return manifest.Get[string](value)
}

func (l *lineage) shownName() string {
	id, _ := mask.Identity(l.Object.Object)
	return id.Name
}

// reportLeftNamespaces takes values that seem to be namespaces, and reports those that the build has left empty.
func (r *renames) reportLeftNamespaces(mentions []mention) {
	if mentions == nil {
		return
	}
	isInUse := maps.Clone(r.occupied)
	for o := range r.in.neighbours() {
		isInUse[o.GetNamespace()] = true
		if o.Is(kinds.Namespace) {
			isInUse[o.GetName()] = true
		}
	}
	for _, m := range mentions {
		isBuilt := r.built[manifest.ID{Kind: kinds.Namespace.Kind, Name: m.name}]
		if now := m.by.id.Namespace; !isInUse[m.name] && !isBuilt && now != "" && !r.in.isUnknown(m.name) {
			m.by.reportAs(diag.Warning, m.path, "this seems to name namespace %s, but %s moved all that was there to %s; %s",
				m.name, m.by.Locate(namespacePath).Pos, now, m.byReplacements(copying{m.by, "namespace", m.name}))
		}
	}
}

// reportAs is report with a severity. Each field has a finding of its own, even if one line sets many.
func (o *checkedObject) reportAs(severity diag.Severity, path manifest.Path, format string, args ...any) {
	from := o.Locate(path)
	f := finding(from.Pos, path, format, args...)
	f.Severity, f.Approximate = severity, from.Approximate
	o.add(f)
}
