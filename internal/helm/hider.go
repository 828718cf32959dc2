package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

// A hider compares two renders, and hides in the first whatever differs.
type hider struct {
	hide func(text string) string
	// ours and theirs give the same for a line of each render, if all that differs is known.
	ours, theirs *strings.Replacer
	// isPublic reports whether a key may be shown although only one render has it.
	isPublic func(key string) bool

	// fields are those that it has hidden, by the object's place.
	fields map[int][]manifest.Path
	// alone are the templates of the objects that only the first render has.
	alone []string
}

// blurrer returns one that gives the same for any text.
func blurrer() *hider {
	same := strings.NewReplacer()
	return &hider{
		hide: func(string) string { return generatedWord }, ours: same, theirs: same,
		isPublic: func(string) bool { return true },
	}
}

// differences returns each field of one render that another lacks or has otherwise, with its value.
func differences(ours, theirs []Object) (fields []string) {
	h := blurrer()
	h.objects(ours, theirs)
	for i, o := range ours {
		for _, at := range h.fields[i] {
			value, _ := at.Lookup(o.Object.Object)
			fields = append(fields, fmt.Sprintln(o.Template, at, value))
		}
	}
	return fields
}

// partners returns the place in theirs of each object, or -1. They come from one template, and their names may differ.
func (h *hider) partners(ours, theirs []Object) []int {
	free := map[string][]int{}
	for i, o := range theirs {
		free[o.Template+o.GetKind()] = append(free[o.Template+o.GetKind()], i)
	}
	partners := slices.Repeat([]int{-1}, len(ours))
	for _, needsName := range []bool{true, false} {
		for i, o := range ours {
			key, name := o.Template+o.GetKind(), h.ours.Replace(o.GetName())
			if k := slices.IndexFunc(free[key], func(j int) bool {
				return !needsName || h.theirs.Replace(theirs[j].GetName()) == name
			}); k >= 0 && partners[i] < 0 {
				partners[i] = free[key][k]
				free[key] = slices.Delete(free[key], k, k+1)
			}
		}
	}
	return partners
}

func (h *hider) objects(ours, theirs []Object) (shown []Object) {
	h.fields = map[int][]manifest.Path{}
	for i, partner := range h.partners(ours, theirs) {
		o := ours[i]
		// Of one that only this render has, no more than its kind is known to be safe.
		other := manifest.Fields{
			"apiVersion": o.GetAPIVersion(), "kind": o.GetKind(), "metadata": manifest.Fields{"name": "", "namespace": ""},
		}
		if partner >= 0 {
			other = theirs[partner].Object.Object
		} else {
			h.alone = append(h.alone, o.Template)
		}
		hidden := func(at manifest.Path) { h.fields[i] = append(h.fields[i], at) }
		o.Object = manifest.New(h.value(nil, o.Object.Object, other, hidden).(manifest.Fields))
		shown = append(shown, o)
	}
	return shown
}

func (h *hider) value(at manifest.Path, ours, theirs any, hidden func(manifest.Path)) any {
	if reflect.DeepEqual(ours, theirs) {
		return ours
	}
	switch ours := ours.(type) {
	case manifest.Fields:
		fields, others := manifest.Fields{}, manifest.Get[manifest.Fields](theirs)
		for _, key := range slices.Sorted(maps.Keys(ours)) {
			shown := key
			if _, isShared := others[key]; !isShared && !h.isPublic(key) {
				shown = h.hide(key)
			}
			fields[shown] = h.value(at.Key(shown), ours[key], others[key], hidden)
		}
		return fields
	case []any:
		items, others := slices.Clone(ours), manifest.Get[[]any](theirs)
		for i, item := range ours {
			if len(others) == len(ours) {
				items[i] = h.value(at.Item(i, nil), item, others[i], hidden)
			} else if !slices.ContainsFunc(others, func(other any) bool { return reflect.DeepEqual(item, other) }) {
				items[i] = h.value(at.Item(i, nil), item, nil, hidden)
			}
		}
		return items
	case string:
		hidden(at)
		return h.text(ours, manifest.Get[string](theirs))
	}
	hidden(at)
	text, _ := json.Marshal(ours) // it is a scalar
	return h.hide(string(text))
}

// text works by the line, so that the rest of an embedded file can be read.
func (h *hider) text(ours, theirs string) string {
	lines, others := strings.Split(h.ours.Replace(ours), "\n"), strings.Split(h.theirs.Replace(theirs), "\n")
	plain, plainOthers := strings.Split(ours, "\n"), strings.Split(theirs, "\n")
	if slices.Equal(lines, others) && len(lines) != len(plain) { // a Secret has several lines
		return strings.Join(lines, "\n")
	}
	isShared := map[string]bool{}
	for _, line := range plainOthers {
		isShared[line] = true
	}
	for i, line := range plain {
		isAligned := len(plain) == len(plainOthers)
		switch replaced := h.ours.Replace(line); {
		case strings.TrimSpace(line) == "", isAligned && line == plainOthers[i], !isAligned && isShared[line]:
		case isAligned && replaced == h.theirs.Replace(plainOthers[i]):
			plain[i] = replaced
		default:
			rest := strings.TrimLeft(line, " \t")
			plain[i] = fmt.Sprint(line[:len(line)-len(rest)], h.hide(rest))
		}
	}
	return strings.Join(plain, "\n")
}
