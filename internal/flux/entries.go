package flux

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/repo"
)

// syncFile is where bootstrap writes the source and the Kustomization that sync a cluster.
const syncFile = "gotk-sync.yaml"

// An entry is where a cluster's tree of apps starts.
type entry struct {
	kind      app.EntryKind
	name      string
	dir, file string // absolute
	notes     []diag.Diagnostic

	// root and source are the IDs of the Kustomization that syncs the cluster, and of its source.
	root, source manifest.ID
	isOwn        bool // the source is this repository
	isStub       bool // bootstrap has yet to write its files
	// given are the objects that the cluster has before anything is rendered.
	given map[manifest.ID]*object
	// takenOver are the objects of an entry point that one of its own apps renders too.
	takenOver map[manifest.ID]bool
}

func (s *side) newEntry(kind app.EntryKind, dir, file string) *entry {
	return &entry{
		kind: kind, name: repo.Relative(s.root, dir), dir: dir, file: file,
		given: map[manifest.ID]*object{}, takenOver: map[manifest.ID]bool{},
	}
}

// isBootstrap takes the name of the file that has the object, if that is known.
func isBootstrap(o *manifest.Object, file string) bool {
	name := o.GetName()
	return o.Is(KustomizationKind) && o.GetNamespace() == name &&
		(name == systemName || filepath.Base(file) == syncFile) &&
		manifest.Get[string](o.Object, "spec", "sourceRef", "name") == name
}

// instanceIn returns the path to the spec of a FluxInstance that syncs, or to the values that its chart makes one from.
func instanceIn(o *manifest.Object) manifest.Path {
	spec := inSpec()
	if o.Is(HelmReleaseKind) {
		spec = inSpec("values", "instance")
	} else if !o.Is(instanceKind) {
		return nil
	}
	if manifest.Get[string](o.Object, spec.Key("sync", "url").Keys()...) == "" {
		return nil
	}
	return spec
}

// declaredEntries returns the entry points that say which path a cluster syncs.
func (s *side) declaredEntries() []*entry {
	var entries []*entry
	add := func(e *entry) {
		i := slices.IndexFunc(entries, func(other *entry) bool { return other.name == e.name })
		if i < 0 {
			entries = append(entries, e)
		} else if other := entries[i]; e.kind == app.FluxInstance && other.kind == e.kind &&
			fingerprint(e.given[e.source]) != fingerprint(other.given[other.source]) {
			e.name = repo.Relative(s.root, e.file) // two clusters follow one path, at different revisions
			entries = append(entries, e)
		}
	}
	var bootstraps, instances []*entry
	for _, f := range s.files {
		for home, objects := range s.declarations(f) {
			for _, o := range objects {
				if spec := instanceIn(o.Object); spec != nil {
					instances = append(instances, s.instance(o, spec, home))
				} else if isBootstrap(o.Object, f.path) {
					bootstraps = append(bootstraps, s.bootstrap(o, objects, home))
				}
			}
		}
	}
	for _, e := range slices.Concat(bootstraps, instances, s.stubs(bootstraps)) {
		if !strings.Contains(e.given[e.root].text("path"), "${") {
			add(e)
		}
	}
	return entries
}

// declarations yields the objects of a file that declares an entry point, with its path. If overlays include the
// file, and so may patch it, it yields theirs.
func (s *side) declarations(f *fluxFile) func(yield func(home string, objects []*object) bool) {
	return func(yield func(string, []*object) bool) {
		var written []*object
		declares, isAsBootstrapped := false, false
		for _, doc := range f.docs {
			o := plainObject(doc)
			written = append(written, o)
			if isBootstrap(o.Object, f.path) {
				declares = true
				isAsBootstrapped = filepath.Join(s.root, inside(o.text("path")), o.GetName(), syncFile) == f.path
			}
			declares = declares || instanceIn(o.Object) != nil
		}
		if !declares {
			return
		}
		wasBuilt := false
		for i := 0; !isAsBootstrapped && i < len(s.overlaysOf()[f.path]); i++ {
			dir := s.overlaysOf()[f.path][i]
			if objects := s.builtObjects(job{artifact: s.whole(), dir: repo.Relative(s.root, dir)}); objects != nil {
				wasBuilt = true
				if !yield(filepath.Join(dir, "kustomization.yaml"), objects) {
					return
				}
			}
		}
		if !wasBuilt {
			yield(f.path, written)
		}
	}
}

