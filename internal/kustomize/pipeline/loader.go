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
// and for files outside the root. This one adds LoadRestrictionsNone and what is remote, and notes each read.
type loader struct {
	ifc.Loader
	b     *build
	id    int
	disk  *loaderFiles
	clone *clone // nil on this disk
	// loaded are the files read so far, if history is kept.
	loaded []*history.File
}

// A clone is a remote repository in a temporary directory. url is the target that has led to it.
type clone struct {
	dir, url string
	parent   *clone
}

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

// loaderAt returns one of kustomize's loaders, which knows of no directory before this one.
func (b *build) loaderAt(dir string) (*loader, error) {
	root, err := filesys.ConfirmDir(b.files, dir)
	if err != nil {
		return nil, err
	}
	disk := &loaderFiles{FileSystem: b.files, root: root}
	return &loader{Loader: stock.NewFileLoaderAtCwd(disk), b: b, disk: disk}, nil
}

func (b *build) rootLoader(dir string) (*loader, error) {
	if kustfile.IsRemote(dir) {
		return (&loader{b: b}).enter(dir)
	}
	return b.loaderAt(dir)
}

// enter returns the loader of a directory or a git URL.
func (l *loader) enter(target string) (*loader, error) {
	sub, err := l.open(target)
	if err != nil {
		return nil, err
	} else if sub.clone != nil && !filesys.ConfirmedDir(sub.Root()).HasPrefix(filesys.ConfirmedDir(sub.clone.dir)) {
		return nil, errRefused
	}
	l.b.loaders++
	sub.id = l.b.loaders
	l.b.reads = append(l.b.reads, read{loader: l.id, target: target, entered: sub.id, root: sub.Root()})
	return sub, nil
}

func (l *loader) open(target string) (*loader, error) {
	remote, isRepository := kustfile.ParseRemote(target)
	if !isRepository && kustfile.IsRemote(target) {
		return nil, errRefused
	} else if !isRepository {
		inner, err := l.New(target)
		return &loader{Loader: inner, b: l.b, disk: l.disk, clone: l.clone}, err
	}
	new(resource.Origin).Append(target) // kustomize's parser warns of git::
	for above := l.clone; above != nil; above = above.parent {
		if strings.HasPrefix(above.url, target) { // kustomize takes that for a cycle
			return nil, errRefused
		}
	}
	dir, err := l.b.files.Clone(remote)
	if err != nil {
		return nil, err
	}
	sub, err := l.b.loaderAt(filepath.Join(dir, remote.Path))
	if err == nil {
		sub.clone = &clone{dir, target, l.clone}
	}
	return sub, err
}

// Load reads a file or fetches a URL.
func (l *loader) Load(target string) (data []byte, err error) {
	isHTTP := isHTTP(target)
	switch {
	case isHTTP:
		data, err = l.b.files.Download(target)
	case !l.b.LoadAnywhere || l.clone != nil: // a clone is always held to its root
		data, err = l.Loader.Load(target)
	case filepath.IsAbs(target):
		data, err = l.disk.ReadFile(target)
	default:
		data, err = l.disk.ReadFile(filepath.Join(l.Root(), target))
	}
	l.b.reads = append(l.b.reads, read{loader: l.id, target: target, data: data, failed: err != nil})
	if err == nil {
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

// last returns the file that was just read.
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
	origin, _ := kustfile.ParseRemote(c.url)
	name := origin.Repo + "/" + filepath.ToSlash(strings.TrimPrefix(path, c.dir))
	if origin.Ref != "" {
		name += "?ref=" + origin.Ref
	}
	return name
}
