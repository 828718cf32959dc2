package diff

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// An Image is one that an object starts to use. Old is the one in its place before, or "".
type Image struct {
	Field    manifest.Path
	Old, New string
}

// findImages goes by shape too, so that it finds those in a chart's values and in an operator's resources.
func (c *Change) findImages(known kinds.Table) {
	if c.New.Is(kinds.CRD) || c.New.Is(kinds.ConfigMap) || c.New.Is(kinds.Secret) {
		return
	}
	kind, _ := known.Lookup(c.ID.GroupKind())
	seen := map[string]bool{}
	// visit reports whether there may be an image below a field.
	visit := func(at manifest.Path, value any) bool {
		if len(at) == 0 {
			return true
		}
		key, image := at[len(at)-1].Key, Image{Field: at, New: imageIn(value)}
		isShapedSo := key == "image" || strings.HasSuffix(key, "Image") && strings.ContainsAny(image.New, "/:")
		if image.New == "" || !isShapedSo && (kind.Images == nil ||
			!slices.Contains(kind.Images, manifest.Pattern(at.Keys()...))) {
			return key != "metadata" && key != "status"
		}
		if c.Old != nil {
			image.Old = imageIn(at.Counterpart(c.Old.Object))
		}
		if image.Old != image.New && !seen[at.String()] {
			c.Images, seen[at.String()] = append(c.Images, image), true
		}
		return false
	}
	if c.Old == nil {
		manifest.Walk(c.New.Object, nil, visit)
	}
	for _, field := range c.Fields {
		depth := 1
		for depth < len(field) && visit(field[:depth], field[:depth].Counterpart(c.New.Object)) {
			depth++
		}
		if depth == len(field) {
			manifest.Walk(field.Counterpart(c.New.Object), field, visit)
		}
	}
}

// imageIn reads a name, or the parts into which charts split one. It returns "" for anything else.
func imageIn(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	name := manifest.Get[string](value, "repository")
	if name == "" {
		return ""
	}
	if registry := manifest.Get[string](value, "registry"); registry != "" {
		name = registry + "/" + name
	}
	for _, part := range [][2]string{{":", "tag"}, {"@", "digest"}} {
		if text := manifest.Get[any](value, part[1]); text != nil && text != "" {
			name += part[0] + fmt.Sprint(text)
		}
	}
	return name
}

// SplitImage returns the name of an image, and its tag and digest.
func SplitImage(image string) (name, version string) {
	name, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name = name[:colon]
	}
	return name, strings.TrimPrefix(image[len(name):], ":")
}
