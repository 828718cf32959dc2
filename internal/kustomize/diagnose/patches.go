package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// patches returns the documents of k's patches, inline or in files, in the order applied.
func (f *failure) patches(k *kustfile.File) (chunks []manifest.Chunk) {
	if k == nil {
		return nil
	}
	for _, patch := range k.PatchEntries() {
		if patch.Target != "" {
			chunks = append(chunks, f.documents(k.Resolve(patch.Target))...)
			continue
		}
		start := k.Pos(patch.Field.Key("patch"))
		isBlock := k.Chunk.StartsBlock(start.Line)
		if k.Edits.From(patch.Field) != nil { // it is written in another file
			isBlock = strings.Contains(patch.Text, "\n")
		}
		for _, chunk := range manifest.Split(start.File, patch.Text) {
			if !isBlock {
				chunk.Pos.Line = 0
			}
			chunk.Pos.Line += start.Line
			chunks = append(chunks, chunk)
		}
	}
	return chunks
}

// badPatch explains a patch that cannot be read, or that has no object.
func (f *failure) badPatch() error {
	k := f.current()
	if k == nil {
		return nil
	}
	unreadable := f.says(`unable to parse SM or JSON patch|trouble configuring builtin Patch`) != nil
	target := f.says(`(no|multiple) matches for Id ` + engineID)
	for _, chunk := range f.patches(k) {
		values, err := chunk.Values()
		if err != nil && unreadable {
			return err
		}
		for _, value := range values {
			fields, isMapping := value.Data.(manifest.Fields)
			kind, name := manifest.Get[string](fields, "kind"), manifest.Get[string](fields, "metadata", "name")
			pos := chunk.PosOf(chunk.Node())
			switch {
			case unreadable && isMapping && (kind == "" || name == ""):
				return f.errorf(pos, "a patch must be a list of operations, or an object with kind and metadata.name, "+
					"even beside a target")
			case target == nil || kind != target[2] || name != target[3]:
			case target[1] == "no":
				return f.errorf(pos, "there is no %s/%s to patch; check its apiVersion, name and namespace", kind, name)
			default:
				return f.errorf(pos, "several objects are named %s/%s; give the patch a target", kind, name)
			}
		}
	}
	for _, patch := range k.PatchEntries() {
		if patch.Field[0].Key == "patchesJson6902" && patch.Selector == nil && f.says(`nil pointer`) != nil {
			return f.errorf(patch.Pos(), "%s: must specify a target", k.Written(patch.Field))
		}
		source := fmt.Sprintf("[patch: %q]", strings.TrimSpace(patch.Text))
		if patch.Target != "" {
			source = fmt.Sprintf("[path: %q]", patch.Target)
		}
		if before, _, found := strings.Cut(f.message, source); found {
			before = before[strings.LastIndex(before, "`: ")+1:]
			return f.errorf(patch.Pos(), "%s: %s", k.Written(patch.Field),
				strings.Trim(strings.TrimSuffix(before, " from "), ": "))
		}
	}
	return nil
}

// badOperation finds the operation of a JSON patch that could not be applied.
func (f *failure) badOperation() error {
	m := f.says(`(?s)(?:^(\w+) operation does not apply: doc is missing (?:\w+ )?(?:path|key): "?|` +
		`^error in (\w+) for (?:path|from): '|^(test)ing value )(/.*?)(?:"?: missing value|': | failed|"?: )`)
	if unknown := f.says(`^Unexpected kind: (.*)`); unknown != nil {
		m = []string{"", unknown[1], "", "", ""}
	}
	if pathless := f.says(`^(\w+) operation failed to decode path`); pathless != nil {
		return f.pathlessOperation(pathless[1])
	}
	if m == nil {
		return nil
	}
	verb, pointer := m[1]+m[2]+m[3], m[4]
	var places []diag.Position
	for _, chunk := range f.patches(f.current()) {
		for _, operation := range chunk.Node().Content {
			has := func(key, text string) bool { return manifest.Scalar(operation, key) == text }
			if has("op", verb) && (pointer == "" || has("path", pointer) || has("from", pointer)) {
				places = append(places, chunk.PosOf(operation))
			}
		}
	}
	places = slices.Compact(places)
	if places == nil {
		return nil
	}
	if pointer == "" {
		return f.errorf(places[0], "op must be add, remove, replace, move, copy or test")
	}
	problem := map[string]string{
		"add":  "the object does not have the list or mapping to add to; add that first",
		"test": "the object has another value there",
	}[verb]
	if problem == "" {
		problem = "the object has nothing at that path"
	}
	for _, other := range places[1:] {
		problem += fmt.Sprintf("\nor it is the same operation at %s", other)
	}
	return f.errorf(places[0], "%s %s: %s", verb, pointer, ownWords(problem))
}

func (f *failure) pathlessOperation(verb string) error {
	for _, chunk := range f.patches(f.current()) {
		for _, operation := range chunk.Node().Content {
			if key, _ := manifest.Entry(operation, "path"); key == nil && manifest.Scalar(operation, "op") == verb {
				return f.errorf(chunk.PosOf(operation), "this operation needs a path")
			}
		}
	}
	return nil
}
