package provenance

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/target"
)

// markPrefix starts each marker field, and the suffix that a file's name takes when it is to be marked.
const markPrefix = "kmt-trace-"

// A marker is the file system and the hook of a traced build. The hook renames each resource and
// patch, and the file system serves the marked text under the new name. One file can so be two
// patches, or a generator's data too, and kustomize's load restrictions still hold.
type marker struct {
	filesys.FileSystem
	names kustomize.Namer

	root           string
	includers      map[string]*Kustomization // by the directory included
	kustomizations []*Kustomization
	files          map[string][]byte
	warnings       []diag.Diagnostic
	entries        []entry
	layers         []*Layer
}

// An entry is a resource or patch that the engine has yet to read.
type entry struct {
	Layer
	inline bool // its text is in Chunk
}

func newMarker(t target.Target) *marker {
	m := &marker{
		FileSystem: t.Files(), names: t.Namer(), includers: map[string]*Kustomization{}, files: map[string][]byte{},
	}
	if root, _, err := m.FileSystem.CleanedAbs(t.Dir); err == nil {
		m.root = root.String()
	}
	return m
}

func (m *marker) hook(file *kustfile.File, _ func(string, []byte)) (bool, error) {
	parent := m.includers[file.Dir()]
	if file.Dir() == m.root {
		m.kustomizations = nil // the build has started, or started over
	} else if parent == nil {
		return false, nil
	}
	written, err := kustfile.Parse(file.Path, file.Name, m.files[file.Name])
	if err != nil {
		return false, err
	}
	k := &Kustomization{File: written, Parent: parent}
	m.kustomizations = append(m.kustomizations, k)
	for _, e := range file.Entries() {
		layer := Layer{Kind: MergePatch, In: k, Field: e.Field}
		switch {
		case e.Role == kustfile.Resource || e.Role == kustfile.Component:
			layer.Kind = Definition
			e.Set(m.rename(layer, e.Target))
		case e.Role != kustfile.Patch:
		case e.Target != "":
			e.Set(m.rename(layer, e.Target))
		case e.Field[0].Key == "patches": // only the newest field is trimmed
			e.Set(m.extract(layer, strings.TrimSpace(e.Text)))
		default:
			e.Set(m.extract(layer, e.Text))
		}
	}
	for field, generator := range file.GeneratorEntries() {
		m.annotate(generator.GeneratorArgs, k, field)
	}
	return true, nil
}

// rename returns the name by which the engine is to ask for a file. A directory or URL keeps its own.
func (m *marker) rename(layer Layer, target string) string {
	dir, name, err := m.FileSystem.CleanedAbs(layer.In.Join(target))
	if err != nil {
		return target
	}
	if name == "" {
		m.includers[dir.String()] = layer.In
		return target
	}
	return target + m.register(entry{Layer: layer})
}

// extract makes a file of an inline patch, so that it is read in its turn.
func (m *marker) extract(layer Layer, text string) string {
	layer.Chunk = manifest.Chunk{Text: text, Pos: layer.In.Pos(layer.Field.Key("patch"))}
	layer.oneLine = !layer.In.Chunk.StartsBlock(layer.Chunk.Pos.Line)
	if !layer.oneLine {
		layer.Chunk.Pos.Line++
	}
	return filepath.Base(layer.In.Path) + m.register(entry{Layer: layer, inline: true})
}

func (m *marker) register(e entry) (suffix string) {
	m.entries = append(m.entries, e)
	return fmt.Sprintf(".%s%d", markPrefix, len(m.entries)-1)
}

// lookup undoes register.
func (m *marker) lookup(path string) (original string, e *entry) {
	original, number, _ := strings.Cut(path, "."+markPrefix)
	if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(m.entries) {
		return original, &m.entries[i]
	}
	return path, nil
}

func (m *marker) annotate(args *types.GeneratorArgs, k *Kustomization, field manifest.Path) {
	args.Options = cmp.Or(args.Options, &types.GeneratorOptions{})
	if args.Options.Annotations == nil {
		args.Options.Annotations = map[string]string{}
	}
	args.Options.Annotations[m.add(Layer{Kind: Generator, In: k, Field: field, Chunk: k.Chunk})] = markValue
}

// add records a layer and returns its marker.
func (m *marker) add(layer Layer) string {
	m.layers = append(m.layers, &layer)
	return markPrefix + strconv.Itoa(len(m.layers)-1)
}

func (m *marker) layerID(key string) (int, bool) {
	number, marked := strings.CutPrefix(key, markPrefix)
	if !marked {
		return 0, false
	}
	id, err := strconv.Atoi(number)
	return id, err == nil && id >= 0 && id < len(m.layers)
}

func (m *marker) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	original, _ := m.lookup(path)
	dir, name, err := m.FileSystem.CleanedAbs(original)
	return dir, name + path[len(original):], err
}

func (m *marker) ReadFile(path string) ([]byte, error) {
	path, e := m.lookup(path)
	if e != nil && e.inline {
		return []byte(m.mark(e.Layer)), nil
	}
	data, err := m.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	name := m.names.Name(path)
	m.files[name] = data
	if e == nil {
		return data, nil
	}
	// Marking parses the file, so the limits come first.
	warnings, err := kustomize.CheckFile(name, data)
	if err != nil {
		return nil, err
	}
	m.warnings = append(m.warnings, warnings...)
	layer := e.Layer
	// The engine reads only the first document of a UTF-16 file, so the marked file stays in UTF-16.
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		layer.Chunk = manifest.Whole(name, data)
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(m.mark(layer)))
	}
	layer.Chunk = manifest.Chunk{Text: string(data), Pos: diag.Position{File: name, Line: 1}}
	return []byte(m.mark(layer)), nil
}

// listed returns the items of a List, or nil for any other document.
func listed(root *yaml.Node) []*yaml.Node {
	_, kind := manifest.Entry(root, "kind")
	_, items := manifest.Entry(root, "items")
	if kind == nil || items == nil || !strings.HasSuffix(kind.Value, "List") {
		return nil
	}
	return items.Content
}
