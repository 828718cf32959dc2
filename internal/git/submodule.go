package git

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// submoduleChanges returns the changes at and below a path that is a submodule on either side. own is that of
// the path itself.
func (r Repo) submoduleChanges(
	ctx context.Context, commit, path string, entries map[string]entry, own Change,
) ([]Change, error) {
	e, inner := entries[path], Repo{Top: own.Path, Offline: r.Offline}
	checkedOut := exists(filepath.Join(own.Path, ".git"))
	switch {
	case e.oldMode == modeSubmodule && (e.mode != modeSubmodule || e.untracked):
		return r.removedSubmodule(ctx, commit, path, entries, own)
	case !checkedOut:
		own.State = NotCheckedOut
		return []Change{own}, nil
	case e.oldMode == modeSubmodule:
		changes, err := inner.Changes(ctx, e.oldID)
		if err != nil {
			return nil, fmt.Errorf("submodule %s needs commit %s; fetch it there: %w", path, e.oldID, err)
		}
		return changes, nil
	}
	empty, err := inner.output(ctx, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return nil, err
	}
	changes, err := inner.Changes(ctx, strings.TrimSpace(empty))
	return append(changes, own), err
}

// removedSubmodule returns each file that a submodule had as a deleted file, if git still has the submodule's objects.
func (r Repo) removedSubmodule(
	ctx context.Context, commit, path string, entries map[string]entry, own Change,
) ([]Change, error) {
	store := r
	if exists(filepath.Join(own.Path, ".git")) {
		store.Top = own.Path
		if !slices.ContainsFunc(slices.Collect(maps.Keys(entries)), func(other string) bool {
			return strings.HasPrefix(other, path+"/")
		}) {
			own.State = LeftBehind
		}
	} else {
		store.alternate = r.keptObjects(ctx, commit, path)
	}
	listing, err := store.output(ctx, "ls-tree", "-r", "-z", "--full-tree", entries[path].oldID)
	if err != nil {
		own.State = NotCheckedOut
		return []Change{own}, ctx.Err()
	}
	changes, blobs := []Change{own}, store.newBlobs(ctx, nil)
	for record := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		// MODE TYPE ID, a tab, then the path
		head, name, _ := strings.Cut(record, "\t")
		switch words, at := strings.Fields(head), r.abs(path+"/"+name); {
		case len(words) < 3 || !filepath.IsLocal(name):
		case words[0] == modeSubmodule:
			changes = append(changes, Change{Path: at, State: NotCheckedOut})
		default:
			changes = append(changes, Change{Path: at, Old: blobs.blob(name, words[0], words[2])})
		}
	}
	return changes, nil
}

// keptObjects returns where git keeps the objects of a submodule after git rm, or "".
// That depends on its name in commit.
func (r Repo) keptObjects(ctx context.Context, commit, path string) string {
	settings, _ := r.output(ctx, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for setting := range strings.SplitSeq(settings, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if value == path && filepath.IsLocal(name) {
			// without it, the submodule is not seen
			dir, _ := r.output(ctx, "rev-parse", "--git-path", "modules/"+name+"/objects")
			return strings.TrimSuffix(dir, "\n")
		}
	}
	return ""
}
