package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newRepo makes a repository whose branch main has the file a, with the text "old", and then takes the steps.
// Semicolons part them. Each is "write PATH TEXT", "remove PATH", or the arguments of git.
func newRepo(t *testing.T, steps string) Repo {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_SYSTEM", os.DevNull)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir()) // git reads ignore and attributes files there
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := Repo{Top: top}
	for step := range strings.SplitSeq("init -b main; write a old; add a; commit -m first; "+steps, "; ") {
		switch words := strings.Split(step, " "); words[0] {
		case "":
		case "write":
			err = os.MkdirAll(filepath.Dir(r.abs(words[1])), 0o755)
			if err == nil {
				err = os.WriteFile(r.abs(words[1]), []byte(strings.Join(words[2:], " ")), 0o644)
			}
		case "remove":
			err = os.Remove(r.abs(words[1]))
		default:
			_, err = r.output(t.Context(), append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, words...)...)
		}
		if err != nil && (!strings.HasPrefix(step, "merge ") || !exitedWithOne(err)) { // a merge may end in a conflict
			t.Fatalf("%s: %v", step, err)
		}
	}
	return r
}

func TestOpen(t *testing.T) {
	r := newRepo(t, "write dir/b new")
	t.Setenv("GIT_DIR", ".git") // as in a hook
	if got, err := Open(t.Context(), r.abs("dir")); err != nil || got != r {
		t.Errorf("got %+v, %v, want %+v", got, err, r)
	}
}

func TestMergeBase(t *testing.T) {
	r := newRepo(t, "tag fork; branch both; tag both; update-ref refs/remotes/origin/release HEAD; "+
		"commit --allow-empty -m main; checkout --orphan alone; commit -m alone; "+
		"checkout -b topic fork; commit --allow-empty -m topic")
	fork, err := r.output(t.Context(), "rev-parse", "fork")
	if err != nil {
		t.Fatal(err)
	}
	for _, rev := range []string{"main", "HEAD~1", "origin/release", "refs/tags/both", fork[:10], ":/^main"} {
		if got, err := r.MergeBase(t.Context(), rev); err != nil || got+"\n" != fork {
			t.Errorf("%s: got %q, %v, want %s", rev, got, err, fork)
		}
	}
	for rev, want := range map[string]string{
		"":                      "is not a revision",
		"--all":                 "is not a revision",
		"^main":                 "is not a revision",
		"absent":                "check the name",
		":/absent":              "check the name",
		strings.Repeat("1", 40): "check the name",
		"release":               "did you mean origin/release?",
		"both":                  "use refs/heads/both or refs/tags/both",
		"alone":                 "no history in common",
	} {
		if _, err := r.MergeBase(t.Context(), rev); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", rev, err, want)
		}
	}
}

func TestLineEndingsAreThoseOfACommit(t *testing.T) {
	const crlf, lf, write = "b\r\n", "b\n", "; write a b\r\n"
	for name, test := range map[string]struct{ steps, want string }{
		"no setting":          {write, crlf},
		"autocrlf":            {"config core.autocrlf true" + write, lf},
		"autocrlf input":      {"config core.autocrlf input" + write, lf},
		"text":                {"write .gitattributes a text" + write, lf},
		"text=auto eol=lf":    {"write .gitattributes a text=auto eol=lf" + write, lf},
		"CRLF for everyone":   {"write .gitattributes a text eol=crlf" + write, crlf},
		"not text":            {"config core.autocrlf true; write .gitattributes a -text" + write, crlf},
		"untracked":           {"config core.autocrlf true; rm --cached a" + write, lf},
		"committed with CRLF": {write + "; commit -am crlf; config core.autocrlf true", crlf},
	} {
		r := newRepo(t, test.steps)
		if got, err := r.LineEndings(t.Context())(r.abs("a"), []byte(crlf)); err != nil || string(got) != test.want {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, test.want)
		}
	}
}
