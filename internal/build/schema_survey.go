package build

import (
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"

	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// A survey reads a tree ahead of the engine, which must know the kinds before it starts.
// It passes over what it cannot read: the engine reports that in its own words.
type survey struct {
	fs           filesys.FileSystem
	loadAnywhere bool
	tree         *schema.Tree
	visited      map[string]bool
}

func newSurvey(opts Options) *survey {
	return &survey{fs: newView(opts).FileSystem, loadAnywhere: opts.LoadAnywhere, tree: opts.Schema.NewTree(), visited: map[string]bool{}}
}

// first reports whether a resolved path is new to the survey.
func (s *survey) first(path string) bool {
	defer func() { s.visited[path] = true }()
	return !s.visited[path]
}

func (s *survey) folder(dir string) error {
	if kustfile.IsRemote(dir) {
		return nil // the hook meets it once it is cloned
	}
	root, name, err := s.fs.CleanedAbs(dir)
	if err != nil || name != "" || !s.first(root.String()) {
		return nil
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		data, err := s.fs.ReadFile(root.Join(name))
		if err != nil || checkLimits(name, data) != nil {
			continue
		}
		if file, err := kustfile.Parse(Shorten(root.Join(name)), data); err == nil {
			_, err = s.kustomization(file)
			return err
		}
	}
	return nil
}

// resolve returns the path of a file that a kustomization names and is allowed to read, or "".
func (s *survey) resolve(file *kustfile.File, target string) string {
	if target == "" || kustfile.IsRemote(target) {
		return ""
	}
	dir, name, err := s.fs.CleanedAbs(relativeTo(file, target))
	if err != nil || name == "" || !s.loadAnywhere && !dir.HasPrefix(filesys.ConfirmedDir(relativeTo(file, "."))) {
		return ""
	}
	return dir.Join(name)
}

func relativeTo(file *kustfile.File, target string) string {
	if filepath.IsAbs(target) {
		return target
	}
	path, _ := filepath.Abs(filepath.Join(file.Dir(), target)) // fails only where Shorten left the path absolute
	return path
}

// read returns such a file's name for messages, and its content or nil.
func (s *survey) read(file *kustfile.File, target string) (name string, data []byte) {
	path := s.resolve(file, target)
	if path == "" {
		return "", nil
	}
	data, err := s.fs.ReadFile(path)
	if err != nil || checkLimits(path, data) != nil {
		return "", nil
	}
	return Shorten(path), data
}

// kustomization reads all that file names, and takes out of it the schemas that the tree now holds.
func (s *survey) kustomization(file *kustfile.File) (edited bool, err error) {
	s.tree.Unseen = s.tree.Unseen || len(file.HelmCharts)+len(file.HelmChartInflationGenerator)+len(file.Generators)+len(file.Transformers) > 0
	for _, ref := range file.Refs() {
		switch path := s.resolve(file, ref.Target); {
		case ref.Role != kustfile.Resource && ref.Role != kustfile.Component && ref.Role != kustfile.Patch:
		case kustfile.IsRemote(ref.Target):
			s.tree.Unseen = s.tree.Unseen || ref.Role == kustfile.Patch || manifest.HasExtension(ref.Target)
		case path == "":
			if err := s.folder(relativeTo(file, ref.Target)); err != nil {
				return false, err
			}
		case ref.Role == kustfile.Resource && s.first(path):
			s.tree.AddResources(s.read(file, ref.Target))
		}
	}
	if s.first(relativeTo(file, filepath.Base(file.Path))) {
		s.tree.AddPatches(mergePatches(file, func(target string) (string, []byte) { return s.read(file, target) })...)
	}
	return s.takeSchemas(file)
}

// takeSchemas moves schemas into the tree, where they add up. kustomize would use only the first, in place of its own.
func (s *survey) takeSchemas(file *kustfile.File) (edited bool, err error) {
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
func (s *survey) addOutput(built *output) []customResource {
	if built == nil {
		return nil
	}
	custom := built.customResources()
	for _, r := range custom {
		s.tree.AddObjects(r.Object)
	}
	for _, r := range built.resources.Resources() {
		if s.tree.Unseen && r.GetKind() == kinds.CRD.Kind {
			if text, err := r.MarshalJSON(); err == nil {
				s.tree.AddResources(built.dir, text)
			}
		}
	}
	return custom
}
