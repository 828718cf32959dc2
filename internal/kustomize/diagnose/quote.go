package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// ownWords are a part of a message that kmt wrote, and that quotes nothing.
type ownWords string

// errorf is the one way for a user's text, or the engine's, to get into a build error.
// It passes each argument through the redactor, which knows what of the build's files is safe to quote.
func (f *failure) errorf(pos diag.Position, format string, args ...any) error {
	for i, arg := range args {
		switch arg.(type) {
		case int, ownWords, diag.Position:
		default:
			args[i] = f.redactor().Text(fmt.Sprint(arg))
		}
	}
	return pos.Errorf(format, args...)
}

// newRedactor sorts the text of the files that a build read into private and safe.
func (f *failure) newRedactor() *mask.Redactor {
	s := textSorter{&mask.Redactor{}}
	s.AddSafe(f.Dir)
	roles := map[string]kustfile.Role{}
	for _, k := range f.Inputs.Kustomizations() {
		for _, ref := range k.Refs() {
			if path := k.Resolve(ref.Target); !roles[path].IsData() {
				roles[path] = ref.Role
			}
			if isPlausible(k, ref) {
				s.AddSafe(shownTarget(ref))
			} else {
				s.AddPrivate(ref.Target)
			}
		}
	}
	for _, input := range f.Inputs {
		s.AddSafe(input.Path)
		if text, role := manifest.Whole("", input.Data).Text, roles[input.Path]; role.IsData() {
			s.source(text)
		} else {
			s.documents(text, role == kustfile.Configuration || kustfile.IsKustomization(input.Path))
		}
	}
	return s.Redactor
}

var (
	pathLike = memo.Regexp(`^[\pL\pN _.@+*?~/\\(){}$-]+$`)
	// nameLike matches a name, path, field path or URL. Only inside brackets may it have an equals sign.
	nameLike = memo.Regexp(`^(?:\w+://\S*|(?:[^\s=\[]|\[\S*?\])+)$`)
)

// isPlausible reports whether an entry is a path or URL, and not a document or value written in its place.
func isPlausible(k *kustfile.File, ref kustfile.Entry) bool {
	if _, err := os.Lstat(k.Join(ref.Target)); err == nil || ref.IsRemote() && nameLike().MatchString(ref.Target) {
		return true
	}
	if ref.Role == kustfile.SecretData { // KEY=FILE and KEY=VALUE differ in little else
		dir := filepath.Dir(ref.Target)
		_, err := os.Stat(k.Join(dir))
		isNear := err == nil && dir != "." && !filepath.IsAbs(dir) && pathLike().MatchString(ref.Target)
		return isNear || mask.IsFileName(ref.Target)
	}
	return pathLike().MatchString(ref.Target)
}

// shownTarget returns a plausible entry as messages give it.
// Of a Secret's URL that is the host, as the rest could be its value.
func shownTarget(ref kustfile.Entry) string {
	if strings.Contains(ref.Target, "://") && ref.Role == kustfile.SecretData {
		return mask.HostOnly(ref.Target)
	}
	return mask.URLs(ref.Target)
}

// A textSorter tells a redactor about each kind of text in a build.
type textSorter struct{ *mask.Redactor }

// source takes a generator's literal, or the content of one of its files.
func (s textSorter) source(text string) {
	s.AddPrivate(text)
	for line := range strings.Lines(text) {
		_, value, _ := strings.Cut(line, "=")
		s.AddPrivate(strings.Trim(value, "\"'\r\n"))
	}
}

// documents takes a YAML stream. What is neither configuration nor a well-formed object could be part of a Secret.
func (s textSorter) documents(text string, isConfiguration bool) {
	for _, chunk := range manifest.Split("", text) {
		root := chunk.Node()
		document := untyped(root)
		if isConfiguration && len(root.Content) > 0 {
			s.configuration(document, "")
		} else if !s.object(document) {
			s.source(chunk.Text)
		}
	}
}

// object takes a resource or patch, and reports whether all of it is safe.
func (s textSorter) object(document any) (safe bool) {
	o := manifest.New(manifest.Get[manifest.Fields](document))
	items, isList := document.([]any)
	switch {
	case isList: // of a JSON patch, the values are private
		for _, operation := range items {
			mask.EachText(manifest.Get[any](operation, "value"), s.AddPrivate)
			s.name(manifest.Get[string](operation, "path"))
			s.name(manifest.Get[string](operation, "from"))
		}
	case strings.HasSuffix(o.GetKind(), "List") && o.Object["items"] != nil:
		safe = true
		for _, item := range manifest.Get[[]any](document, "items") {
			safe = s.object(item) && safe
		}
	case o.GetAPIVersion() == konfig.BuiltinPluginApiVersion:
		s.configuration(document, "")
		return true
	case !s.AddSecrets(o) && o.GetKind() != "" && o.GetName() != "":
		mask.EachText(document, s.name)
		return true
	}
	return safe
}

// configuration takes a kustomization or a builtin plugin's settings, or the part of one under key.
func (s textSorter) configuration(value any, key string) {
	switch key = strings.ToLower(key); {
	case slices.Contains([]string{"literals", "files", "envs", "env", "value", "valuesinline"}, key):
		mask.EachText(value, s.source)
		return
	case strings.Contains(manifest.Get[string](value), "://"):
		s.AddPrivate(manifest.Get[string](value))
	}
	switch value := value.(type) {
	case manifest.Fields:
		for key, child := range value {
			s.configuration(key, "")
			s.configuration(child, key)
		}
	case []any:
		for _, item := range value {
			s.configuration(item, key)
		}
	case string:
		if nameLike().MatchString(value) && !strings.Contains(value, `":`) {
			s.name(value)
		} else if manifest.CheckLimits(manifest.Chunk{Text: value}) == nil {
			s.documents(value, false)
		}
	}
}

// name records text as safe if it is one word. Prose could mark the words of a passphrase as safe.
func (s textSorter) name(text string) {
	if len(text) < 300 && nameLike().MatchString(text) {
		s.AddSafe(mask.URLs(text))
	}
}

// untyped returns a tree with every scalar as a string.
// Unlike decoding, that works on a document that the engine refuses.
func untyped(node *yaml.Node) any {
	switch {
	case node.Kind == yaml.MappingNode:
		fields := manifest.Fields{}
		for i := 0; i < len(node.Content); i += 2 {
			fields[node.Content[i].Value] = untyped(node.Content[i+1])
		}
		return fields
	case node.Kind == yaml.SequenceNode:
		items := []any{}
		for _, item := range node.Content {
			items = append(items, untyped(item))
		}
		return items
	case node.Kind == yaml.ScalarNode && node.Tag != "!!null":
		return node.Value
	}
	return nil
}
