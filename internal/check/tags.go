package check

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/provenance"
)

// doubledTags finds images to which an images entry or a replacement gave a second tag, digest or suffix.
func doubledTags(o *checkedObject) {
	for i, layer := range o.Layers() {
		step := layer.Step
		if step.Image == nil && step.Kind != history.Replacement {
			continue
		}
		for field := range (provenance.Edit{Object: o.Object, Layer: i}).Differences() {
			image, _ := field.Text()
			if step.Image == nil && (len(field.Path) == 0 || field.Path[len(field.Path)-1].Key != "image") {
				continue
			}
			if problem := doubling(image, step); problem != "" {
				o.reportImage(field, image, problem)
			}
		}
	}
}

func (o *checkedObject) reportImage(field provenance.Field, image, problem string) {
	changes := slices.DeleteFunc(field.History(), func(c provenance.Change) bool { return c.Action == provenance.Kept })
	if len(changes) == 0 || changes[len(changes)-1].Layer != field.Layer { // a later step may have mended it
		return
	}
	shown := fmt.Sprintf("%q", image)
	isSecret := func(s provenance.Source) bool { return s.Object.Is(kinds.Secret) }
	if o.Is(kinds.Secret) || slices.ContainsFunc(o.SourcesBefore(field.Layer+1), isSecret) {
		shown = "the image"
	}
	f := finding(changes[len(changes)-1].Pos(), field.Path, "%s %s", shown, problem)
	f.shared = true
	o.add(f)
}

// doubling says what an image has twice, now that a step has set it, or returns "".
func doubling(image string, step *history.Step) string {
	if strings.ContainsAny(image, "${<") { // a variable or a template may have colons of its own
		return ""
	}
	tag, digest, _ := strings.Cut(strings.TrimPrefix(image, imageName(image)), "@")
	hasTwo := strings.Count(tag, ":") > 1 || strings.Count(digest, ":") > 1 || hasMisplacedColon(imageName(image))
	entry := step.Image
	switch {
	case hasTwo && entry == nil:
		return "has two tags or digests; check the source, and the target's delimiter and index"
	case hasTwo && entry.NewName != imageName(entry.NewName):
		return "has two tags or digests, as newName holds one; move that to newTag or digest"
	case hasTwo:
		return "has two tags or digests; newTag takes only a tag, and digest only a digest"
	case entry != nil && entry.TagSuffix != "" && strings.HasSuffix(tag, entry.TagSuffix+entry.TagSuffix):
		return "has its tagSuffix twice, as kustomize adds it twice; write the whole tag in newTag"
	}
	return ""
}

// hasMisplacedColon reports whether a name has a colon that is not that of its registry's port.
func hasMisplacedColon(name string) bool {
	registry, path, _ := strings.Cut(name, "/")
	_, port, _ := strings.Cut(registry[strings.LastIndex(registry, "]")+1:], ":")
	return strings.Contains(path, ":") || strings.Trim(port, "0123456789") != ""
}

// imageName returns an image without its tag and digest.
func imageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	start := strings.LastIndex(image, "/") + 1
	last, _, _ := strings.Cut(image[start:], ":")
	return image[:start] + last
}
