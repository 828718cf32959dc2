// Package git asks the git program what has changed since a revision, and for the files of other repositories.
// It never writes to a repository that it has not made.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Repo is a work tree.
type Repo struct {
	Top string // absolute, with no symbolic links
	// Offline stops a partial clone from fetching the files that it lacks.
	Offline bool
	// alternate is another repository's directory of objects, to read as well.
	alternate string
}

// Open finds the work tree that dir is in.
func Open(ctx context.Context, dir string) (Repo, error) {
	out, err := Repo{Top: dir}.output(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return Repo{}, err
	}
	top, err := filepath.EvalSymlinks(strings.TrimSuffix(out, "\n"))
	return Repo{Top: top}, err
}

// exitedWithOne reports whether git ran and answered a question with no, as opposed to failing.
func exitedWithOne(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

func (r Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Top
	// A git hook is given these for the top of its own repository. From any other directory they mislead.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0")
	if r.Offline {
		cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none")
	}
	if r.alternate != "" { // quoted, since a colon would part two directories
		cmd.Env = append(cmd.Env, `GIT_ALTERNATE_OBJECT_DIRECTORIES="`+strings.NewReplacer(`\`, `\\`, `"`,
			`\"`).Replace(r.alternate)+`"`)
	}
	cmd.Stderr = &bytes.Buffer{}
	return cmd
}

func (r Repo) output(ctx context.Context, args ...string) (string, error) {
	cmd := r.command(ctx, args...)
	out, err := cmd.Output()
	if err != nil {
		return "", failure{cmd, err}
	}
	return string(out), nil
}

// A failure is a run of git that went wrong, in git's own words.
type failure struct {
	cmd *exec.Cmd
	err error
}

func (f failure) Error() string {
	if said := strings.TrimSpace(fmt.Sprint(f.cmd.Stderr)); said != "" {
		return "git: " + strings.TrimPrefix(said, "fatal: ")
	}
	return "git: " + f.err.Error()
}

func (f failure) Unwrap() error { return f.err }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
