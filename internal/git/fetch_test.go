package git

import "testing"

func TestURLOfASubmodule(t *testing.T) {
	for _, test := range []struct{ parent, written, want string }{
		{"https://h/org/r.git", "https://other/s", "https://other/s"},
		{"https://h/org/r.git", "../s.git", "https://h/org/s.git"},
		{"https://h/org/r/", "./s", "https://h/org/r/s"},
		{"git@h:org/r.git", "../../team/s", "git@h:team/s"},
	} {
		if got := (Submodule{URL: test.written}).URLFrom(test.parent); got != test.want {
			t.Errorf("%s in %s: got %s, want %s", test.written, test.parent, got, test.want)
		}
	}
}
