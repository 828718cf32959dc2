package provenance

import (
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// generated looks for a field in a generator's settings. It returns no text if they do not set it.
func (o *Object) generated(layer *Layer, path manifest.Path) writing {
	t, step, keys := o.texts, layer.Step, path.Keys()
	var options []string
	switch {
	case len(keys) == 2 && (keys[0] == "data" || keys[0] == "binaryData"):
		return cached(&t.data, step, func() map[string]writing { return t.dataOf(step) })[keys[1]]
	case len(keys) == 3 && keys[0] == "metadata":
		options = keys[1:]
	case len(keys) == 1 && keys[0] == "immutable":
		options = keys
	case len(keys) == 1 && keys[0] == "type", len(keys) == 2 && keys[0] == "metadata" && layer == o.Layers()[0]:
		return ifFound(t.entry(step.Key(keys[len(keys)-1])))
	default:
		return writing{}
	}
	w := ifFound(t.entry(step.Key("options").Key(options...)))
	if w.text == nil && step.Plugin == nil {
		w = ifFound(t.entry(history.Entry{In: step.In}.Key("generatorOptions").Key(options...)))
	}
	return w
}

func ifFound(w writing) writing {
	if w.value == nil {
		return writing{}
	}
	return w
}

// dataOf returns where each key of a generator's data is written. Only an item of files has a value, its own node.
func (t *texts) dataOf(step *history.Step) map[string]writing {
	data := map[string]writing{}
	for _, file := range step.Envs {
		text, line := &Text{chunk: t.chunkOf(file), isRemote: file.URL != "", isEnvFile: true}, 0
		for pair := range strings.Lines(text.chunk.Text) {
			line++
			key, _, _ := strings.Cut(strings.TrimSpace(pair), "=")
			data[key] = writing{text: text, at: &yaml.Node{Line: line}}
		}
	}
	for _, list := range []string{"literals", "files"} {
		for i := range manifest.Items(t.entry(step.Key(list)).value) {
			w := t.entry(step.Key(list).Item(i))
			if w.value == nil {
				continue
			}
			key, _, isNamed := strings.Cut(w.value.Value, "=")
			if !isNamed {
				key = key[strings.LastIndex(key, "/")+1:]
			}
			if list == "literals" {
				w.value = nil
			}
			data[key] = w
		}
	}
	return data
}

// IsFromEnvFile reports whether a change is a line of a local env file.
func (c Change) IsFromEnvFile() bool { return c.IsLiteral && c.text.isEnvFile && !c.text.isRemote }

// FirstLine returns where the value of a change starts, if that is a whole file or a literal block.
func (o *Object) FirstLine(c Change) (_ diag.Position, found bool) {
	switch {
	case !c.IsLiteral || c.value == nil || c.text.isRemote:
		return diag.Position{}, false
	case c.Step.Kind == history.Generator && len(c.after.path) == 2 && c.after.path[0].Key == "data":
		k := o.texts.inputs[c.Step.In.Path].Kustomization
		in, found := o.texts.inputs.Named(k, kustfile.SourcePath(c.value.Value))
		return diag.Position{File: in.Name, Line: 1}, found
	}
	first := c.text.Pos(c.value)
	first.Line++
	return first, c.value.Style&yaml.LiteralStyle != 0 && !c.text.isOneLine
}
