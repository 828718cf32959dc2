package withschema

import (
	"iter"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// A prescan reads a tree ahead of the engine, which must know the kinds before it starts.
// It passes over what it cannot read: the engine reports that in its own words.
type prescan struct {
	fs           filesys.FileSystem
	names        kustomize.Namer
	loadAnywhere bool
	tree         *schema.Tree
	visited      map[string]bool
}

func newPrescan(opts kustomize.Options, set *schema.Set) *prescan {
	return &prescan{opts.Files(), opts.Namer(), opts.LoadAnywhere, set.NewTree(), map[string]bool{}}
}

// first reports whether a resolved path is new to the prescan.
func (s *prescan) first(path string) bool {
	defer func() { s.visited[path] = true }()
	return !s.visited[path]
}

func (s *prescan) directory(dir string) error {
	root, name, err := s.fs.CleanedAbs(dir)
	if err != nil || name != "" || !s.first(root.String()) {
		return nil // the hook meets a remote base once it is cloned
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		data, err := s.fs.ReadFile(root.Join(name))
		if err != nil || kustomize.CheckLimits("", data) != nil {
			continue
		}
		if file, err := kustfile.Parse(root.Join(name), s.names.Name(root.Join(name)), data); err == nil {
			_, err = s.kustomization(file)
			return err
		}
	}
	return nil
}

// resolve returns the path of a file that a kustomization names and is allowed to read, or "".
func (s *prescan) resolve(file *kustfile.File, target string) string {
	if target == "" || kustfile.IsRemote(target) {
		return ""
	}
	dir, name, err := s.fs.CleanedAbs(file.Join(target))
	if err != nil || name == "" || !s.loadAnywhere && !dir.HasPrefix(filesys.ConfirmedDir(file.Dir())) {
		return ""
	}
	return dir.Join(name)
}

// read returns such a file's name for messages, and its content or nil.
func (s *prescan) read(file *kustfile.File, target string) (name string, data []byte) {
	path := s.resolve(file, target)
	if path == "" {
		return "", nil
	}
	data, err := s.fs.ReadFile(path)
	if err != nil || kustomize.CheckLimits("", data) != nil {
		return "", nil
	}
	return s.names.Name(path), data
}

// kustomization reads all that file names, and takes out of it the schemas that the tree now holds.
func (s *prescan) kustomization(file *kustfile.File) (edited bool, err error) {
	s.tree.HasOpaqueInputs = s.tree.HasOpaqueInputs ||
		len(file.HelmCharts)+len(file.HelmChartInflationGenerator)+len(file.Generators)+len(file.Transformers) > 0
	for _, ref := range file.Refs() {
		switch path := s.resolve(file, ref.Target); {
		case ref.Role != kustfile.Resource && ref.Role != kustfile.Component && ref.Role != kustfile.Patch:
		case kustfile.IsRemote(ref.Target):
			s.tree.HasOpaqueInputs = s.tree.HasOpaqueInputs || ref.Role == kustfile.Patch || manifest.HasExtension(ref.Target)
		case path == "":
			if err := s.directory(file.Join(ref.Target)); err != nil {
				return false, err
			}
		case ref.Role == kustfile.Resource && s.first(path):
			s.tree.AddResources(s.read(file, ref.Target))
		}
	}
	if s.first(file.Path) {
		read := func(target string) (string, []byte) { return s.read(file, target) }
		for patch, pos := range mergePatches(file.AllPatches(read), read) {
			patch.Pos = pos()
			s.tree.AddPatches(patch)
		}
	}
	return s.takeSchemas(file)
}

// takeSchemas moves schemas into the tree, where they add up. kustomize would use only the first, in place of its own.
func (s *prescan) takeSchemas(file *kustfile.File) (edited bool, err error) {
	if name, data := s.read(file, file.OpenAPI["path"]); name != "" && len(file.OpenAPI) == 1 {
		found, err := s.tree.AddSchema(name, data)
		if err != nil {
			return false, err
		}
		if !found {
			return false, schema.NotASchema(name)
		}
		file.OpenAPI, edited = nil, true
	}
	if file.OpenAPI["version"] == kubernetesapi.DefaultOpenAPI && len(file.OpenAPI) == 1 {
		file.OpenAPI, edited = nil, true
	}
	// The crds field takes a format of kustomize's own, which is left to it. It rejects real CRDs.
	file.Crds = slices.DeleteFunc(file.Crds, func(target string) (taken bool) {
		if err == nil {
			taken, err = s.tree.AddSchema(s.read(file, target))
		}
		edited = edited || taken
		return taken
	})
	return edited, err
}

// addOutput adds the objects of a build, if it succeeded, and returns its custom resources.
func (s *prescan) addOutput(built *kustomize.Output) []customResource {
	if built == nil {
		return nil
	}
	s.tree.IsUnwatched = s.tree.IsUnwatched || built.Fallback != ""
	for _, clash := range built.Clashes {
		o := manifest.New(clash.Fields)
		o.Pos.File = built.Dir
		s.tree.AddMidway(clash.Kind, o)
	}
	custom := customResources(built)
	for _, r := range custom {
		s.tree.AddObjects(r.Object)
	}
	for _, r := range built.Resources.Resources() {
		if s.tree.HasOpaqueInputs && r.GetKind() == kinds.CRD.Kind {
			if text, err := r.MarshalJSON(); err == nil {
				s.tree.AddResources(built.Dir, text)
			}
		}
	}
	return custom
}

// mergePatches yields the strategic-merge patches among some entries, and a way to the line of each. That of an inline
// one takes another parse.
func mergePatches(entries []kustfile.Entry, read kustfile.Reader) iter.Seq2[schema.Patch, func() diag.Position] {
	return func(yield func(schema.Patch, func() diag.Position) bool) {
		for _, e := range entries {
			name, data := e.Read(read)
			for _, patch := range schema.ParsePatches(name, data, e.Selector) {
				pos := e.Pos
				if name != "" {
					pos = func() diag.Position { return patch.Pos }
				}
				if !yield(patch, pos) {
					return
				}
			}
		}
	}
}
