package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"
	sigsyaml "sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// A replacement is one as it is written: in a kustomization, a transformer or a file of its own.
type replacement struct {
	types.Replacement
	pos   diag.Position
	field string
}

// badReplacement finds the replacement that an error is about. kustomize's words may fit several.
func (f *failure) badReplacement() error {
	k := f.current()
	if k == nil {
		return nil
	}
	suspects := slices.DeleteFunc(f.replacements(k), func(r replacement) bool { return !f.isAbout(r.Replacement) })
	if len(suspects) == 0 {
		return nil
	}
	var others strings.Builder
	for _, other := range suspects[1:min(len(suspects), 4)] {
		fmt.Fprintf(&others, "\nor it is the replacement at %s", other.pos)
	}
	return f.errorf(suspects[0].pos, "%s: %s%s", ownWords(suspects[0].field), f.cleaned(), ownWords(others.String()))
}

// replacements returns those that k runs, in their order.
func (f *failure) replacements(k *kustfile.File) []replacement {
	at := func(i int) diag.Position { return k.Pos(manifest.Keys("replacements").Item(i, nil)) }
	all := f.listed(k, k.Replacements, at)
	inTransformers := func(chunks []manifest.Chunk, fixed diag.Position) {
		for _, chunk := range chunks {
			root := chunk.Node()
			if manifest.Scalar(root, "kind") != "ReplacementTransformer" {
				continue
			}
			_, list := manifest.MergedEntry(root, "replacements")
			var items []types.ReplacementField
			for _, item := range manifest.Items(list) {
				items = append(items, decoded[types.ReplacementField](item))
			}
			at := func(i int) diag.Position { return cmp.Or(fixed, chunk.PosOf(list.Content[i])) }
			all = append(all, f.listed(k, items, at)...)
		}
	}
	for i, text := range k.Transformers {
		inTransformers(manifest.Split(k.Name, text), k.Pos(manifest.Keys("transformers").Item(i, nil)))
	}
	for _, include := range f.Inputs.Below(k, nil) {
		if chain := include.Chain(); chain[len(chain)-1].Role == kustfile.Plugin {
			inTransformers(f.documents(include.Path), diag.Position{})
		}
	}
	return all
}

// listed reads the files that some of the items name.
func (f *failure) listed(
	k *kustfile.File, items []types.ReplacementField, at func(int) diag.Position,
) (all []replacement) {
	for i, item := range items {
		if item.Path == "" {
			all = append(all, replacement{item.Replacement, at(i), fmt.Sprintf("replacements[%d]", i)})
			continue
		}
		for _, chunk := range f.documents(k.Resolve(item.Path)) {
			nodes := []*yaml.Node{chunk.Node()}
			if nodes[0].Kind != yaml.MappingNode {
				nodes = manifest.Items(nodes[0])
			}
			for _, node := range nodes {
				all = append(all, replacement{decoded[types.Replacement](node), chunk.PosOf(node), "replacement"})
			}
		}
	}
	return all
}

// decoded returns as much as it can, since the build has failed already.
func decoded[T any](node *yaml.Node) (value T) {
	var plain any
	_ = node.Decode(&plain)
	text, _ := yaml.Marshal(plain)
	_ = sigsyaml.Unmarshal(text, &value)
	return value
}

// isAbout reports whether a replacement could have caused the error.
func (f *failure) isAbout(r types.Replacement) bool {
	says := func(text string) bool { return strings.Contains(f.message, text) }
	switch {
	case says("must specify a source and at least one target"):
		return r.Source == nil && r.SourceValue == nil || r.Targets == nil
	case says("value and resource selectors are mutually exclusive"):
		return r.Source != nil && r.SourceValue != nil
	case r.Source != nil && f.isAboutSource(r.Source):
		return true
	}
	return slices.ContainsFunc(r.Targets, func(target *types.TargetSelector) bool {
		return target != nil && (target.Select == nil && says("target must specify resources to select") ||
			hasDelimiter(target.Options) && says("delimiter option can only") ||
			slices.ContainsFunc(target.FieldPaths, func(path string) bool {
				return says(fmt.Sprintf("field %q in replacement target", path))
			}))
	})
}

func (f *failure) isAboutSource(source *types.SourceSelector) bool {
	filled := *source
	filled.FieldPath = cmp.Or(source.FieldPath, types.DefaultReplacementFieldPath)
	return hasDelimiter(source.Options) &&
		f.says(fmt.Sprintf(`delimiter option can only|options\.index %d is out`, source.Options.Index)) != nil ||
		slices.ContainsFunc([]string{
			fmt.Sprintf("fieldPath `%s` is missing for replacement source %s", filled.FieldPath, source.ResId),
			"selected by " + source.String(), "for selector " + source.String(),
		}, func(end string) bool { return strings.HasSuffix(f.message, end) })
}

func hasDelimiter(options *types.FieldOptions) bool { return options != nil && options.Delimiter != "" }
