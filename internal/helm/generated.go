package helm

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A generatedField differs on each real render. Its shape is a pattern for what does not.
type generatedField struct {
	at    manifest.Path
	shape string
}

// generatedFields compares two renders, and returns them by the object's place.
func generatedFields(ours, theirs []Object) map[int][]generatedField {
	h, fields := blurrer(), map[int][]generatedField{}
	h.objects(ours, theirs)
	for i, partner := range h.partners(ours, theirs) {
		for _, at := range h.fields[i] {
			f := generatedField{at: at}
			if partner >= 0 {
				f.shape = shapeOf(plainText(ours[i].Object, at), plainText(theirs[partner].Object, at))
			}
			fields[i] = append(fields[i], f)
		}
	}
	return fields
}

// plainText decodes a Secret's data.
func plainText(o *manifest.Object, at manifest.Path) string {
	value, _ := at.Lookup(o.Object)
	return decoded(o, at, manifest.Get[string](value))
}

func decoded(o *manifest.Object, at manifest.Path, text string) string {
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil && o.Is(kinds.Secret) && at[0].Key == "data" {
		return string(plain)
	}
	return text
}

// wordOrSign takes a UUID, or base64, for one word.
var wordOrSign = memo.Regexp(`(?s)[\w+/.$-]+=*|.`)

// shapeOf returns a pattern that has the words which two texts share, and anything for the others.
func shapeOf(a, b string) string {
	ours, theirs := wordOrSign().FindAllString(a, -1), wordOrSign().FindAllString(b, -1)
	if len(ours) != len(theirs) || ours == nil {
		return ""
	}
	for i, word := range ours {
		ours[i] = regexp.QuoteMeta(word)
		if word != theirs[i] {
			ours[i] = ".*"
		}
	}
	return "(?s)^" + strings.Join(ours, "") + "$"
}

// CouldGive reports whether a real render could give a value for one of the Generated fields, which is at a path in o.
func (out *Output) CouldGive(field string, o *manifest.Object, at manifest.Path, value any) bool {
	matches, err := regexp.MatchString(out.shapes[field], decoded(o, at, manifest.Get[string](value)))
	return matches || err != nil // it is no text
}

// nameGenerated takes the fields of each object. It also tells apart the objects whose random names have become one.
func (out *Output) nameGenerated(fields map[int][]generatedField) {
	isName := func(f generatedField) bool { return manifest.Keys("metadata", "name").Covers(f.at) }
	out.shapes = map[string]string{}
	counts := map[manifest.ID]int{}
	for i, o := range out.Objects {
		counts[o.ID()]++
		if count := counts[o.ID()]; count > 1 && slices.ContainsFunc(fields[i], isName) {
			o.Object = o.WithOwnMetadata()
			o.SetName(fmt.Sprint(o.GetName(), count))
			out.Objects[i] = o
		}
		id, _ := mask.Identity(o.Object)
		for _, f := range fields[i] {
			if _, steps := f.at.Lookup(o.Object.Object); steps == len(f.at) {
				name := id.String() + " " + mask.Paths(o.Object)(f.at).String()
				out.Generated, out.shapes[name] = append(out.Generated, name), f.shape
			}
		}
	}
}
