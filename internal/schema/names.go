package schema

import (
	"maps"
	"path"
	"slices"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// keySelectors are how Kubernetes describes the key of its two selectors, which are otherwise alike.
var keySelectors = map[string]k8s.GroupKind{
	"The key of the secret to select from": kinds.Secret, "The key to select": kinds.ConfigMap,
}

// selectedBy returns the kind whose key a field with this description picks, or the zero kind.
func selectedBy(description string) k8s.GroupKind {
	first, _, _ := strings.Cut(description, ".")
	return keySelectors[first]
}

// learnNames finds the fields of one mapping that hold an image or name another object.
func (l *learner) learnNames(at string, object *schemaNode) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, below := l.property(object, name), join(at, name)
		item := field
		if field.isList() {
			item = l.resolve(field.Items)
		}
		switch {
		case !kinds.IsPath(below) || strings.ContainsAny(name, `/\`):
		case item.Type == "string":
			l.learnName(below, object, field.isList())
		case name == "volumes" && len(item.Properties) == 0 && (field.isList() || field.Type == ""):
			// A pod's volumes are so large a type that many a CRD leaves them untyped.
			for _, ref := range kinds.PodReferences {
				if strings.HasPrefix(ref.Path, "volumes/") {
					l.addReference(join(at, ref.Path), ref.Target, false)
				}
			}
		}
	}
}

// learnName takes a string, or a list of them, and the mapping that holds it.
func (l *learner) learnName(at string, holder *schemaNode, isList bool) {
	name, holderName := path.Base(at), path.Base(path.Dir(at))
	target, hasHolder, found := kinds.ByShape(strings.Split(at, "/"))
	if !found && name == "name" {
		target, hasHolder = l.namedBy(holderName, holder), true
	}
	switch {
	case !target.Empty():
		l.addReference(at, target, hasHolder && (holder.has("namespace") || holder.has("kind")))
	case isList:
	case strings.HasSuffix(at, "volumes/image/reference"):
		if !hasImageVolumes(strings.TrimSuffix(at, "/volumes/image/reference")) {
			l.kind.Images = append(l.kind.Images, at)
		}
	case kinds.IsImage(strings.Split(at, "/")):
		l.kind.Images = append(l.kind.Images, at)
	}
}

// namedBy returns the kind of a selector or a bare reference of Kubernetes' own, whatever its field is called.
func (l *learner) namedBy(field string, holder *schemaNode) k8s.GroupKind {
	for name := range holder.Properties {
		if !slices.Contains([]string{"name", "key", "optional", "namespace"}, name) {
			return k8s.GroupKind{}
		}
	}
	field = strings.TrimSuffix(field, "Refs")
	switch {
	case kinds.EndsInWord(field, "secret"):
		return kinds.Secret
	case kinds.EndsInWord(field, "configMap"):
		return kinds.ConfigMap
	}
	return l.property(holder, "key").selects
}

// addReference leaves out what a pod's own fields give anyway. The field says what kind it names, so even stock
// kustomize, which goes by the name alone, can follow a qualified one.
func (l *learner) addReference(at string, target k8s.GroupKind, isQualified bool) {
	isAt := func(spec string) bool {
		return slices.ContainsFunc(kinds.PodReferences, func(ref kinds.ReferenceRule) bool {
			return join(spec, ref.Path) == at
		})
	}
	if slices.ContainsFunc(l.kind.PodSpecs, isAt) && !within(at, l.kind.Except...) {
		return
	}
	groups := l.kind.References
	i := slices.IndexFunc(groups, func(g kinds.ReferenceGroup) bool {
		return g.To[0] == target.String() && g.Qualified == isQualified
	})
	if i < 0 {
		i, groups = len(groups), append(groups, kinds.ReferenceGroup{
			To: []string{target.String()}, Qualified: isQualified, Stock: isQualified,
		})
	}
	groups[i].Paths = append(groups[i].Paths, at)
	l.kind.References = groups
}

// withReferences returns some groups and then those of more, which alone speaks for the paths that it has.
func withReferences(some []kinds.ReferenceGroup, more kinds.Kind) (all []kinds.ReferenceGroup) {
	if !more.HasShapes() || some == nil {
		return more.References
	}
	taken := more.Except
	for _, group := range more.References {
		taken = slices.Concat(taken, group.Paths)
	}
	if taken == nil {
		return some
	}
	for _, group := range some {
		group.Paths = outside(group.Paths, taken)
		if len(group.Paths) > 0 {
			all = append(all, group)
		}
	}
	return append(all, more.References...)
}

func outside(paths, roots []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(at string) bool { return within(at, roots...) })
}

// imagesIn returns the paths at which the objects of a kind with no schema have images.
func (t *Tree) imagesIn(gvk GVK) (paths []string) {
	objects := t.writtenFor(gvk)
	for _, o := range objects {
		for _, at := range kinds.Images(o) {
			if CanName(at.Keys()) {
				paths = append(paths, manifest.Pattern(at.Keys()...))
			}
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(at string) bool {
		keys := manifest.PatternKeys(at)
		return slices.ContainsFunc(objects, func(o *manifest.Object) bool { return !hasOnlyScalars(o.Object, keys) })
	})
}

// hasOnlyScalars reports whether kustomize can follow some keys through a value. It fails if it meets a scalar on the
// way, or anything else at the end, such as an image with its tag in a field of its own.
func hasOnlyScalars(value any, keys []string) bool {
	switch value := value.(type) {
	case nil:
		return true
	case []any:
		return len(keys) > 0 && !slices.ContainsFunc(value, func(item any) bool { return !hasOnlyScalars(item, keys) })
	case manifest.Fields:
		return len(keys) > 0 && hasOnlyScalars(value[keys[0]], keys[1:])
	}
	return len(keys) == 0
}
