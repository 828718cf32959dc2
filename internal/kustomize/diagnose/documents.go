package diagnose

import (
	"math"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/validate"
)

// documents returns the YAML of a file that the build read.
func (f *failure) documents(path string) []manifest.Chunk { return f.Inputs.Find(path).Documents() }

// badDocument explains a resource that is not well-formed.
func (f *failure) badDocument() error {
	k := f.current()
	if m := f.says(`accumulating resources from '(.*?)': `); m != nil && k != nil {
		for _, chunk := range f.documents(k.Resolve(m[1])) {
			if _, err := chunk.Documents(); err != nil {
				return err
			}
			if err := f.badNode(chunk, chunk.Node(), nil); err != nil {
				return err
			}
		}
	}
	// These come to light only when an object is first written as JSON, which may be long after it was read.
	if f.says(
		`unsupported type: map|already defined at line|unsupported value|cannot decode|unknown patch strategy`) == nil {
		return nil
	}
	for _, chunk := range f.manifests(k) {
		if err := f.badNode(chunk, chunk.Node(), nil); err != nil {
			return err
		}
	}
	return nil
}

// manifests returns k's own patches, and then the documents of every resource and patch file that it leads to.
func (f *failure) manifests(k *kustfile.File) []manifest.Chunk {
	chunks := f.patches(k)
	for _, u := range f.Inputs.Below(k, nil) {
		if u.Role == kustfile.Resource || u.Role == kustfile.Patch {
			chunks = append(chunks, f.documents(u.Path)...)
		}
	}
	return chunks
}

// badShape explains a patch or transformer that met a list where a mapping belongs, or the reverse.
func (f *failure) badShape() error {
	if f.says(`wrong node kind|expected sequence or mapping node`) == nil {
		return nil
	}
	named := f.says(`of object (\w+)\.`)
	for _, chunk := range f.manifests(f.current()) {
		docs, _ := chunk.Documents() // a JSON patch is no object
		for _, doc := range docs {
			if doc.Object == nil || named != nil && named[1] != doc.Object.GetKind() {
				continue
			}
			faults, _ := validate.Builtin(doc.Object, validate.LatestMinor)
			for _, fault := range faults {
				if fault.Code == validate.WrongType && collection().MatchString(fault.Message) {
					at, _ := manifest.Follow(doc.Node(), fault.Path)
					return f.errorf(doc.PosOf(at), "%s: %s: %s", doc.Object.ID(), fault.Path, ownWords(fault.Message))
				}
			}
		}
	}
	return nil
}

var collection = memo.Regexp(`a list|a mapping`)

// badNode looks for valid YAML that the engine has said it cannot take.
func (f *failure) badNode(chunk manifest.Chunk, node *yaml.Node, path manifest.Path) error {
	seen := map[string]*yaml.Node{}
	for i, child := range node.Content {
		at := path.Item(i, nil)
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 1:
			at = path.Key(node.Content[i-1].Value)
			if node.Content[i-1].Value == "$patch" && strings.Contains(f.message, "unknown patch strategy '"+child.Value+"'") {
				return f.errorf(chunk.PosOf(child), "%s: must be delete, replace or merge", at)
			}
		case node.Kind == yaml.MappingNode:
			if child.Tag != "!!str" && child.Tag != "!!merge" && strings.Contains(f.message, "unsupported type") {
				return f.errorf(chunk.PosOf(child), "%s: this key is not a string; put it in quotes", path.Key(child.Value))
			}
			if first := seen[child.Value]; first != nil && strings.Contains(f.message, "already defined") {
				return f.errorf(chunk.PosOf(child), "%s: also set on line %d; keep one", path.Key(child.Value),
					chunk.PosOf(first).Line)
			}
			seen[child.Value] = child
		case child.Tag == "!!null" && strings.Contains(f.message, "empty item at"):
			return f.errorf(chunk.PosOf(child), "%s: this item of the list is empty; remove it", at)
		}
		if problem := f.scalarProblem(child); problem != "" {
			return f.errorf(chunk.PosOf(child), "%s: %s", at, problem)
		}
		if err := f.badNode(chunk, child, at); err != nil {
			return err
		}
	}
	return nil
}

func (f *failure) scalarProblem(node *yaml.Node) ownWords {
	if node.Kind != yaml.ScalarNode || node.Tag == "!!str" {
		return ""
	}
	var value any
	if node.Decode(&value) != nil && strings.Contains(f.message, "cannot decode") {
		return "the value does not fit its tag; remove the tag"
	}
	number, _ := value.(float64)
	if (math.IsInf(number, 0) || math.IsNaN(number)) && strings.Contains(f.message, "unsupported value") {
		return "JSON has no such number; put it in quotes"
	}
	return ""
}
