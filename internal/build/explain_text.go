package build

import (
	"regexp"
	"strings"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

var (
	// dump matches the parts of an error that only repeat the engine's configuration, or say how it got there.
	dump = regexp.MustCompile("(?s)trouble configuring builtin \\w+ with config: `.*`: |merging (?:config|CRDs) &\\{.*\\}: |" +
		"accumulating (?:resources|components): |accumulation err='|': must build at directory.*|loading KV pairs: |Failed to read kustomization file under [^\\n]*\\n|\\.\\[no(?:Ver|Grp|Ns)\\]")
	// quotation matches the start of each part in which the engine prints a user's values.
	quotation = regexp.MustCompile("(?s)(?: with config: `|node contents:|map\\[|\\[patch: |literal sources? |file sources: |env source files: |line \\[\\d|JsonOp=|" +
		"decoding \\[|target for patch \\[|!!\\w+ `|unknown anchor| for value |\\{\"| in\\n|\\n).*")
)

// unrecognised gives the engine's own words, at the field that they seem to be about.
func (f *failure) unrecognised() error {
	k := f.current()
	if k == nil {
		return manifest.Position{File: f.dir}.Errorf("%s", f.cleaned())
	}
	for _, ref := range k.Refs() {
		if strings.Contains(f.message, "from '"+ref.Target+"'") || ref.Role != kustfile.Patch && strings.Contains(f.message, "["+ref.Target+"]") {
			return k.Pos(ref.Field).Errorf("%s: %s", ref.Field[0].Key, f.cleaned())
		}
	}
	for _, topic := range [][2]string{
		{`does not match a config with the following GVK`, "replicas"},
		{`replacement|nothing selected by|multiple matches for selector|fieldPath .* is missing|delimiter|options\.index|cannot decode`, "replacements"},
		{`conflicting fieldspecs`, "configurations"},
		{`invalid schema file|OpenAPI version`, "openapi"},
		{`^(?:merging vars|var |field specified in var)`, "vars"},
		{`namespace transformation`, "namespace"},
		{`kind should be`, "kind"},
		{`apiVersion for \w+ should be`, "apiVersion"},
		{`(?i)helm`, "helmCharts"},
		{`builtin PatchTransformer|Unexpected kind|wrong node kind|patch target`, "patches"},
	} {
		if pos := k.Pos(manifest.Keys(topic[1])); f.says(topic[0]) != nil && f.hasField(k, topic[1]) {
			return pos.Errorf("%s: %s", topic[1], f.cleaned())
		}
	}
	if last := len(f.chain) - 1; f.chain[last] == nil {
		return entryFor(k, f.dirs[last]).Errorf("%s", f.cleaned())
	}
	return manifest.Position{File: k.Path}.Errorf("%s", f.cleaned())
}

func (f *failure) hasField(k *kustfile.File, name string) bool {
	for _, chunk := range f.documents(k.Path) {
		if key, _ := manifest.Entry(chunk.Node(), name); key != nil {
			return true
		}
	}
	return false
}

// cleaned returns the message cut short of all known quotations and, in case of others, without the Secrets' values.
func (f *failure) cleaned() string {
	const longest = 400
	message := dump.ReplaceAllString(strings.TrimSpace(f.message), "")
	message = f.secrets().Text(quotation.ReplaceAllString(message, "…"))
	if runes := []rune(message); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return message
}

// lastWords returns the end of the message, which is where git and HTTP say what went wrong.
func (f *failure) lastWords() string {
	if m := f.says(`(?:fatal: |status code |dial )[^\n']*(?:'[^\n']*'[^\n']*)?|hit \S+ timeout`); m != nil {
		return strings.TrimPrefix(m[0], "fatal: ")
	}
	return f.cleaned()
}

// secrets learns every value that the build may have put in a Secret.
func (f *failure) secrets() *mask.Redactor {
	var secrets mask.Redactor
	pairs := func(text string) {
		secrets.Add(text)
		for line := range strings.Lines(text) {
			_, value, _ := strings.Cut(line, "=")
			secrets.Add(strings.Trim(value, "\"'\r\n"))
		}
	}
	for _, input := range f.inputs {
		k := input.Kustomization
		if k == nil {
			continue
		}
		for _, generator := range k.SecretGenerator {
			for _, literal := range generator.LiteralSources {
				pairs(literal)
			}
		}
		chunks := f.patches(k)
		for _, ref := range k.Refs() {
			for _, chunk := range f.documents(resolve(k, ref.Target)) {
				if ref.Role == kustfile.SecretData {
					pairs(chunk.Text)
				} else if strings.Contains(chunk.Text, "Secret") {
					chunks = append(chunks, chunk)
				}
			}
		}
		for _, chunk := range chunks {
			value, _ := chunk.Decode() // the engine cannot quote the values of what does not parse
			for _, pattern := range []string{"", "items"} {
				for _, fields := range manifest.Find[manifest.Fields](value, nil, pattern) {
					secrets.AddSecrets(manifest.New(fields))
					if path := manifest.Get[string](fields, "path"); strings.HasPrefix(path, "/data") || strings.HasPrefix(path, "/stringData") {
						secrets.AddTree(fields["value"])
					}
				}
			}
		}
	}
	return &secrets
}
