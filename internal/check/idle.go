package check

import (
	"fmt"
	"reflect"
	"slices"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/history"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// An idleEntry is one that matches, and yet leaves no mark on the build.
type idleEntry struct {
	provenance.Match
	why string
}

func idleEntries(in *checkedInput) {
	for _, e := range in.idle {
		in.add(in.entryFinding(e.Match, entryOf(e.Match, changes), "%s", e.why))
	}
}

// whyIdle returns "" for an entry that changes something, or that may be meant not to.
func whyIdle(e provenance.Match) string {
	// One that names no object is a rule for all that may come.
	if !e.Matched || e.Target != nil && !namesObject(e.Target) {
		return ""
	}
	var overwriter *provenance.Change
	for _, edit := range e.Edits() {
		for field := range edit.Differences() {
			overwriter = overwriterOf(e, field)
			if overwriter == nil {
				return ""
			}
		}
	}
	switch image := e.Step.Image; {
	case overwriter != nil:
		return fmt.Sprintf("has no effect, as %s at %s runs later and sets the same field; keep one of the two",
			overwriter.By(), overwriter.Pos())
	case image != nil && *image == types.Image{Name: image.Name}:
		return "has no effect; give it a newName, newTag or digest"
	case !e.Step.Kind.IsPatch() || slices.ContainsFunc(e.Edits(), hasMergeFault):
		return "" // to set an image, a count or a copy to what it is keeps it so when the base changes
	}
	return whyPatchIsIdle(e)
}

func whyPatchIsIdle(e provenance.Match) string {
	text, patch := e.Text(), "the patch"
	if e.Step.Document > 0 || e.Step.File != nil {
		patch += " at " + text.Pos(text.Root).String()
	}
	values := valuesIn(text.Root, nil)
	// An overlay may pin a value, so that it stays when the base changes. A copy of a larger part is a leftover.
	isPin := e.Step.Kind == history.JSONPatch || len(values) == 1 || !slices.ContainsFunc(values, func(key string) bool {
		return key != "replicas" && key != "image"
	})
	isOwn := func(edit provenance.Edit) bool { return e.IsBeside(edit.Object.Layers()[0].Step) }
	isTest := func(operation *yaml.Node) bool { return manifest.Scalar(operation, "op") == "test" }
	switch {
	case slices.ContainsFunc(manifest.Items(text.Root), isTest): // it guards the build
		return ""
	case len(values) == 0:
		return patch + " has no effect: it sets nothing, and removes nothing that is there; correct it, or remove it"
	case e.Step.Kind == history.MergePatch && len(values) == 1 && holdsEmpty(text.Root):
		return patch + " has no effect, as an empty list or mapping merges into what is there; to clear a field, write null"
	case isPin && !slices.ContainsFunc(e.Edits(), isOwn):
		return ""
	}
	return patch + " has no effect, as the object has these values already; remove it"
}

// valuesIn returns the key of each value that a patch sets. It leaves out what only says which object or container
// is meant.
func valuesIn(node *yaml.Node, keys []string) (values []string) {
	if node.Alias != nil {
		node = node.Alias
	}
	switch {
	case len(keys) > 0 && isIdentity(keys), node.Tag == "!!null", manifest.Scalar(node, "$patch") == "delete":
	case len(keys) > 0 && len(node.Content) == 0:
		values = keys[len(keys)-1:]
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			values = append(values, valuesIn(pair[1], append(slices.Clip(keys), pair[0].Value))...)
		}
	default:
		for _, item := range node.Content {
			values = append(values, valuesIn(item, keys)...)
		}
	}
	return slices.Clip(values)
}

func holdsEmpty(node *yaml.Node) bool {
	return node.Kind != yaml.ScalarNode && node.Alias == nil && len(node.Content) == 0 ||
		slices.ContainsFunc(node.Content, holdsEmpty)
}

func isIdentity(keys []string) bool {
	return slices.ContainsFunc([][]string{
		{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, {"containers", "name"},
		{"initContainers", "name"},
	}, func(end []string) bool { return slices.Equal(keys[max(len(keys)-2, 0):], end) })
}

// overwriterOf returns the change by which the entry's own kustomization undoes what the entry did to a field.
// If an overlay does so, the entry is a default.
func overwriterOf(e provenance.Match, field provenance.Field) *provenance.Change {
	// A later entry may select an object by a name that it had in between.
	if _, isScalar := field.Text(); !isScalar || isIdentity(field.Path.Keys()) {
		return nil
	}
	var own provenance.Change
	for _, c := range field.History() {
		switch {
		case c.Layer <= field.Layer:
			own = c
		case c.Action == provenance.Kept:
		case c.Action == provenance.Changed && e.IsBeside(c.Step) && ignores(c, own):
			return &c
		default:
			return nil
		}
	}
	return nil
}

// ignores reports whether a later change would give the same value without an earlier one.
func ignores(later, earlier provenance.Change) bool {
	wasThere := earlier.Action == provenance.Changed
	switch later.Step.Kind {
	case history.MergePatch, history.Replicas:
		return true
	case history.JSONPatch:
		return wasThere
	case history.Replacement:
		_, now := later.New()
		return wasThere && slices.ContainsFunc(later.Sources, func(s provenance.Source) bool {
			copied, _ := s.Path.Lookup(s.Object.Fields())
			return reflect.DeepEqual(copied, now)
		})
	case history.Image:
		_, old := earlier.Old()
		_, now := earlier.New()
		image := later.Step.Image
		return image.NewTag+image.Digest != "" && image.Name == imageName(fmt.Sprint(old)) &&
			image.Name == imageName(fmt.Sprint(now))
	}
	return false
}
