package build

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// markPrefix starts each marker field, and the suffix that a file's name takes when it is to be marked.
const markPrefix = "kmt-trace-"

// A marker is the file system and the hook of a traced build. The hook renames each resource and
// patch, and the file system serves the marked text under the new name. One file can so be two
// patches, or a generator's data too, and kustomize's load restrictions still hold.
type marker struct {
	filesys.FileSystem
	opts Options

	root           string
	includers      map[string]*Kustomization // by the folder included
	kustomizations []*Kustomization
	files          map[string][]byte
	entries        []entry
	layers         []*Layer
}

// An entry is a resource or patch that the engine has yet to read.
type entry struct {
	Layer
	inline bool // its text is in Chunk
}

func newMarker(dir string, opts Options) *marker {
	m := &marker{FileSystem: opts.files(), opts: opts, includers: map[string]*Kustomization{}, files: map[string][]byte{}}
	if root, _, err := m.FileSystem.CleanedAbs(dir); err == nil {
		m.root = Shorten(root.String())
	}
	return m
}

func (m *marker) options() Options {
	opts := m.opts
	opts.FS, opts.Hooks = m, append(slices.Clone(opts.Hooks), m.hook)
	return opts
}

func (m *marker) hook(file *kustfile.File, _ func(string, []byte)) (bool, error) {
	parent := m.includers[file.Dir()]
	if file.Dir() == m.root {
		m.kustomizations = nil // the build has started, or started over
	} else if parent == nil {
		return false, nil
	}
	written, err := kustfile.Parse(file.Path, m.files[file.Path])
	if err != nil {
		return false, err
	}
	k := &Kustomization{File: written, Parent: parent, Chunk: wholeFile(file.Path, m.files[file.Path])}
	m.kustomizations = append(m.kustomizations, k)
	item := func(list string, i int) manifest.Path { return manifest.Keys(list).Item(i, nil) }

	//nolint:staticcheck // kustomize still reads the deprecated fields
	for list, targets := range map[string][]string{"resources": file.Resources, "bases": file.Bases, "components": file.Components} {
		for i, target := range targets {
			targets[i] = m.rename(Layer{Kind: Definition, In: k, Field: item(list, i)}, target)
		}
	}
	//nolint:staticcheck // as above
	for list, patches := range map[string][]types.Patch{"patches": file.Patches, "patchesJson6902": file.PatchesJson6902} {
		for i, patch := range patches {
			layer := Layer{Kind: MergePatch, In: k, Field: item(list, i)}
			if text := strings.TrimSpace(patch.Patch); patch.Path == "" && text != "" {
				if list != "patches" {
					text = patch.Patch // only the newer field is trimmed
				}
				patches[i].Path, patches[i].Patch = m.extract(layer, layer.Field.Key("patch"), text), ""
			} else if patch.Path != "" {
				patches[i].Path = m.rename(layer, patch.Path)
			}
		}
	}
	merges := file.PatchesStrategicMerge //nolint:staticcheck // as above
	for i, patch := range merges {
		layer := Layer{Kind: MergePatch, In: k, Field: item("patchesStrategicMerge", i)}
		if kustfile.IsInline(string(patch)) {
			merges[i] = types.PatchStrategicMerge(m.extract(layer, layer.Field, string(patch)))
		} else {
			merges[i] = types.PatchStrategicMerge(m.rename(layer, string(patch)))
		}
	}
	for i := range file.ConfigMapGenerator {
		m.annotate(&file.ConfigMapGenerator[i].GeneratorArgs, k, item("configMapGenerator", i))
	}
	for i := range file.SecretGenerator {
		m.annotate(&file.SecretGenerator[i].GeneratorArgs, k, item("secretGenerator", i))
	}
	return true, nil
}

func wholeFile(name string, data []byte) manifest.Chunk {
	text, _ := manifest.Text(name, data) // the build refuses a file that this fails on
	return manifest.Chunk{Text: text, Pos: manifest.Position{File: name, Line: 1}}
}

// rename returns the name by which the engine is to ask for a file. A folder or URL keeps its own.
func (m *marker) rename(layer Layer, target string) string {
	dir, name, err := m.FileSystem.CleanedAbs(relativeTo(layer.In.File, target))
	if err != nil {
		return target
	}
	if name == "" {
		m.includers[Shorten(dir.String())] = layer.In
		return target
	}
	return target + m.await(entry{Layer: layer})
}

// extract makes a file of an inline patch, so that it is read in its turn.
func (m *marker) extract(layer Layer, field manifest.Path, text string) string {
	layer.Chunk = manifest.Chunk{Text: text, Pos: layer.In.Pos(field)}
	if layer.oneLine = !startsBlock(layer.In.Chunk, layer.Chunk.Pos.Line); !layer.oneLine {
		layer.Chunk.Pos.Line++
	}
	return filepath.Base(layer.In.Path) + m.await(entry{Layer: layer, inline: true})
}

func (m *marker) await(e entry) (suffix string) {
	m.entries = append(m.entries, e)
	return fmt.Sprintf(".%s%d", markPrefix, len(m.entries)-1)
}

// cut undoes await.
func (m *marker) cut(path string) (original string, e *entry) {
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
	original, _ := m.cut(path)
	dir, name, err := m.FileSystem.CleanedAbs(original)
	return dir, name + path[len(original):], err
}

func (m *marker) ReadFile(path string) ([]byte, error) {
	path, e := m.cut(path)
	if e != nil && e.inline {
		return []byte(m.mark(e.Layer)), nil
	}
	data, err := m.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	name := Shorten(path)
	m.files[name] = data
	if e == nil {
		return data, nil
	}
	// Marking parses the file, so the limits come first.
	if err := checkLimits(name, data); err != nil {
		return nil, err
	}
	layer := e.Layer
	// The engine reads only the first document of a UTF-16 file, so the marked file stays in UTF-16.
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		layer.Chunk = wholeFile(name, data)
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(m.mark(layer)))
	}
	layer.Chunk = manifest.Chunk{Text: string(data), Pos: manifest.Position{File: name, Line: 1}}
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
