package plan

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// foldSchemas takes the deltas of a CRD, and gives one edit to the schema of each version that has more than a few
// small ones.
func foldSchemas(deltas []delta) (rest []delta, edits []Edit) {
	const few = 3
	for len(deltas) > 0 {
		depth := slices.IndexFunc(deltas[0].path, isSchema)
		root, n := deltas[0].path[:depth+1], 1
		for depth >= 0 && n < len(deltas) && root.Covers(deltas[n].path) {
			n++
		}
		own := deltas[:n]
		deltas = deltas[n:]
		if depth >= 0 && (n > few || slices.ContainsFunc(own, isLarge)) {
			edits = append(edits, schemaEdit(root, own))
			continue
		}
		for _, d := range own {
			if names, keyword := propertyAt(d.path[depth+1:]); depth >= 0 && keyword != "" {
				d.path = root[:depth].Key(names...).Key(keyword)
			}
			rest = append(rest, d)
		}
	}
	return rest, edits
}

func isSchema(step manifest.Step) bool { return step.Key == "openAPIV3Schema" }

func isLarge(d delta) bool {
	_, oldIsMapping := d.old.value.(manifest.Fields)
	_, newIsMapping := d.new.value.(manifest.Fields)
	return oldIsMapping || newIsMapping || d.edit().Lines != nil
}

// schemaEdit names the fields that go, since the server drops their values from the stored objects.
func schemaEdit(root manifest.Path, deltas []delta) Edit {
	var removed []string
	added, described, other := 0, 0, 0
	for _, d := range deltas {
		names, keyword := propertyAt(d.path[len(root):])
		switch {
		case keyword == "description":
			described++
		case keyword != "" && keyword != "properties" || d.old.exists && d.new.exists:
			other++
		case d.new.exists:
			added++
		default:
			removed = append(removed, strings.Join(names, "."))
		}
	}
	var parts []string
	for _, part := range []struct {
		n            int
		noun, phrase string
	}{
		{len(removed), "field", " removed (" + diag.Some(removed, 1) + ")"}, {added, "field", " added"},
		{other, "rule", " changed"}, {described, "description", " changed"},
	} {
		if part.n > 0 {
			parts = append(parts, diag.Count(part.n, part.noun)+part.phrase)
		}
	}
	key := []byte(Field(root))
	for _, d := range deltas {
		key = fmt.Appendf(key, "%q %s %s", d.path, encode(d.old.value), encode(d.new.value))
	}
	return Edit{
		Field: Field(root[:len(root)-1]), Summary: strings.Join(parts, ", "), path: root, key: string(key), weight: vital,
	}
}

// propertyAt returns the field that a path into a schema describes, and the keyword that it ends in, if any.
func propertyAt(path manifest.Path) (names []string, keyword string) {
	for _, step := range path {
		if keyword == "properties" {
			names, keyword = append(names, step.Key), ""
		} else if !step.InList {
			keyword = step.Key
		}
	}
	return names, keyword
}
