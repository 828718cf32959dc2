package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A Remote is another repository. git reaches it with the user's own settings and credentials.
type Remote struct {
	URL string
	// Timeout, if set, is the limit on each run of git.
	Timeout time.Duration
	// MayAsk lets git and ssh ask on the terminal.
	MayAsk bool
	// IsSubmodule keeps to the protocols that git allows for one.
	IsSubmodule bool
}

func (r Remote) output(ctx context.Context, dir string, args ...string) (string, error) {
	if r.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, r.Timeout)
		defer cancel()
	}
	cmd := Repo{Top: dir}.command(ctx, args...)
	cmd.WaitDelay = time.Second // for the helpers of a git that has been killed
	if !r.MayAsk {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=force",
			"SSH_ASKPASS="+cmp.Or(os.Getenv("SSH_ASKPASS"), "false"))
	}
	if r.IsSubmodule {
		cmd.Env = append(cmd.Env, "GIT_PROTOCOL_FROM_USER=0")
	}
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil && r.Timeout > 0:
		return "", fmt.Errorf("hit %s timeout", r.Timeout)
	}
	// Its advice follows the cause, after an empty line.
	cause, _, _ := strings.Cut(strings.TrimPrefix(failure{cmd, err}.Error(), "git: "), "\n\n")
	return "", fmt.Errorf("%s", strings.Join(strings.Fields(strings.ReplaceAll(cause, "\nfatal:", ";")), " "))
}

// Refs returns the commit of each branch and tag by its full name or, with all, that of each ref.
func (r Remote) Refs(ctx context.Context, all bool) (map[string]string, error) {
	args := []string{"ls-remote", "--heads", "--tags", "--", r.URL}
	if all {
		args = []string{"ls-remote", "--", r.URL}
	}
	// Outside any repository, as a clone is, so that it is not given the credentials of the one under review.
	out, err := r.output(ctx, os.TempDir(), args...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		refs[strings.TrimSuffix(name, "^{}")] = commit // what a tag points to comes after it
	}
	return refs, err
}

// A Submodule is a repository within another.
type Submodule struct{ Path, URL, Commit string }

// URLFrom returns its URL, which may start from its parent's.
func (s Submodule) URLFrom(parent string) string {
	rest := s.URL
	if !strings.HasPrefix(rest, "./") && !strings.HasPrefix(rest, "../") {
		return rest
	}
	parent = strings.TrimSuffix(parent, "/") + "/"
	for {
		after, goesUp := strings.CutPrefix(strings.TrimPrefix(rest, "./"), "../")
		if !goesUp || parent == "" {
			return parent + after
		}
		rest, parent = after, parent[:strings.LastIndexAny(parent[:len(parent)-1], "/:")+1]
	}
}

// CheckOut fills an empty directory with the files of a commit, and returns its full ID. ref, if known, leads to it.
func (r Remote) CheckOut(ctx context.Context, dir, commit, ref string) (id string, _ []Submodule, _ error) {
	run := func(args ...string) error {
		_, err := r.output(ctx, dir, append([]string{"-c", "remote.origin.url=" + r.URL, "-c", "maintenance.auto=false"},
			args...)...)
		return err
	}
	const sha256Length = 64
	create := []string{"init", "--quiet", "--template="}
	if len(commit) == sha256Length {
		create = append(create, "--object-format=sha256")
	}
	if err := run(create...); err != nil {
		return "", nil, err
	}
	err := run("fetch", "--quiet", "--no-tags", "--depth=1", "--", r.URL, commit)
	if err != nil && ctx.Err() == nil { // it is abbreviated, or the server gives only what has a name
		refspec := "+" + cmp.Or(ref, "refs/*") + ":refs/fetched/" + cmp.Or(ref, "*")
		if run("fetch", "--quiet", "--no-tags", "--", r.URL, refspec) == nil {
			err = nil
		}
	}
	if err != nil {
		return "", nil, err
	}
	id = Repo{Top: dir}.Commit(ctx, commit)
	if id == "" {
		return "", nil, fmt.Errorf("it has no commit %s", commit)
	}
	if err := run("checkout", "--quiet", "--detach", id); err != nil {
		return "", nil, err
	}
	modules, err := Repo{Top: dir}.submodules(ctx)
	return id, modules, err
}

func (r Repo) submodules(ctx context.Context) (modules []Submodule, _ error) {
	if !exists(filepath.Join(r.Top, ".gitmodules")) {
		return nil, nil
	}
	settings, _ := r.output(ctx, "config", "-z", "--blob", "HEAD:.gitmodules", "--list") // it may be empty
	values, names := map[string]string{}, map[string]string{}
	for setting := range strings.SplitSeq(settings, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		values[key] = value
		if name, isPath := strings.CutSuffix(key, ".path"); isPath {
			names[value] = name
		}
	}
	listing, err := r.output(ctx, "ls-files", "-z", "--stage")
	for record := range strings.SplitSeq(listing, "\x00") {
		// MODE ID STAGE, a tab, then the path
		head, path, _ := strings.Cut(record, "\t")
		name := names[path]
		if words := strings.Fields(head); name != "" && words[0] == modeSubmodule && values[name+".update"] != "none" {
			modules = append(modules, Submodule{path, values[name+".url"], words[1]})
		}
	}
	return modules, err
}

// SnapshotBranch is the one branch of a snapshot.
const SnapshotBranch = "snapshot"

// Snapshot makes a bare repository in an empty directory, with one commit of some files just as they are.
func Snapshot(ctx context.Context, files, dir string) error {
	attributes := filepath.Join(dir, "info", "attributes")
	if err := os.Mkdir(filepath.Dir(attributes), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(attributes, []byte("* -text -filter -ident -working-tree-encoding\n"), 0o600); err != nil {
		return err
	}
	settings := []string{
		"--git-dir", dir, "--work-tree", files, "-c", "user.name=kmt", "-c", "user.email=kmt@example.invalid",
		"-c", "core.hooksPath=" + dir, "-c", "core.fsmonitor=false", "-c", "maintenance.auto=false", "-c", "gc.auto=0",
	}
	_, err := Repo{Top: dir}.output(ctx, "init", "--bare", "--template=", "--initial-branch="+SnapshotBranch)
	commit := []string{"commit", "--allow-empty", "--no-gpg-sign", "-qmfiles"}
	for _, args := range [][]string{{"add", "--all", "--force"}, commit} {
		if err == nil {
			_, err = Repo{Top: files}.output(ctx, append(settings, args...)...)
		}
	}
	return err
}
