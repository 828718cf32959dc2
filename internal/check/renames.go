package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A lineage is an object, with each name and namespace that it has had in the build, the first one first.
type lineage struct {
	*checkedObject
	id                manifest.ID
	names, namespaces []string
	// affixes are what the build put before and after its first name, apart from a hash.
	affixes         [2]string
	isHashed        bool
	isClusterScoped bool
}

func lineageOf(o *checkedObject) *lineage {
	l := &lineage{checkedObject: o, id: o.ID()}
	l.isClusterScoped, _ = o.scope()
	for _, layer := range o.Layers() {
		_, metadata := manifest.MergedEntry(layer.Tree, "metadata")
		name := manifest.Scalar(metadata, "name")
		l.names, l.namespaces = append(l.names, name), append(l.namespaces, manifest.Scalar(metadata, "namespace"))
		l.isHashed = l.isHashed || layer.Step.Kind == history.Hash
		if !l.isHashed {
			l.affixes[0], l.affixes[1], _ = strings.Cut(name, l.names[0])
		}
	}
	l.names, l.namespaces = slices.Compact(l.names), slices.Compact(l.namespaces)
	return l
}

// scope says whether the object's kind has no namespace. With no CRD at hand, that is guessed from the kind's name.
func (o *checkedObject) scope() (isClusterScoped, isKnown bool) {
	if o.definition != nil {
		return o.definition.ClusterScoped, true
	}
	if kind, isKnown := o.in.known.Lookup(o.GroupVersionKind().GroupKind()); isKnown || o.builtin {
		return kind.ClusterScoped, true
	}
	return strings.HasPrefix(o.GetKind(), "Cluster") && o.GetKind() != "Cluster", false
}

// namespace is "" if the object has none, or can have none.
func (l *lineage) namespace() string {
	if l.isClusterScoped {
		return ""
	}
	return l.id.Namespace
}

// wasIn reports whether the object is, or ever was, in a namespace.
func (l *lineage) wasIn(namespace string) bool { return slices.Contains(l.namespaces, namespace) }

// A mention is a value that names an object, or seems to.
type mention struct {
	by   *lineage
	path manifest.Path
	name string
	// namespace is "" unless it is written out: in the field at namespaceAt or, if that is nil, in the same value.
	namespace   string
	namespaceAt manifest.Path
	fits        func(schema.GroupKind) bool
	evidence    evidence
}

// wantedNamespace returns where the object is looked for, or "" if that is not known.
func (m mention) wantedNamespace() string { return cmp.Or(m.namespace, m.by.namespace()) }

func (m mention) isSubject() bool {
	return m.evidence == knownField && m.by.builtin && m.path[0].Key == "subjects"
}

// An evidence is the reason to take a value for a name.
type evidence int

const (
	knownField evidence = iota
	// copied values were put there by a replacement that read the object's name.
	copied
	// suggested values are in a field whose name or shape is that of a reference.
	suggested
	// bareValue is any value at all. It counts only for a generated object that nothing else uses.
	bareValue
)

// A staleMention is one of an object that is no longer there.
type staleMention struct {
	mention
	target *lineage
	// isAmbiguous says that several objects had the name, and that kustomize would choose none.
	isAmbiguous bool
}

func (s staleMention) isRenamed() bool { return s.name != s.target.id.Name }

func (s staleMention) isMoved() bool {
	there := s.target.namespace()
	return s.namespace != "" && there != "" && s.namespace != there
}

// renames indexes the objects of a build by all their names.
type renames struct {
	in      *checkedInput
	objects []*lineage
	byName  map[string]map[schema.GroupKind][]*lineage
	built   map[manifest.ID]bool
	// known are the references that kmt is sure of, and used the objects that they name.
	known []mention
	used  map[manifest.ID]bool
	// bindings are those that name each ServiceAccount, and occupied the namespaces that hold an object.
	bindings map[manifest.ID][]*lineage
	occupied map[string]bool
}

// renamesIn returns nil unless the build has renamed or moved some object.
func renamesIn(in *checkedInput) *renames {
	r := &renames{
		in: in, byName: map[string]map[schema.GroupKind][]*lineage{}, built: map[manifest.ID]bool{},
		used: map[manifest.ID]bool{}, bindings: map[manifest.ID][]*lineage{}, occupied: map[string]bool{},
	}
	for _, o := range in.objects {
		r.objects = append(r.objects, lineageOf(o))
	}
	if !slices.ContainsFunc(r.objects, func(l *lineage) bool { return len(l.names) > 1 || len(l.namespaces) > 1 }) {
		return nil
	}
	for _, l := range r.objects {
		r.built[l.id], r.occupied[l.namespace()] = true, true
		for _, name := range l.names {
			if r.byName[name] == nil {
				r.byName[name] = map[schema.GroupKind][]*lineage{}
			}
			r.byName[name][l.id.GroupKind()] = append(r.byName[name][l.id.GroupKind()], l)
		}
		for _, ref := range in.known.AllReferences(l.Object.Object) {
			m := mentionOf(l, ref)
			r.known, r.used[ref.Target] = append(r.known, m), true
			if m.isSubject() {
				r.bindings[ref.Target] = append(r.bindings[ref.Target], l)
			}
		}
	}
	delete(r.byName, "")
	return r
}

