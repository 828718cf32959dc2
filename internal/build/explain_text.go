package build

import (
	"regexp"
	"strings"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

var (
	// dump matches the parts of an error that only repeat the engine's configuration, or say how it got there.
	dump = regexp.MustCompile("(?s)trouble configuring builtin \\w+ with config: `.*`: |merging (?:config|CRDs) &\\{.*\\}: |" +
		"accumulating (?:resources|components): |accumulation err='|': must build at directory.*|loading KV pairs: |Failed to read kustomization file under [^\\n]*\\n|\\.\\[no(?:Ver|Grp|Ns)\\]")
	// data matches the start of an object, list or value that the engine prints. It may be a Secret from Helm, a plugin
	// or a URL, which the redactor has never seen.
	data = regexp.MustCompile("(?s)(?: with config: `|node contents:|map\\[| \\[|\\{|!!\\w+ `|unknown anchor| for value | in\\n|\\n).*")
)

// unrecognised gives the engine's own words, at the field that they seem to be about.
func (f *failure) unrecognised() error {
	k := f.current()
	if k == nil {
		return f.errorf(manifest.Position{File: f.dir}, "%s", f.cleaned())
	}
	for _, ref := range k.Refs() {
		if strings.Contains(f.message, "from '"+ref.Target+"'") || ref.Role != kustfile.Patch && strings.Contains(f.message, "["+ref.Target+"]") {
			return f.errorf(k.Pos(ref.Field), "%s: %s", ref.Field[0].Key, f.cleaned())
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
			return f.errorf(pos, "%s: %s", topic[1], f.cleaned())
		}
	}
	if last := len(f.chain) - 1; f.chain[last] == nil {
		return f.errorf(entryFor(k, f.dirs[last]), "%s", f.cleaned())
	}
	return f.errorf(manifest.Position{File: k.Path}, "%s", f.cleaned())
}

func (f *failure) hasField(k *kustfile.File, name string) bool {
	for _, chunk := range f.documents(k.Path) {
		if key, _ := manifest.Entry(chunk.Node(), name); key != nil {
			return true
		}
	}
	return false
}

// cleaned returns the engine's own words, short of any data that it prints after them. They are for errorf.
func (f *failure) cleaned() string {
	const longest = 400
	message := data.ReplaceAllString(dump.ReplaceAllString(strings.TrimSpace(f.message), ""), "…")
	if len(message) > longest {
		return message[:strings.LastIndex(message[:longest], " ")+1] + "…"
	}
	return message
}
