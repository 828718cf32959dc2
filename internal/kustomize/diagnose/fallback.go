package diagnose

import (
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

var (
	// dump matches the parts of an error that only repeat the engine's configuration, or say how it got there.
	dump = memo.Regexp(
		"(?s)trouble configuring builtin \\w+ with config: `.*`: |merging (?:config|CRDs) &\\{.*\\}: |" +
			"accumulating (?:resources|components): |accumulation err='|': must build at directory.*|loading KV pairs: " +
			"|loading CRDs \\[.*?\\]: |Failed to read kustomization file under [^\\n]*\\n|\\.\\[no(?:Ver|Grp|Ns)\\]")
	// setting matches a var or a list of choices, which the engine prints in the brackets that also mark data.
	setting = memo.Regexp(`(var )'\{(\S+) .*?\}'|(must be one of )\[([\w, ]*)\]`)
	// data matches the start of an object, list or value that the engine prints. It may be a Secret from Helm, a plugin
	// or a URL, which the redactor has never seen.
	data = memo.Regexp(
		"(?s)(?: with config: `|node contents:|map\\[| \\[|\\{|!!\\w+ `|unknown anchor| for value | in\\n|\\n).*")
)

// unrecognised gives the engine's own words, at the field that they seem to be about.
func (f *failure) unrecognised() error {
	k := f.current()
	if k == nil {
		return f.errorf(diag.Position{File: f.Dir}, "%s", f.cleaned())
	}
	for _, ref := range k.Refs() {
		if strings.Contains(f.message, "from '"+ref.Target+"'") ||
			ref.Role != kustfile.Patch && strings.Contains(f.message, "["+ref.Target+"]") {
			return f.errorf(ref.Pos(), "%s: %s", ref.Field[0].Key, f.cleaned())
		}
	}
	for _, topic := range [][2]string{
		{`does not match a config with the following GVK`, "replicas"},
		{`replacement|nothing selected by|multiple matches for selector|fieldPath .* is missing|` +
			`delimiter|options\.index|cannot decode`, "replacements"},
		{`conflicting fieldspecs`, "configurations"},
		{`invalid schema file|OpenAPI version`, "openapi"},
		{`^(?:merging vars|var |field specified in var)`, "vars"},
		{`sortOptions`, "sortOptions"},
		{`namespace transformation`, "namespace"},
		{`kind should be`, "kind"},
		{`apiVersion for \w+ should be`, "apiVersion"},
		{`(?i)helm`, "helmCharts"},
		{`builtin PatchTransformer|Unexpected kind|wrong node kind|patch target`, "patches"},
	} {
		if key, _ := manifest.Entry(k.Chunk.Node(), topic[1]); key != nil && f.says(topic[0]) != nil {
			return f.errorf(k.Chunk.PosOf(key), "%s: %s", topic[1], f.cleaned())
		}
	}
	if last := len(f.chain) - 1; f.chain[last] == nil {
		return f.errorf(entryFor(k, f.dirs[last]), "%s", f.cleaned())
	}
	return f.errorf(diag.Position{File: k.Name}, "%s", f.cleaned())
}

// cleaned returns the engine's own words, short of any data that it prints after them. They are for errorf.
func (f *failure) cleaned() string {
	const longest = 400
	message := dump().ReplaceAllString(strings.TrimSpace(f.message), "")
	message = data().ReplaceAllString(setting().ReplaceAllString(message, "$1$2$3$4"), "…")
	if len(message) > longest {
		return message[:strings.LastIndex(message[:longest], " ")+1] + "…"
	}
	return message
}
