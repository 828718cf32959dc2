package argocd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/kustomize/diagnose"
	"kmt/internal/kustomize/withschema"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/repo"
	"kmt/internal/source"
)

// A buildKey is all that a build depends on. It has no tree if both sides have the same files.
type buildKey struct {
	tree         *repo.Tree
	dir, options string
}

// A build is what kustomize made of a source. Apps share it across clusters and sides, so it never changes.
type build struct {
	result  *kustomize.Result
	objects []*manifest.Object
	err     error
	// failed is the option that err is about, if Argo CD could not make the edit.
	failed manifest.Path
	// isPlaced says that a message has a line of one app's definition, and so does not hold for another.
	isPlaced bool
}

// build returns that of a kustomization, and does it only if no other app or side has.
func (p *part) build() *build {
	n, isOwn := p.node, false
	key := buildKey{p.revision.tree, p.dir, app.Fingerprint(p.Kustomize, p.components, n.settings.buildOptions)}
	if n.def == nil && (n.Schema != nil || n.Flags.LoadAnywhere) { // an app's is without the one, and confined
		key.options += "holder"
	}
	if p.revision.pin == "" && !n.checkout.ChangedBelow(p.needs.Paths...) && !p.needs.Plugins {
		key.tree = nil
	}
	b, _ := n.builds.Get(key, func() (*build, error) {
		isOwn = true
		return p.run(), nil
	})
	if b.isPlaced && !isOwn {
		return p.run()
	}
	return b
}

func (p *part) run() *build {
	n, b, dir := p.node, &build{}, p.dir
	opts, schema := n.settings.apply(n.Flags), n.Schema
	opts.History, opts.FS, opts.Fetcher = true, p.revision.tree.FS(), n.fetcher()
	if n.def != nil {
		schema = nil
	}
	if n.def != nil || !n.Flags.LoadAnywhere && opts.LoadAnywhere {
		opts.FS = confined{opts.FS, p.revision.root}
	}
	if p.needs.Helm || p.needs.Plugins { // they read the real disk, and helm writes to it
		opts.CopiedTo, b.err = p.copy()
		defer os.RemoveAll(opts.CopiedTo)
		dir = repo.CopyOf(opts.CopiedTo, p.dir)
		opts.FS = confined{kustomize.RegularFiles(), repo.CopyOf(opts.CopiedTo, p.revision.root)}
	}
	if b.err == nil && p.Kustomize != nil {
		p.editIn(dir, &opts, b)
	}
	if b.err != nil {
		return b
	}
	var err error
	b.result, err = withschema.Build(n.ctx, n.Builder, dir, opts, schema)
	if err == nil {
		b.result.Pos = diag.Position{File: n.checkout.Show(p.dir)}
		b.objects, err = b.result.Objects()
	}
	if err != nil {
		d := diag.Of(diagnose.Explain(err))
		d.Message = mask.Tokens(d.Message)
		b.err = d
	}
	return b
}

// copy writes what the build reads to a new directory.
func (p *part) copy() (into string, err error) {
	n, paths := p.node, slices.Clone(p.needs.Paths)
	if p.needs.Plugins {
		paths = append(paths, p.revision.root)
	}
	return p.revision.tree.CopyToTemp(n.ctx, slices.DeleteFunc(paths, func(path string) bool {
		return !repo.Within(p.revision.root, path)
	}))
}

// editIn gives the options the kustomization of a directory, with the source's edits.
func (p *part) editIn(dir string, opts *kustomize.Options, b *build) {
	k := p.Kustomize
	if opts.RunsHelm() && k.KubeVersion != "" {
		opts.Helm.KubeVersion = k.KubeVersion
	}
	if opts.RunsHelm() && k.APIVersions != nil {
		opts.Helm.ApiVersions = k.APIVersions
	}
	root := p.readKustomization(dir, *opts)
	if root == nil { // the build finds the line
		return
	}
	root.Edits.Pos = func(field manifest.Path) diag.Position {
		b.isPlaced = true
		return p.definition(field).Written()
	}
	b.failed, b.err = edit(root, k, p.components)
	opts.Root = root
}

// readKustomization returns nil for one that kustomize would refuse.
func (p *part) readKustomization(dir string, opts kustomize.Options) *kustfile.File {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path := filepath.Join(dir, name)
		data, err := opts.FS.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil || kustomize.CheckLimits("", data) != nil {
			return nil
		}
		root, _ := kustfile.Parse(path, opts.Namer().Name(path), data)
		return root
	}
	return nil
}

// confined is a file system on which a build reads only its repository, and the clones of remote bases.
type confined struct {
	filesys.FileSystem
	root string
}

func (c confined) ReadFile(path string) ([]byte, error) {
	if dir, _, err := c.CleanedAbs(path); err == nil && !repo.Within(c.root, string(dir)) && !source.IsInCheckout(path) {
		return nil, diag.Position{File: path}.Errorf(
			"%w: this is outside the repository that Argo CD clones", fs.ErrPermission)
	}
	return c.FileSystem.ReadFile(path)
}
