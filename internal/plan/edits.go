package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// An Edit is the change of one field.
type Edit struct {
	Field string
	// Old and New are one line each. A field that is added has no Old, and one that is removed no New.
	Old, New string
	// Summary stands for both where a line cannot hold them. Lines then has the detail, and Omitted counts what of that
	// there was no room for.
	Summary string
	Lines   []diff.Line
	Omitted int

	path manifest.Path
	// key is the same for the same edit to any object.
	key    string
	weight weight
	// image is set if the edit is that image's new version. It is then the same edit in any container.
	image string
}

// IsWide reports whether Old and New need a line each.
func (e Edit) IsWide() bool {
	const widest = 64
	return e.Old != "" && e.New != "" && utf8.RuneCountInString(e.Old+e.New) > widest
}

// A weight decides which edits stay in a row that is shortened.
type weight int

const (
	usual weight = iota
	light        // labels and annotations
	vital        // images, replicas, and what causes a danger
)

// A delta is a field whose two sides differ, and cannot be taken apart further.
type delta struct {
	path     manifest.Path
	old, new side
}

// A side tells a missing field from a null.
type side struct {
	value  any
	exists bool
}

func editsOf(c *diff.Change) (edits []Edit) {
	switch {
	case c.New == nil || c.Old == c.New:
		return nil
	case c.Old == nil:
		return outline(c)
	}
	deltas := compare(nil, side{c.Old.Object, true}, side{c.New.Object, true})
	if c.Action == diff.NewGeneration {
		deltas = slices.DeleteFunc(deltas, func(d delta) bool {
			return manifest.Keys("metadata", "name").Covers(d.path) && isNewGeneration(d)
		})
	}
	if c.New.Is(kinds.CRD) {
		deltas, edits = foldSchemas(deltas)
	}
	for _, d := range deltas {
		edit := d.edit()
		isImage := func(image diff.Image) bool { return image.Field.Overlaps(d.path) }
		if keys := d.path.Keys(); edit.Field == "spec.replicas" || slices.ContainsFunc(c.Images, isImage) {
			edit.weight = vital
		} else if slices.Contains(keys, "labels") || slices.Contains(keys, "annotations") {
			edit.weight = light
		}
		if c.New.Is(kinds.CRD) && (!d.old.exists || !d.new.exists) { // it may be a whole version
			edit.Lines = nil
		}
		edits = append(edits, edit)
	}
	return edits
}

// outline describes a new object by its images.
func outline(c *diff.Change) []Edit {
	var images []string
	for _, image := range c.Images {
		if name := shortDigests(image.New); !slices.Contains(images, name) {
			images = append(images, name)
		}
	}
	if images == nil {
		return nil
	}
	return []Edit{{Field: "image", Summary: diag.Some(images, 2), key: fmt.Sprint(c.ID.Kind, images)}}
}

func compare(at manifest.Path, before, after side) (deltas []delta) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	if old, now, are := both[manifest.Fields](before, after); are && (old != nil && now != nil || isOpen(at, old, now)) {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			was, existed := old[key]
			is, exists := now[key]
			deltas = append(deltas, compare(at.Key(key), side{was, existed}, side{is, exists})...)
		}
	} else if old, now, are := both[[]any](before, after); are && (old != nil && now != nil || isItemised(old, now)) {
		deltas = compareLists(at, old, now)
		if len(old)+len(now) <= shortValue && len(flow(old)+flow(now)) <= 2*shortValue && isReordering(deltas) {
			deltas = nil
		}
	}
	if deltas == nil {
		return []delta{{at, before, after}}
	}
	return deltas
}

// both reports whether each side is a T, or is missing.
func both[T any](before, after side) (old, now T, _ bool) {
	old, wasOne := before.value.(T)
	now, isOne := after.value.(T)
	return old, now, (wasOne || !before.exists) && (isOne || !after.exists)
}

// isOpen reports whether a mapping that only one side has is shown key by key. The first label of an object is then the
// same edit as a further label of another.
func isOpen(at manifest.Path, old, now manifest.Fields) bool {
	last := at[len(at)-1]
	return !last.InList && !slices.ContainsFunc(at, isSchema) && (len(old)+len(now) == 1 ||
		slices.Contains([]string{"metadata", "labels", "annotations", "data", "binaryData"}, last.Key))
}

func (d delta) edit() Edit {
	e := Edit{Field: Field(d.path), path: d.path}
	old, wasText := d.old.value.(string)
	now, isText := d.new.value.(string)
	switch {
	case isNewGeneration(d):
		stem, _ := realname.Stem(now)
		e.Summary = "the new generation of " + stem
	case (wasText || !d.old.exists) && (isText || !d.new.exists) && hasLines(old, now):
		e.Lines = changedLines(textLines(old, d.old.exists), textLines(now, d.new.exists))
		e.Summary = countLines(e.Lines, d)
	case old != "" && now != "" && d.path[len(d.path)-1].Key == "image":
		e.image, e.Old, e.New = ImageChange(old, now)
		e.Old, e.New = cut(e.Old), cut(e.New)
	case wasText && isText:
		e.Old, e.New = textChange(old, now)
	default:
		var oldFits, newFits bool
		e.Old, oldFits = oneLine(d.old)
		e.New, newFits = oneLine(d.new)
		if !oldFits || !newFits {
			e.Old, e.New, e.Lines = "", "", changedLines(yamlLines(d.old), yamlLines(d.new))
			e.Summary = countLines(e.Lines, d)
		}
	}
	// A file's edit is the same whatever the rest of the file holds.
	e.key = fmt.Sprintf("%q %q %q", cmp.Or(e.image, e.Field), e.Summary, e.Lines)
	if e.Summary == "" {
		e.key += encode(d.old.value) + " " + encode(d.new.value) + fmt.Sprint(d.old.exists, d.new.exists)
	}
	e.Lines = tidyLines(e.Lines)
	return e
}

func isNewGeneration(d delta) bool {
	old, wasHashed := realname.Stem(manifest.Get[string](d.old.value))
	now, isHashed := realname.Stem(manifest.Get[string](d.new.value))
	return wasHashed && isHashed && old == now && strings.HasSuffix(strings.ToLower(d.path[len(d.path)-1].Key), "name")
}

func encode(value any) string {
	data, _ := json.Marshal(value) // it was decoded from JSON
	return string(data)
}

// Field writes a path for people: without the part that every object or workload has, and with no quotes.
func Field(path manifest.Path) string {
	keys := path.Keys()
	if i := slices.Index(keys, "template"); i > 0 && i+2 < len(keys) && keys[0] == "spec" &&
		(i == 1 || keys[1] == "jobTemplate") && path[i].Key == "template" {
		switch keys[i+1] {
		case "spec":
			path = path[i+2:]
		case "metadata":
			path = append(manifest.Keys("template"), path[i+2:]...)
		}
	} else if len(keys) > 1 && keys[0] == "metadata" && (keys[1] == "labels" || keys[1] == "annotations") {
		path = path[1:]
	}
	var b strings.Builder
	for _, step := range path {
		switch {
		case step.InList && step.Name != "":
			b.WriteString("[" + step.Name + "]")
		case step.InList:
			fmt.Fprintf(&b, "[%d]", step.Index)
		case step.Key == "" || strings.ContainsAny(step.Key, "./[] "):
			b.WriteString("[" + step.Key + "]")
		default:
			b.WriteString("." + step.Key)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}