func plainObject(doc manifest.Document) *object {
	return &object{Object: doc.Object, traced: sync.OnceValue(func() *provenance.Object { return provenance.Plain(doc) })}
}

// builtObjects returns nil for a job that fails.
func (s *side) builtObjects(j job) (objects []*object) {
	b := s.build(j)
	trace := sync.OnceValue(func() *provenance.Trace { return provenance.Of(b.result, b.objects, nil) })
	for i, o := range b.objects {
		objects = append(objects, &object{Object: o, traced: func() *provenance.Object { return trace().Objects[i] }})
	}
	return objects
}

func (s *side) bootstrap(root *object, beside []*object, home string) *entry {
	id := referenceAt(root.spec("sourceRef")).in(root.GetNamespace())
	i := slices.IndexFunc(beside, func(o *object) bool { return o.ID() == id })
	var source *object
	if i >= 0 {
		source = beside[i]
	}
	e := s.declared(app.Bootstrap, root, source, home)
	// Its directory is where bootstrap put it, even if an edit has pointed it elsewhere.
	if dir := filepath.Dir(home); filepath.Base(dir) == root.GetName() && dir != s.root &&
		(filepath.Base(home) == syncFile || s.whole().isFile(repo.Relative(s.root, filepath.Join(dir, syncFile)))) {
		e.dir, e.isOwn = filepath.Dir(dir), true
		e.name = repo.Relative(s.root, e.dir)
	}
	return e
}

// declared returns the entry point of a Kustomization that syncs a cluster. source may be nil.
func (s *side) declared(kind app.EntryKind, root, source *object, home string) *entry {
	dir := inside(root.text("path"))
	e := s.newEntry(kind, filepath.Join(s.root, dir), home)
	e.root, e.source = root.ID(), referenceAt(root.spec("sourceRef")).in(root.GetNamespace())
	e.given[e.root], e.isOwn = root, s.whole().isDir(dir)
	if source == nil {
		e.isOwn = e.source.Kind == gitRepository || e.isOwn && dir != "."
		return e
	}
	e.given[e.source] = source
	if e.source.Kind != gitRepository { // an artifact that CI pushes from this repository has its paths
		e.isOwn = e.isOwn && dir != "."
	} else if !e.isOwn {
		remotes := s.checkout.Remotes()
		e.isOwn = len(remotes) == 0 || slices.Contains(remotes, git.Identity(source.text("url")))
	}
	return e
}

// implied returns an object that is in no file, and that another stands for.
func implied(by *object, at manifest.Path, apiVersion string, id manifest.ID, spec manifest.Fields) *object {
	return &object{traced: by.traced, impliedBy: at, Object: manifest.New(manifest.Fields{
		"apiVersion": apiVersion, "kind": id.Kind, "metadata": manifest.Fields{"name": id.Name, "namespace": id.Namespace},
		"spec": spec,
	})}
}

func impliedRoot(by *object, at manifest.Path, source manifest.ID, dir string) *object {
	id := manifest.ID{Kind: KustomizationKind.Kind, Namespace: source.Namespace, Name: source.Name}
	return implied(by, at, kustomizeGroup+"/v1", id, manifest.Fields{
		"path": dir, "prune": true, "sourceRef": manifest.Fields{"kind": source.Kind, "name": source.Name},
	})
}

