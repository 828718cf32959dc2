package pipeline

import (
	"net/url"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/ifc"
	stock "sigs.k8s.io/kustomize/api/pkg/loader"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/history"
	"kmt/internal/kustfile"
)

// A loader reads the files of one directory. kustomize's own loader does the work, with its checks for cycles
// and for files outside the root. This one adds LoadRestrictionsNone, and notes each read.
type loader struct {
	ifc.Loader
	b     *build
	id    int
	disk  *loaderFiles
	clone *clone // nil on this disk
	// loaded are the files read so far, if history is kept.
	loaded []*history.File
}

// A clone is a remote repository in a temporary directory.
type clone struct{ dir, url string }

// loaderFiles is the file system of kustomize's loader. The public way to one starts at ".", so that means the root.
type loaderFiles struct {
	filesys.FileSystem
	root     filesys.ConfirmedDir
	lastRead string
}

func (f *loaderFiles) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if path == filesys.SelfDir {
		return f.root, "", nil
	}
	return f.FileSystem.CleanedAbs(path)
}

func (f *loaderFiles) ReadFile(path string) ([]byte, error) {
	f.lastRead = path
	return f.FileSystem.ReadFile(path)
}

func (b *build) rootLoader(dir string) (*loader, error) {
	local, isRemote := dir, kustfile.IsRemote(dir)
	if isRemote {
		local = filesys.Separator
	}
	root, err := filesys.ConfirmDir(b.files, local)
	if err != nil {
		return nil, err
	}
	disk := &loaderFiles{FileSystem: b.files, root: root}
	l := &loader{Loader: stock.NewFileLoaderAtCwd(disk), b: b, disk: disk}
	if isRemote {
		return l.enter(dir)
	}
	return l, nil
}

// enter returns the loader of a directory or a git URL.
func (l *loader) enter(target string) (*loader, error) {
	inner, err := l.New(target)
	if err != nil {
		return nil, err
	}
	l.b.loaders++
	sub := &loader{Loader: inner, b: l.b, id: l.b.loaders, disk: l.disk, clone: l.clone}
	if dir := inner.(interface{ Repo() string }).Repo(); dir != "" {
		sub.clone = &clone{dir, target}
	}
	l.b.reads = append(l.b.reads,
		read{loader: l.id, target: target, entered: sub.id, root: sub.Root(), remote: sub.clone != nil})
	return sub, nil
}

func (l *loader) close() { _ = l.Cleanup() } // as in kustomize, a clone that stays behind fails no build

// Load reads a file or fetches a URL.
func (l *loader) Load(target string) (data []byte, err error) {
	isHTTP := isHTTP(target)
	switch {
	case !l.b.LoadAnywhere || l.clone != nil || isHTTP: // a clone is always held to its root
		data, err = l.Loader.Load(target)
	case filepath.IsAbs(target):
		data, err = l.disk.ReadFile(target)
	default:
		data, err = l.disk.ReadFile(filepath.Join(l.Root(), target))
	}
	l.b.reads = append(l.b.reads, read{loader: l.id, target: target, data: data, failed: err != nil, remote: isHTTP})
	if err == nil && l.b.History {
		file := &history.File{Path: l.disk.lastRead, Data: data}
		if isHTTP {
			file.Path, file.URL = "", target
		} else if l.clone != nil {
			file.URL = l.clone.urlOf(file.Path)
		}
		l.loaded = append(l.loaded, file)
	}
	return data, err
}

// last returns the file that was just read, or nil if no history is kept.
func (l *loader) last() *history.File {
	if len(l.loaded) == 0 {
		return nil
	}
	return l.loaded[len(l.loaded)-1]
}

func isHTTP(target string) bool {
	if !strings.Contains(target, ":") {
		return false
	}
	parsed, err := url.Parse(target)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// urlOf names a file of the clone in the form of a remote base.
func (c *clone) urlOf(path string) string {
	origin := new(resource.Origin).Append(c.url)
	name := origin.Repo + "/" + filepath.ToSlash(strings.TrimPrefix(path, c.dir))
	if origin.Ref != "" {
		name += "?ref=" + origin.Ref
	}
	return name
}