func mentionOf(by *lineage, ref kinds.Reference) mention {
	m := mention{by: by, path: ref.Path, name: ref.Target.Name, fits: only(ref.Target.GroupKind())}
	at := ref.Path[:len(ref.Path)-1].Key("namespace")
	if written, _ := at.Lookup(by.Fields()); manifest.Get[string](written) == ref.Target.Namespace {
		m.namespace, m.namespaceAt = ref.Target.Namespace, at
	}
	return m
}

func only(wanted ...schema.GroupKind) func(schema.GroupKind) bool {
	return func(kind schema.GroupKind) bool { return slices.Contains(wanted, kind) }
}

// resolve finds the object that a mention has lost, if it has lost one.
func (r *renames) resolve(m mention) (_ staleMention, isStale bool) {
	here := m.wantedNamespace()
	var lost []*lineage
	byKind := r.byName[m.name]
	for _, kind := range slices.SortedFunc(maps.Keys(byKind), compareKinds) {
		if !m.fits(kind) {
			continue
		}
		if r.built[manifest.ID{Group: kind.Group, Kind: kind.Kind, Namespace: here, Name: m.name}] {
			return staleMention{}, false
		}
		for _, target := range byKind[kind] {
			if there := target.namespace(); target.id.Name == m.name && (there == "" || here == "") {
				return staleMention{}, false
			}
			if r.means(m, target) {
				lost = append(lost, target)
			}
		}
	}
	if lost == nil {
		return staleMention{}, false
	}
	// Of the copies of one base, take the one that went the same way.
	distance := func(target *lineage) (d int) {
		if target.namespace() != m.by.namespace() {
			d += 2
		}
		if target.affixes != m.by.affixes {
			d++
		}
		return d
	}
	target := slices.MinFunc(lost, func(a, b *lineage) int { return distance(a) - distance(b) })
	isUnknown := slices.ContainsFunc([]string{m.name, here, target.id.Name, target.id.Namespace}, r.in.isUnknown)
	return staleMention{m, target, len(lost) > 1 && distance(target) > 0}, !isUnknown
}

func compareKinds(a, b schema.GroupKind) int {
	return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Group, b.Group))
}

// means reports whether a mention that finds nothing was meant for an object that has had its name.
func (r *renames) means(m mention, target *lineage) bool {
	here, there := m.wantedNamespace(), target.namespace()
	// One that is in use in its own namespace may merely share the name.
	isUnused := !r.used[target.id]
	switch {
	case m.evidence != knownField && target == m.by, m.evidence == bareValue && !target.isHashed:
		return false
	case m.evidence == suggested && m.path[len(m.path)-1].Key == strings.ToLower(target.id.Kind) &&
		manifest.Get[string](target.Fields(), "spec", "name") == m.name: // as database means a Database's spec.name
		return false
	case here == there || here == "" || target.isClusterScoped:
		return true
	case m.namespace != "" && target.wasIn(here):
		return true
	case m.namespace != "" && target.wasIn("") && (here == "default" || m.by.wasIn(here)):
		return true
	case m.namespace != "" && m.isSubject():
		return target.wasIn("") && (there == "" || !r.occupied[here]) && !slices.Contains(r.bindings[target.id], m.by)
	case m.namespace != "":
		return isUnused && (there == "" || m.evidence == knownField && target.wasIn("") && !r.occupied[here])
	case target.isHashed && m.evidence == knownField:
		return there == "" || isUnused
	}
	// binding-moved reports a binding that has left its Role.
	return isUnused && (there == "" || target.wasIn(here) || m.by.wasIn(there) && m.path[0].Key != "roleRef")
}

// stale returns those of some mentions that name nothing, in the build or in any other app of its cluster.
func (r *renames) stale(mentions []mention) (found []staleMention) {
	for _, m := range mentions {
		if s, isStale := r.resolve(m); isStale {
			found = append(found, s)
		}
	}
	if found == nil {
		return nil
	}
	others := map[string][]*manifest.Object{}
	for o := range r.in.neighbours() {
		if name := o.GetName(); r.byName[name] != nil {
			others[name] = append(others[name], o)
		}
	}
	return slices.DeleteFunc(found, func(s staleMention) bool {
		return slices.ContainsFunc(others[s.name], func(o *manifest.Object) bool {
			return s.fits(o.ID().GroupKind()) &&
				(s.target.isClusterScoped || mayShare(o.GetNamespace(), s.wantedNamespace()))
		})
	})
}
