package diff

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// An Ignore hides one field of every object, of a kind, or of one object.
type Ignore struct {
	kind, name string // empty for any
	path       manifest.Path
}

// ParseIgnore reads [KIND[.GROUP][/NAME]:]PATH.
func ParseIgnore(text string) (Ignore, error) {
	// Names and quoted keys may hold colons, but only a path has brackets.
	head, _, _ := strings.Cut(text, "[")
	colon := strings.LastIndex(head, ":")
	var ignore Ignore
	var named bool
	if colon >= 0 {
		ignore.kind, ignore.name, named = strings.Cut(text[:colon], "/")
		if ignore.kind == "" || named && ignore.name == "" {
			return Ignore{}, fmt.Errorf("%q does not start with a kind or an object, as in Deployment/web:spec.replicas", text)
		}
	}
	var err error
	ignore.path, err = manifest.ParsePath(text[colon+1:])
	return ignore, err
}

func (i Ignore) appliesTo(id manifest.ID) bool {
	stem, _ := realname.Stem(id.Name)
	return (i.kind == "" || strings.EqualFold(i.kind, id.Kind) || strings.EqualFold(i.kind, id.GroupKind().String())) &&
		(i.name == "" || i.name == id.Name || i.name == stem)
}

// Hides reports whether a field of an object is ignored.
func (o Options) Hides(id manifest.ID, field manifest.Path) bool {
	return slices.ContainsFunc(o.Ignore, func(i Ignore) bool { return i.appliesTo(id) && i.path.Covers(field) })
}

// remove edits the objects, any of which may be nil.
func (i Ignore) remove(id manifest.ID, objects ...*manifest.Object) {
	for _, o := range objects {
		if o != nil && i.appliesTo(id) {
			i.path.Remove(o.Object)
		}
	}
}
