package git

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kmt/internal/manifest"
)

// The modes that git records, other than that of a plain file.
const (
	modeAbsent     = "000000"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
)

// A Change is a path that may differ between a commit and the work tree. A rename is two of them.
type Change struct {
	Path string // absolute
	// Old is what the commit has there; nil if the path is new.
	Old *Blob
	// NotCheckedOut is set for a submodule that is not initialised, and outside a sparse checkout.
	NotCheckedOut bool
	// Ignored is set for a file that the change stops tracking, but that is still in the work tree and ignored.
	Ignored bool
}

// A Blob is a file or symbolic link in a commit.
type Blob struct {
	Mode fs.FileMode
	// Read returns the content as a checkout would write it, or the target of a link.
	Read func() ([]byte, error)
}

// An entry is what a commit or the index has at a path.
type entry struct {
	mode, id string
	// inIndex says that the work tree should have the path, as far as git can tell.
	inIndex bool
	// unknown says that git neither tracks the path now, nor lists it as untracked.
	unknown bool
}

// Changes returns, in path order, what was committed, staged, edited or added since commit,
// inside submodules too. Files that git ignores are not changes.
func (r Repo) Changes(ctx context.Context, commit string) ([]Change, error) {
	// git diff would do in one call, but it rewrites the index, whatever GIT_OPTIONAL_LOCKS says.
	var status string
	var statusErr error
	var wg sync.WaitGroup
	wg.Go(func() {
		status, statusErr = r.output(ctx, "status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none")
	})
	staged, err := r.output(ctx, "diff-index", "--cached", "--raw", "-z", "--no-renames", "--ignore-submodules=none", commit, "--")
	wg.Wait()
	if err := cmp.Or(err, statusErr); err != nil {
		return nil, err
	}
	entries := unstagedEntries(status)
	for fields := strings.Split(staged, "\x00"); len(fields) >= 2; fields = fields[2:] {
		// :OLDMODE NEWMODE OLDID NEWID STATUS, then the path
		words, path := strings.Fields(strings.TrimPrefix(fields[0], ":")), fields[1]
		later, edited := entries[path]
		entries[path] = entry{mode: words[0], id: words[2], inIndex: words[1] != modeAbsent && (!edited || later.inIndex), unknown: words[1] == modeAbsent && !edited}
	}
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		more, err := r.changesAt(ctx, path, entries[path])
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}
	return changes, nil
}

// unstagedEntries returns what the index has for each path at which the work tree differs from it.
func unstagedEntries(status string) map[string]entry {
	entries := map[string]entry{}
	for record := range strings.SplitSeq(status, "\x00") {
		if path, untracked := strings.CutPrefix(record, "? "); untracked {
			entries[strings.TrimSuffix(path, "/")] = entry{mode: modeAbsent}
		} else if strings.HasPrefix(record, "1 ") && record[3] != '.' {
			// 1 XY SUBMODULE HEADMODE INDEXMODE TREEMODE HEADID INDEXID PATH
			words := strings.SplitN(record, " ", 9)
			entries[words[8]] = entry{mode: words[4], id: words[7], inIndex: words[5] != modeAbsent}
		}
	}
	return entries
}

func (r Repo) changesAt(ctx context.Context, path string, old entry) ([]Change, error) {
	change := Change{Path: filepath.Join(r.Top, filepath.FromSlash(path))}
	switch {
	case old.mode == modeSubmodule && exists(filepath.Join(change.Path, ".git")):
		changes, err := Repo{Top: change.Path, Offline: r.Offline}.Changes(ctx, old.id)
		if err != nil {
			return nil, fmt.Errorf("submodule %s needs commit %s; fetch it there: %w", path, old.id, err)
		}
		return changes, nil
	case old.mode == modeSubmodule, old.inIndex && !exists(change.Path):
		change.NotCheckedOut = true
	case old.mode != modeAbsent:
		info, err := os.Lstat(change.Path)
		change.Old, change.Ignored = r.blob(ctx, path, old), old.unknown && err == nil && !info.IsDir()
	}
	return []Change{change}, nil
}

func (r Repo) blob(ctx context.Context, path string, e entry) *Blob {
	mode, args := fs.FileMode(0o644), []string{"cat-file", "--filters", "--path=" + path, e.id}
	switch e.mode {
	case modeExecutable:
		mode = 0o755
	case modeSymlink:
		mode, args = fs.ModeSymlink, []string{"cat-file", "blob", e.id}
	}
	return &Blob{Mode: mode, Read: sync.OnceValues(func() ([]byte, error) {
		cmd := r.command(ctx, args...)
		out, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return nil, failure{cmd, err}
		}
		data, readErr := manifest.ReadAll(path, out)
		out.Close() // ends a git that has more to write than the limit
		if err := cmd.Wait(); err != nil && readErr == nil {
			return nil, failure{cmd, err}
		}
		return data, readErr
	})}
}
