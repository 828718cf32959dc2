package git

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"
)

func TestUnstagedEntries(t *testing.T) {
	for status, want := range map[string]map[string]entry{
		"":              {},
		"? a b\n\x00":   {"a b\n": {oldMode: "000000", mode: "000000", untracked: true}},
		"? nested/\x00": {"nested": {oldMode: "000000", mode: "160000", untracked: true}},
		"1 M. N... 100644 100644 100644 aaa bbb staged\x00": {},
		"1 MM N... 100644 100755 120000 aaa bbb a b\x001 .D N... 100644 100644 000000 ccc ccc c\x00": {
			"a b": {oldMode: "100755", oldID: "bbb", mode: "120000"},
			"c":   {oldMode: "100644", oldID: "ccc", mode: "000000"},
		},
		"u UU N... 100644 100644 100644 100755 aaa bbb ccc a b\x00": {
			"a b": {oldMode: "000000", mode: "100755", conflicted: true},
		},
	} {
		if got := unstagedEntries(status); !maps.Equal(got, want) {
			t.Errorf("%q: got %+v, want %+v", status, got, want)
		}
	}
}

func TestChanges(t *testing.T) {
	const (
		topic     = "checkout -b topic; "
		nested    = "init sub; write sub/b inner; -C sub add b; -C sub commit -m first; "
		submodule = nested + "submodule add ./sub sub; submodule absorbgitdirs; commit -m sub; " + topic
	)
	states := map[State]string{
		NotCheckedOut: ":not-checked-out", Ignored: ":ignored", LeftBehind: ":left-behind", Conflicted: ":conflicted",
	}
	// A change is shown as its path, what main has there, and its state.
	for name, test := range map[string]struct{ steps, want string }{
		"nothing":           {"", ""},
		"edited":            {"write a edited", "a=old"},
		"staged and edited": {"write a staged; add a; write a edited again", "a=old"},
		"committed":         {topic + "write a second; commit -am second", "a=old"},
		"deleted":           {"remove a", "a=old"},
		"renamed":           {"mv a b", "a=old b"},
		"untracked":         {"write dir/é new; write b new", "b dir/é"},
		"intent to add":     {"write b new; add -N b", "b"},
		"ignored":           {"write .git/info/exclude b; write b new", ""},
		"no longer tracked": {"rm --cached a", "a=old"},
		"now ignored":       {"write .git/info/exclude a; rm --cached a", "a=old:ignored"},
		"file to directory": {"remove a; write a/b new", "a=old a/b"},
		"outside a sparse checkout": {topic + "write a second; commit -am second; update-index --skip-worktree a; remove a",
			"a=old:not-checked-out"},
		"conflict": {"branch other; " + topic + "write a ours; commit -am ours; checkout other; write a theirs; " +
			"commit -am theirs; merge topic", "a=old:conflicted"},
		"eol=crlf": {"write .gitattributes a eol=crlf; write a old\n; add .; commit -m eol; write a edited\r\n",
			"a=old\r\n"},
		"nested repository":     {nested, "sub sub/b"},
		"edit in a submodule":   {submodule + "write sub/b edited", "sub/b=inner"},
		"submodule removed":     {submodule + "rm sub; checkout main .gitmodules", "sub sub/b=inner"},
		"submodule left behind": {submodule + "rm --cached sub", "sub:left-behind sub/b=inner"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, test.steps)
			changes, err := r.Changes(t.Context(), "main")
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, change := range changes {
				text := filepath.ToSlash(strings.TrimPrefix(change.Path, r.Top+string(filepath.Separator)))
				if change.Old != nil {
					old, err := change.Old.Read()
					if err != nil {
						t.Fatal(err)
					}
					text += "=" + string(old)
				}
				got = append(got, text+states[change.State])
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
