package argocd

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kmt/internal/argocd/api"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/repo"
)

// A file is read and parsed once, for both sides if they agree.
type file struct {
	path, name string // absolute, and for messages
	data       []byte
	// text is data in UTF-8.
	text    manifest.Chunk
	readErr error
	docs    func() ([]manifest.Document, error)
}

// read takes isNeeded for a file that an app depends on, so that a failure of git to supply it stops the run.
func (d *discovery) read(tree *repo.Tree, path string, isNeeded bool) *file {
	f, _ := d.files.Get(d.keyOf(tree, path), func() (*file, error) {
		f := &file{path: path, name: filepath.FromSlash(d.checkout.Show(path))}
		f.data, f.readErr = tree.ReadFound(path, isNeeded)
		if f.readErr == nil {
			f.text = manifest.Whole(f.name, f.data)
			_, f.readErr = manifest.Text(f.name, f.data)
		} else {
			f.readErr = diag.Of(f.readErr).At(diag.Position{File: f.name})
		}
		f.docs = sync.OnceValues(func() ([]manifest.Document, error) {
			if f.readErr != nil {
				return nil, f.readErr
			}
			return manifest.Parse(f.name, f.data)
		})
		return f, nil
	})
	return f
}

// chunks returns the documents of a file that have a word, whether or not the others parse.
func (f *file) chunks(word string) []manifest.Chunk {
	return slices.DeleteFunc(manifest.Split(f.name, f.text.Text), func(c manifest.Chunk) bool {
		return !strings.Contains(c.Text, word)
	})
}

// definitions returns the apps in a file, as they are written. It leaves out patches, and the output of kmt render.
func (f *file) definitions() (found []manifest.Document) {
	for _, chunk := range f.chunks(api.APIVersion) {
		if strings.Contains(chunk.Text, "openAPIV3Schema") {
			continue
		}
		docs, _ := chunk.Documents() // it may be a template
		for _, doc := range docs {
			has := func(keys ...string) bool { return manifest.Get[any](doc.Object.Object["spec"], keys...) != nil }
			if o := doc.Object; o != nil && kindOf(o) != "" && o.Annotation(api.TrackingID) == "" && !isGenerated(o) &&
				(has("destination") || has("generators") || has("source", "repoURL") || has("project") && has("sources")) {
				found = append(found, doc)
			}
		}
	}
	return found
}

func isGenerated(o *manifest.Object) bool { return len(o.GetOwnerReferences()) > 0 }

var (
	appKind       = memo.Regexp(`\bkind["']?\s*:\s*["']?Application(?:Set)?\b`)
	clusterSecret = memo.Regexp(api.SecretType + `["']?\s*:\s*["']?cluster\b`)
)

func (f *file) mayDefineApps() bool { return appKind().MatchString(f.text.Text) }

// mentions returns the files that git has, or will have, with a word in them.
func (s *side) mentions(word string) []*file {
	paths := slices.DeleteFunc(slices.Clone(s.Search.Files(s.tree, word)), func(path string) bool {
		return s.checkout.IsIgnored(s.tree, path)
	})
	files, _ := parallel.Map(paths, func(path string) (*file, error) { return s.read(s.tree, path, false), nil })
	return files
}

// scan finds the files that may define an app, and reports whether there are any.
func (s *side) scan() bool {
	s.leads, s.texts, s.passes = map[string]*file{}, map[string][]byte{}, map[entry]*pass{}
	for _, f := range s.mentions(api.APIVersion) {
		if f.mayDefineApps() {
			s.leads[f.path] = f
		}
	}
	return len(s.leads) > 0
}

// survey finds the other leads, and the root overlays that read any.
func (s *side) survey() *side {
	for _, f := range s.mentions(api.SecretType) {
		if clusterSecret().MatchString(f.text.Text) {
			s.leads[f.path] = f
		}
	}
	s.readSettings()
	overlays, _ := s.checkout.Overlays(s.tree, s.checkout.Top) // what cannot be listed has no entry point to offer
	s.overlays = map[string][]string{}
	for dir, needs := range overlays {
		s.overlays[dir] = slices.DeleteFunc(slices.Clone(needs.Paths), func(path string) bool { return s.leads[path] == nil })
	}
	return s
}

// sortedLeads returns them in path order.
func (s *side) sortedLeads() (files []*file) {
	for _, path := range slices.Sorted(maps.Keys(s.leads)) {
		files = append(files, s.leads[path])
	}
	return files
}
