package repo

import (
	"io/fs"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/kustfile"
	"kmt/internal/memo"
)

// Needs are what a build depends on.
type Needs struct {
	// Paths are the files, links and whole directories that it may read, or look for and not find. They are absolute.
	Paths []string
	// URLs are the remote files and bases that local files name.
	URLs []string
	// Charts are the repositories from which helm would pull.
	Charts []string
	// ChartDirs are those of Paths that are the directories of charts.
	ChartDirs []string
	Helm      bool
	// Plugins is set if it names a program, which could read anything.
	Plugins bool
}

func (n *Needs) add(more Needs) {
	n.Paths, n.URLs, n.Charts = append(n.Paths, more.Paths...), append(n.URLs, more.URLs...),
		append(n.Charts, more.Charts...)
	n.ChartDirs = append(n.ChartDirs, more.ChartDirs...)
	n.Helm, n.Plugins = n.Helm || more.Helm, n.Plugins || more.Plugins
}

// An includeNode is a directory that is, or is used as, a kustomization. It knows only what its own file says.
type includeNode struct {
	Needs
	dir         string
	isComponent bool
	includes    []string       // directories
	files       []resolvedPath // those of Paths that are files
	// The configurations of its generators, transformers and validators: as text, and as directories to build.
	configs    [][]byte
	configDirs []string
	// isParsed is false if it has no kustomization, or one that does not parse.
	isParsed bool
	// missing are the paths that it names and that do not exist, apart from the data of generators.
	missing []string
}

// A graph reads the kustomizations of a tree, each once.
type graph struct {
	tree    *Tree
	parsed  *memo.Map[string, *kustfile.File] // by content, and so shared between two sides
	nodes   memo.Map[string, *includeNode]
	plugins memo.Map[string, Needs]
}

func (g *graph) node(dir string) *includeNode {
	n, _ := g.nodes.Get(dir, func() (*includeNode, error) {
		n := &includeNode{dir: dir}
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			p := g.look(n, name)
			if p.isDir() { // it may have been a file
				n.Paths = append(n.Paths, p.path)
			}
			data := g.content(p)
			if data == nil {
				continue
			}
			// One that does not parse includes nothing, and its build says why.
			file, err := g.parsed.Get(string(data), func() (*kustfile.File, error) { return kustfile.Parse("", name, data) })
			if err == nil {
				g.follow(n, file)
			}
		}
		return n, nil
	})
	return n
}

// content returns nil for a file that cannot be read, which is for a build to report.
func (g *graph) content(p resolvedPath) []byte {
	if !p.isFile() {
		return nil
	}
	data, _ := g.tree.read(p.path, p.mode)
	return data
}

// look resolves a path as the engine does, and records all that the answer hangs on, short of a directory's content.
func (g *graph) look(n *includeNode, path string) resolvedPath {
	p := g.tree.resolve(n.dir, filepath.Clean(path))
	n.Paths = append(n.Paths, p.links...)
	if !p.isDir() {
		n.Paths = append(n.Paths, p.path)
	}
	if p.isFile() {
		n.files = append(n.files, p)
	}
	return p
}

// lookBelow is look for a path whose whole content counts.
func (g *graph) lookBelow(n *includeNode, path string) resolvedPath {
	p := g.look(n, path)
	if p.isDir() {
		n.Paths = append(n.Paths, p.path)
		g.followLinksBelow(n, p.path, map[string]bool{})
	}
	return p
}

func (g *graph) followLinksBelow(n *includeNode, dir string, seen map[string]bool) {
	if seen[dir] {
		return
	}
	seen[dir] = true
	children, _ := g.tree.list(dir) // what kmt cannot list, helm cannot either
	for _, c := range children {
		path := filepath.Join(dir, c.name)
		if c.mode.IsDir() {
			g.followLinksBelow(n, path, seen)
		} else if c.mode&fs.ModeSymlink != 0 {
			if p := g.look(n, path); p.isDir() {
				n.Paths = append(n.Paths, p.path)
				g.followLinksBelow(n, p.path, seen)
			}
		}
	}
}

func (g *graph) follow(n *includeNode, file *kustfile.File) {
	n.isParsed, n.isComponent = true, file.Kind == types.ComponentKind
	for _, ref := range file.Entries() {
		if ref.Role == kustfile.Plugin && ref.Target == "" {
			n.configs = append(n.configs, []byte(ref.Text))
		}
		if ref.Target == "" {
			continue
		}
		p := g.look(n, ref.Target)
		remote := ref.IsRemote() && (!p.isFile() || !ref.TriesFileFirst())
		if remote {
			n.URLs = append(n.URLs, ref.Target)
		} else if p.err != nil && !ref.Role.IsData() {
			n.missing = append(n.missing, p.path)
		}
		switch {
		case p.isDir() && ref.Role == kustfile.Plugin:
			n.includes, n.configDirs = append(n.includes, p.path), append(n.configDirs, p.path)
		case p.isDir() && ref.Role.MayBeKustomization():
			n.includes = append(n.includes, p.path)
		case p.isDir(): // it may have been a file
			n.Paths = append(n.Paths, p.path)
		case ref.Role == kustfile.Plugin && remote:
			g.lookBelow(n, ".") // a configuration that kmt has not seen may name any file here
		case ref.Role == kustfile.Plugin:
			n.configs = append(n.configs, g.content(p))
		}
	}
	for _, chart := range file.Charts() {
		g.followChart(n, chart)
	}
}

// reach calls visit for dir and each directory that it includes, however deeply, that is not yet in seen.
func (g *graph) reach(dir string, seen map[string]bool, visit func(*includeNode)) {
	if seen[dir] {
		return
	}
	seen[dir] = true
	n := g.node(dir)
	visit(n)
	for _, included := range n.includes {
		g.reach(included, seen, visit)
	}
}

// needs returns what building the directories at paths depends on.
func (g *graph) needs(paths ...string) Needs {
	var needs Needs
	seen := map[string]bool{}
	for _, path := range paths {
		p := g.tree.resolve("", path)
		needs.Paths = append(needs.Paths, p.links...)
		if !p.isDir() {
			needs.Paths = append(needs.Paths, p.path)
			continue
		}
		g.reach(p.path, seen, func(n *includeNode) {
			needs.add(n.Needs)
			needs.add(g.pluginNeeds(n))
		})
	}
	return needs
}

func (g *graph) hasKustomization(path string) bool {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if g.tree.resolve("", filepath.Join(path, name)).isFile() {
			return true
		}
	}
	return false
}
