package flux

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/diag"
	"kmt/internal/kustomize"
	"kmt/internal/repo"
	remote "kmt/internal/source"
)

// buildFiles is the file system of one build: an artifact, and the clones of remote bases. It notes what is read.
type buildFiles struct {
	filesys.FileSystem // the disk
	*artifact
	reads map[string]bool
	// gap is set once the build has looked where nothing is known.
	gap string
}

func newBuildFiles(a *artifact) *buildFiles {
	return &buildFiles{FileSystem: kustomize.RegularFiles(), artifact: a, reads: map[string]bool{}}
}

var errOutside = errors.New("outside the source")

// find returns a path's name in the artifact. That is "" for one in a clone.
func (f *buildFiles) find(abs string) (name string, err error) {
	abs = filepath.Clean(abs)
	if remote.IsInCheckout(abs) && !repo.Within(f.root, abs) {
		return "", nil
	}
	if !repo.Within(f.root, abs) {
		return "", &fs.PathError{Op: "open", Path: abs, Err: errOutside}
	}
	name = repo.Relative(f.root, abs)
	if gap := f.gapAt(name); gap != "" {
		f.gap = gap
	}
	if !f.has(name) {
		f.reads[f.origin(name)] = true
		return name, &fs.PathError{Op: "open", Path: abs, Err: syscall.ENOENT}
	}
	return name, nil
}

func (f *buildFiles) Exists(abs string) bool {
	name, err := f.find(abs)
	return err == nil && (name != "" || f.FileSystem.Exists(abs))
}

func (f *buildFiles) IsDir(abs string) bool {
	name, err := f.find(abs)
	return err == nil && (name == "" && f.FileSystem.IsDir(abs) || f.isDir(name))
}

func (f *buildFiles) CleanedAbs(abs string) (filesys.ConfirmedDir, string, error) {
	switch name, err := f.find(abs); {
	case err != nil:
		return "", "", err
	case name == "":
		return f.FileSystem.CleanedAbs(abs)
	case f.isDir(name):
		return filesys.ConfirmedDir(f.abs(name)), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(abs)), filepath.Base(abs), nil
}

func (f *buildFiles) ReadFile(abs string) ([]byte, error) {
	name, err := f.find(abs)
	switch {
	case err != nil:
		return nil, err
	case name == "":
		return f.FileSystem.ReadFile(abs)
	case f.isDir(name):
		return nil, diag.FileError(abs, syscall.EISDIR)
	}
	for _, origin := range f.files[name].origins {
		f.reads[origin] = true
	}
	return f.files[name].read()
}

// originOf is origin for any absolute path.
func (a *artifact) originOf(abs string) string {
	if !repo.Within(a.root, abs) {
		return abs
	}
	name := repo.Relative(a.root, abs)
	if len(a.files[name].origins) > 1 { // its lines are those of no file on disk
		return a.origin(name) + " (as merged)"
	}
	return a.origin(name)
}
