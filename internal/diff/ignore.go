package diff

import (
	"fmt"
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

func (i Ignore) hides(id manifest.ID, field manifest.Path) bool {
	return i.appliesTo(id) && i.path.Covers(field)
}

// remove edits the objects, any of which may be nil.
func (i Ignore) remove(id manifest.ID, objects ...*manifest.Object) {
	for _, o := range objects {
		if o != nil && i.appliesTo(id) {
			without(o.Object, i.path)
		}
	}
}

// without removes what path selects, and reports whether that left nothing of value.
// A mapping that held only the ignored field would otherwise differ from none.
func without(value any, path manifest.Path) (rest any, gone bool) {
	if len(path) == 0 {
		return nil, true
	}
	switch value := value.(type) {
	case manifest.Fields:
		key := path[0].Key
		if child, ok := value[key]; ok && !path[0].InList {
			value[key], gone = without(child, path[1:])
			if gone {
				delete(value, key)
			}
			return value, len(value) == 0
		}
	case []any:
		kept := []any{}
		for index, item := range value {
			gone = false
			if path[0].Selects(manifest.Path(nil).Item(index, item)[0]) {
				item, gone = without(item, path[1:])
			}
			if !gone {
				kept = append(kept, item)
			}
		}
		return kept, len(kept) == 0 && len(value) > 0
	}
	return value, false
}