// instance returns the entry point that flux-operator makes of a FluxInstance.
func (s *side) instance(o *object, spec manifest.Path, home string) *entry {
	at := spec.Key("sync")
	get := func(key string) string { return manifest.Get[string](o.Object.Object, at.Key(key).Keys()...) }
	namespace := cmp.Or(o.GetNamespace(), systemName)
	id := reference{Kind: cmp.Or(get("kind"), gitRepository), Name: cmp.Or(get("name"), namespace)}.in(namespace)
	ref := manifest.Fields{}
	if strings.HasPrefix(get("ref"), "refs/") {
		ref["name"] = get("ref")
	}
	made := []*object{
		impliedRoot(o, at, id, get("path")),
		implied(o, at, sourceGroup+"/v1", id, manifest.Fields{"url": get("url"), "ref": ref}),
	}
	patches := manifest.Get[any](o.Object.Object, spec.Key("kustomize", "patches").Keys()...)
	isPatched := s.patchInstance(made, patches, home)
	e := s.declared(app.FluxInstance, made[0], made[1], home)
	if !isPatched {
		e.notes = append(e.notes, o.field(spec.Key("kustomize")).Written().Warningf("instance-patches",
			"these patches fail on the Kustomization and source that sync the cluster, so kmt has left them out"))
	}
	return e
}

// patchInstance applies those of a FluxInstance's patches that are for the objects that sync the cluster.
func (s *side) patchInstance(objects []*object, written any, home string) (ok bool) {
	var patches []patch
	data, _ := json.Marshal(written) // it was decoded from JSON
	ok = json.Unmarshal(data, &patches) == nil
	patches = slices.DeleteFunc(patches, func(p patch) bool {
		return !slices.ContainsFunc(objects, func(o *object) bool {
			if p.Target != nil {
				return strings.Contains(p.Target.Kind, o.GetKind())
			}
			return manifest.Get[string](decode(p.Patch), "kind") == o.GetKind()
		})
	})
	if len(patches) == 0 {
		return ok
	}
	var documents [][]byte
	for _, o := range objects {
		data, _ := json.Marshal(o.Object.Object)
		documents = append(documents, data)
	}
	a := &artifact{index: newIndex(), root: filepath.Dir(home), id: fingerprint(documents), ignored: noIgnores()}
	a.add(syncFile, file{origins: []string{home}, merged: bytes.Join(documents, []byte("\n---\n"))})
	patched := s.builtObjects(job{
		artifact: a, dir: ".", listing: listing{resources: []string{syncFile}}, spec: &spec{Patches: patches},
		pos: func(manifest.Path) diag.Position { return diag.Position{File: home} },
	})
	for i := 0; len(patched) == len(objects) && i < len(objects); i++ {
		objects[i].Object = patched[i].Object
	}
	return len(patched) == len(objects)
}

// stubs returns an entry point for each directory that is laid out for bootstrap, whose files that has yet to fill in.
func (s *side) stubs(filled []*entry) (entries []*entry) {
	whole := s.whole()
	for _, dir := range whole.dirsNamed(systemName) {
		name := path.Join(dir, syncFile)
		isFilled := func(e *entry) bool { return filepath.Dir(e.file) == whole.abs(dir) }
		if !whole.isFile(name) || slices.ContainsFunc(filled, isFilled) {
			continue
		}
		// One that has objects is a base for others, or has been changed into something else.
		if data, _ := whole.files[name].read(); bytes.Contains(data, []byte("sourceRef")) {
			continue
		}
		stub := plainObject(manifest.Document{
			Chunk: manifest.Chunk{Pos: diag.Position{File: s.checkout.Show(whole.abs(name))}}, Object: manifest.New(nil),
		})
		root := impliedRoot(stub, inSpec(), systemSource, "./"+path.Dir(dir))
		e := s.declared(app.Bootstrap, root, nil, whole.abs(name))
		e.isStub, entries = true, append(entries, e)
	}
	return entries
}
