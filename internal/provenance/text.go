package provenance

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// A Text is YAML as it is written in a file: an object, a patch, or an entry of a kustomization.
type Text struct {
	Root  *yaml.Node
	chunk manifest.Chunk
	// isOneLine is set where the lines of Root are not the file's, as in a quoted string or the output of a chart.
	isOneLine bool
	isRemote  bool
	isEnvFile bool
}

// Pos returns the place in its file of a node below Root.
func (t *Text) Pos(node *yaml.Node) diag.Position {
	if t.isOneLine {
		return t.chunk.Pos
	}
	return t.chunk.PosOf(node)
}

// A writing is where a field is written. at is the node whose line stands for it. value may be nil.
type writing struct {
	text      *Text
	at, value *yaml.Node
}

func (w writing) pos() diag.Position { return w.text.Pos(w.at) }

func (t *Text) whole() writing { return writing{t, t.Root, t.Root} }

// texts parses the files of one build, when and if they are needed, and indexes their large nodes.
type texts struct {
	inputs kustomize.Index
	root   string // the name of the root's kustomization
	// controller is nil unless the build is an app's. mu is held while another trace reads this one.
	controller *Controller
	mu         sync.Mutex

	documents map[textKey][]*Text
	objects   map[lastVersion]*Object
	keys      map[*yaml.Node]map[string][]*yaml.Node
	pairs     map[listPair][]int
	data      map[*history.Step]map[string]writing
}

// A textKey is a file, or a string in another text.
type textKey struct {
	path, url string
	node      *yaml.Node
}

// chunkOf returns a file as it is on the disk, without the edits of hooks.
func (t *texts) chunkOf(file *history.File) manifest.Chunk {
	in, isInput := t.inputs[file.Path]
	if !isInput {
		in.Name, in.Data = file.Path, file.Data
	}
	return manifest.Whole(cmp.Or(mask.URLs(file.URL), in.Name), in.Data)
}

// of returns the text of a version's step. For a step that has none of its own, that is its entry.
func (t *texts) of(version history.Version) *Text {
	step := version.Step
	var documents []*Text
	switch {
	case step.File != nil:
		documents = cached(&t.documents, textKey{path: step.File.Path, url: step.File.URL}, func() []*Text {
			return documentsIn(Text{chunk: t.chunkOf(step.File), isRemote: step.File.URL != ""})
		})
	case step.Kind == history.Resource || step.Kind.IsPatch():
		documents = t.inline(t.entry(step.Entry))
	}
	index := step.Document
	if step.Kind == history.Replacement && len(documents) > 0 {
		text := *documents[0]
		if items := manifest.Items(text.Root); index < len(items) {
			text.Root = items[index]
		}
		return &text
	}
	if index < len(documents) {
		return documents[index]
	}
	entry := t.entry(step.Entry)
	text := *entry.text
	text.Root = cmp.Or(entry.value, entry.at)
	if step.Kind == history.Chart {
		text.Root, text.chunk.Pos, text.isOneLine = version.Tree, entry.pos(), true
	}
	return &text
}

// inline returns the documents in a string.
func (t *texts) inline(w writing) []*Text {
	if w.value == nil {
		return nil
	}
	return cached(&t.documents, textKey{node: w.value}, func() []*Text {
		text := Text{chunk: manifest.Chunk{Text: w.value.Value, Pos: w.text.Pos(w.value)}, isRemote: w.text.isRemote}
		text.isOneLine = w.text.isOneLine || w.value.Style&yaml.LiteralStyle == 0
		if !text.isOneLine {
			text.chunk.Pos.Line++
		}
		return documentsIn(text)
	})
}

// documentsIn returns the documents of a whole file in kustomize's order, which has the items of each List last.
func documentsIn(file Text) (documents []*Text) {
	var queue []*Text
	for _, chunk := range kustfile.SplitLikeKustomize(file.chunk.Pos.File, file.chunk.Text) {
		text := file
		text.Root = chunk.Node()
		if !file.isOneLine {
			text.chunk.Pos.Line += chunk.Pos.Line - 1
		}
		queue = append(queue, &text)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		text := queue[0]
		_, items := manifest.MergedEntry(text.Root, "items")
		if items == nil || !strings.HasSuffix(manifest.Scalar(text.Root, "kind"), "List") {
			if len(text.Root.Content) > 0 {
				documents = append(documents, text)
			}
			continue
		}
		for _, item := range items.Content {
			listed := *text
			listed.Root = cmp.Or(item.Alias, item)
			queue = append(queue, &listed)
		}
	}
	return documents
}

// entry finds an entry, or as much of its path as is written. Then its value is nil.
func (t *texts) entry(e history.Entry) writing {
	if e.Plugin != nil {
		return t.objectAt(e.Plugin).writingOf(e.Field)
	}
	if field := t.inDefinition(e); field != nil {
		return t.controller.Definition(field).written()
	}
	k := t.inputs[e.In.Path].Kustomization
	text := cached(&t.documents, textKey{node: k.Root()}, func() []*Text {
		return []*Text{{Root: k.Root(), chunk: t.chunkOf(e.In), isRemote: e.In.URL != ""}}
	})[0]
	return t.below(text.whole(), k.Edits.InFile(e.Field))
}

// below follows a path through settings, in which the case of a key does not matter.
func (t *texts) below(w writing, path manifest.Path) writing {
	for _, step := range path {
		var at, value *yaml.Node
		if items := manifest.Items(w.value); step.InList && step.Index < len(items) {
			at, value = items[step.Index], cmp.Or(items[step.Index].Alias, items[step.Index])
		} else if !step.InList && w.value != nil {
			at, value = t.field(w.value, step.Key)
			for i := 0; at == nil && w.value.Kind == yaml.MappingNode && i < len(w.value.Content); i += 2 {
				if strings.EqualFold(w.value.Content[i].Value, step.Key) {
					at, value = manifest.Entry(w.value, w.value.Content[i].Value)
				}
			}
		}
		w.at, w.value = cmp.Or(at, w.at), value
	}
	return w
}

// field is manifest.MergedEntry, with an index for a large mapping, any number of whose keys may be asked for.
func (t *texts) field(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	const large = 64
	if mapping == nil || mapping.Kind != yaml.MappingNode || len(mapping.Content) < large {
		return manifest.MergedEntry(mapping, name)
	}
	byKey := cached(&t.keys, mapping, func() map[string][]*yaml.Node {
		byKey := map[string][]*yaml.Node{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			byKey[pair[0].Value] = pair
		}
		return byKey
	})
	return manifest.MergedEntry(&yaml.Node{Kind: yaml.MappingNode, Content: slices.Concat(byKey["<<"], byKey[name])}, name)
}
