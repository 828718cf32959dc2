package check

import (
	"fmt"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/realname"
)

// A traced is a finding, with the ways to know it again at another revision. None has a line number.
type traced struct {
	*Finding
	target string
	// meaning is what it says of which object. source is the text of its line, which outlasts a path in the message.
	meaning, source string
	// anonymous is the source without the object's name. It is "" unless the other revision lacks that object there.
	anonymous string
	// origin is shared by the targets between which it can have moved. It is "" if its object has stayed where it was.
	origin string
}

// matchings go from the closest to the loosest. Each gives where a finding is, and what it is.
var matchings = []func(traced) [2]string{
	func(f traced) [2]string {
		return [2]string{f.target, f.meaning + f.source + f.Pos.File + f.Path.String()}
	},
	func(f traced) [2]string { return [2]string{f.target, f.meaning + f.source} },
	func(f traced) [2]string { return [2]string{f.target, f.meaning} },
	func(f traced) [2]string { return [2]string{f.target, f.source} },
	func(f traced) [2]string { return [2]string{f.target, f.anonymous} },
	func(f traced) [2]string { return [2]string{f.origin, f.meaning} },
	func(f traced) [2]string { return [2]string{f.origin, f.source} },
	func(f traced) [2]string { return [2]string{f.origin, f.anonymous} },
}

// markOld lets each finding of the base revision account for one of the work tree, so that a second of the same is new.
func (c *checker) markOld(then *checker) {
	before, after := then.trace(c), c.trace(then)
	for _, keyOf := range matchings {
		left := map[[2]string][]*Finding{}
		for _, old := range before {
			if key := keyOf(old); !old.isOld && key[0] != "" && key[1] != "" {
				left[key] = append(left[key], old.Finding)
			}
		}
		for _, f := range after {
			if key := keyOf(f); !f.isOld && len(left[key]) > 0 {
				f.isOld, left[key][0].isOld, left[key] = true, true, left[key][1:]
			}
		}
	}
}

// trace returns the findings that would be reported. other has checked the other revision.
func (c *checker) trace(other *checker) (all []traced) {
	twins, clusters := map[string]*checkedInput{}, map[string]bool{}
	for _, f := range other.failures {
		twins[f.Target] = &checkedInput{}
	}
	for _, in := range other.inputs {
		twins[in.name] = in
	}
	for _, cluster := range other.deployed {
		clusters[cluster.Name] = true
	}
	lines := map[string][]string{}
	for _, in := range c.inputs {
		for i := range in.findings {
			f := &in.findings[i]
			if c.isCleared(*f) || f.silenced {
				continue
			}
			if _, isSplit := lines[f.Pos.File]; !isSplit {
				lines[f.Pos.File] = strings.Split(manifest.Whole(f.Pos.File, in.dataOf(f.Pos.File)).Text, "\n")
			}
			t, twin, id := f.traced(in.name, lines[f.Pos.File]), twins[in.name], withoutHash(f.Object)
			switch isApp := in.app != nil && in.app.Cluster.Name != ""; {
			case twin != nil && (!in.ids[id] || twin.ids[id]):
				t.anonymous = ""
			case isApp && clusters[in.app.Cluster.Name]:
				t.origin = "cluster " + in.app.Cluster.Name + " " + in.app.Destination
			case twin == nil:
				t.origin = "renamed"
			}
			all = append(all, t)
		}
	}
	return all
}

func (f *Finding) traced(target string, lines []string) traced {
	what := fmt.Sprintln(f.Code, f.Severity, f.Object.Kind, steady(f.Path.String()))
	source := what
	if f.Pos.Line < 1 || f.Pos.Line > len(lines) || f.Approximate || f.rule.severalPerField {
		source += slashed().ReplaceAllString(steady(f.Message), "")
	}
	if f.Pos.Line >= 1 && f.Pos.Line <= len(lines) && !f.Approximate {
		source += strings.TrimSpace(lines[f.Pos.Line-1])
	}
	object := withoutHash(f.Object).Qualified()
	return traced{
		Finding: f, target: target, meaning: object + what + steady(f.Message), source: object + source, anonymous: source,
	}
}

// noteIDs remembers which objects the input has.
func (in *checkedInput) noteIDs() {
	in.ids = map[manifest.ID]bool{}
	for _, o := range in.Objects {
		id, _ := mask.Identity(o.Object)
		in.ids[withoutHash(id)] = true
	}
}

func withoutHash(id manifest.ID) manifest.ID {
	id.Name, _ = realname.Stem(id.Name)
	return id
}

// slashed matches a path, or the name of an app or an object.
var slashed = memo.Regexp(`\S*/\S*`)

// unsteady matches a line number, a place in a list, and the hash of a generated name.
var unsteady = memo.Regexp(`(\.(?:ya?ml|json|env|properties|txt)|Kustomization):\d+|\b(lines?) \d+|\[\d+\]|` +
	`-[2456789bcdfghkmt]{10}\b`)

// steady takes out of a text what an unrelated edit can shift.
func steady(text string) string { return unsteady().ReplaceAllString(text, "$1$2") }
