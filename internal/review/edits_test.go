package review

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

func TestSections(t *testing.T) {
	// An overlay is its name and then its edits. A change is shown as overlay/edit.
	for name, test := range map[string]struct {
		overlays []string
		want     string
	}{
		"no edits":               {[]string{"a"}, ""},
		"own order":              {[]string{"a z x y"}, "[a] a/z a/x a/y"},
		"as the first has them":  {[]string{"a y x", "b x y"}, "[a b] a/y a/x"},
		"widest first":           {[]string{"a x z", "b y z", "c y z"}, "[a b c] a/z [b c] b/y [a] a/x"},
		"equally wide, by names": {[]string{"a y x", "b x", "c y"}, "[a b] a/x [a c] a/y"},
	} {
		for range 2 { // builds finish in any order
			slices.Reverse(test.overlays)
			all := edits{}
			for _, overlay := range test.overlays {
				words := strings.Fields(overlay)
				var made []edit
				for _, word := range words[1:] {
					change := diff.Change{ID: manifest.ID{Name: words[0] + "/" + word}}
					made = append(made, edit{key: sha256.Sum256([]byte(word)), change: change})
				}
				all.add(words[0], made)
			}
			var got []string
			for _, section := range all.sections() {
				got = append(got, fmt.Sprint(section.Overlays))
				for _, change := range section.Changes {
					got = append(got, change.ID.Name)
				}
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("%s: %q gives %v, want %s", name, test.overlays, got, test.want)
			}
		}
	}
}
