package git

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/parallel"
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
	Old   *Blob
	State State
}

// A State is what is unusual about a changed path in the work tree.
type State int

// The states.
const (
	Ordinary State = iota
	// NotCheckedOut is a submodule whose files git does not have, or a path outside a sparse checkout.
	NotCheckedOut
	// Ignored is a file that the change stops tracking, but that is still in the work tree and ignored.
	Ignored
	// LeftBehind is a submodule that the change removes. Switching branches leaves its directory in place.
	LeftBehind
	// Conflicted is a file whose merge conflict has not been resolved.
	Conflicted
)

// An entry is what git says of a changed path.
type entry struct {
	oldMode, oldID string
	// mode is what the work tree should have there, as far as git can tell.
	mode                  string
	untracked, conflicted bool
	// unknown says that git neither tracks the path now, nor lists it as untracked.
	unknown bool
}

// Changes returns, in path order, what was committed, staged, edited or added since commit,
// inside submodules too. Files that git ignores are not changes.
func (r Repo) Changes(ctx context.Context, commit string) ([]Change, error) {
	entries, err := r.entries(ctx, commit)
	if err != nil {
		return nil, err
	}
	blobs := r.newBlobs(ctx, slices.Collect(maps.Keys(entries)))
	changes := map[string]Change{}
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		more := []Change{r.change(path, entries[path], blobs)}
		if e := entries[path]; e.oldMode == modeSubmodule || e.mode == modeSubmodule {
			more, err = r.submoduleChanges(ctx, commit, path, entries, more[0])
			if err != nil {
				return nil, err
			}
		}
		for _, change := range more {
			// A file comes twice if its directory has become a submodule, or has stopped being one.
			if other, again := changes[change.Path]; again {
				change = Change{Path: change.Path, Old: cmp.Or(change.Old, other.Old)}
			}
			changes[change.Path] = change
		}
	}
	return slices.SortedFunc(maps.Values(changes), func(a, b Change) int { return strings.Compare(a.Path, b.Path) }), nil
}

// entries asks for the changes in two steps. git diff would do in one, but it rewrites the index, whatever
// GIT_OPTIONAL_LOCKS says.
func (r Repo) entries(ctx context.Context, commit string) (map[string]entry, error) {
	waitForStatus := parallel.Start(func() (string, error) {
		return r.output(ctx, "status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames",
			"--ignore-submodules=none")
	})
	staged, err := r.output(ctx, "diff-index", "--cached", "--raw", "-z", "--no-renames", "--ignore-submodules=none",
		commit, "--")
	status, statusErr := waitForStatus()
	if err := cmp.Or(err, statusErr); err != nil {
		return nil, err
	}
	entries := unstagedEntries(status)
	for fields := strings.Split(staged, "\x00"); len(fields) >= 2; fields = fields[2:] {
		// :OLDMODE NEWMODE OLDID NEWID STATUS, then the path
		words, path := strings.Fields(strings.TrimPrefix(fields[0], ":")), fields[1]
		e, edited := entries[path]
		e.oldMode, e.oldID = words[0], words[2]
		if !edited {
			e.mode, e.unknown = words[1], words[1] == modeAbsent
		}
		entries[path] = e
	}
	return entries, nil
}

// unstagedEntries compares the work tree with the index.
func unstagedEntries(status string) map[string]entry {
	entries := map[string]entry{}
	for record := range strings.SplitSeq(status, "\x00") {
		switch kind, rest, _ := strings.Cut(record, " "); {
		case kind == "?" && strings.HasSuffix(rest, "/"): // a repository of its own
			entries[strings.TrimSuffix(rest, "/")] = entry{oldMode: modeAbsent, mode: modeSubmodule, untracked: true}
		case kind == "?":
			entries[rest] = entry{oldMode: modeAbsent, mode: modeAbsent, untracked: true}
		case kind == "1" && rest[1] != '.':
			// XY SUBMODULE HEADMODE INDEXMODE TREEMODE HEADID INDEXID PATH
			words := strings.SplitN(rest, " ", 8)
			entries[words[7]] = entry{oldMode: words[3], oldID: words[6], mode: words[4]}
		case kind == "u":
			// XY SUBMODULE MODE1 MODE2 MODE3 TREEMODE ID1 ID2 ID3 PATH. diff-index supplies the old side.
			words := strings.SplitN(rest, " ", 10)
			entries[words[9]] = entry{oldMode: modeAbsent, mode: words[5], conflicted: true}
		}
	}
	return entries
}

func (r Repo) change(path string, e entry, blobs *blobs) Change {
	change := Change{Path: r.abs(path)}
	if e.oldMode != modeAbsent && e.oldMode != modeSubmodule {
		change.Old = blobs.blob(path, e.oldMode, e.oldID)
	}
	switch info, err := os.Lstat(change.Path); {
	case e.conflicted:
		change.State = Conflicted
	case e.mode != modeAbsent && err != nil:
		change.State = NotCheckedOut
	case e.unknown && change.Old != nil && err == nil && !info.IsDir():
		change.State = Ignored
	}
	return change
}

func (r Repo) abs(path string) string { return filepath.Join(r.Top, filepath.FromSlash(path)) }
