package manifest

import (
	"errors"
	"io"
	"os"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/memo"

	yaml "go.yaml.in/yaml/v3"
)

// Limits on every file that kmt or its kustomize engine reads.
const (
	MaxFileSize = 64 << 20
	MaxDepth    = 200
	// MaxAliased bounds the values that a document gains by expanding its aliases.
	// A scalar counts once more for every bytesPerValue bytes.
	MaxAliased = 100_000
	// MaxAliasedInFile bounds the same for all the documents of a file together.
	MaxAliasedInFile = 5 * MaxAliased
	bytesPerValue    = 64
)

// ReadAll reads a stream of at most MaxFileSize bytes.
func ReadAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return nil, diag.FileError(name, err)
	}
	if len(data) > MaxFileSize {
		return nil, diag.FileError(name, ErrTooLarge)
	}
	return data, nil
}

// ErrTooLarge is the refusal of a file past MaxFileSize.
var ErrTooLarge = errors.New("larger than the limit of 64 MiB")

// ReadFile reads a file of at most MaxFileSize bytes.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, diag.FileError(path, err)
	}
	defer file.Close()
	return ReadAll(path, file)
}

// ErrNotRegular is the refusal of a pipe, socket or device, on which a read could wait for ever.
var ErrNotRegular = errors.New("not a regular file")

// ReadRegular is ReadFile for a path that kmt has come across, and that no user has named.
func ReadRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, diag.FileError(path, ErrNotRegular)
	}
	return ReadFile(path)
}

// CheckLimits refuses the documents of a file if they nest too deeply or expand too far. Text that is not YAML passes.
func CheckLimits(chunks ...Chunk) error {
	total := 0
	for _, chunk := range chunks {
		if !mayNestTooDeeply(chunk.Text) && !mayHaveAlias(chunk.Text) {
			continue
		}
		aliased, err := chunk.measure()
		if err != nil {
			return err
		}
		total += aliased
		if total > MaxAliasedInFile {
			return chunk.Pos.Errorf("the file's aliases expand past the limit of %d values", MaxAliasedInFile)
		}
	}
	return nil
}

// measure applies the limits on one document, and returns the values that its aliases add.
func (c Chunk) measure() (aliased int, err error) {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(c.Text), &root); err != nil {
		if strings.Contains(err.Error(), "exceeded max depth") {
			return 0, c.tooDeep(1)
		}
		return 0, nil
	}
	m := measurer{chunk: c, anchors: map[*yaml.Node]extent{}}
	_, err = m.measure(&root, 0)
	return m.aliased, err
}

func (c Chunk) tooDeep(line int) error {
	return c.at(line).Errorf("nested deeper than the limit of %d levels", MaxDepth)
}

var anchorName = memo.Regexp(`&[\w-]+`)

// mayHaveAlias spares most documents a second parse: an alias repeats the name of an anchor.
func mayHaveAlias(text string) bool {
	if !strings.Contains(text, "*") {
		return false
	}
	const worthSearching = 50
	anchors := anchorName().FindAllString(text, worthSearching)
	for _, anchor := range anchors {
		if strings.Contains(text, "*"+anchor[1:]) {
			return true
		}
	}
	return len(anchors) == worthSearching
}

// mayNestTooDeeply bounds the depth from above without parsing. Block levels need indentation,
// at worst two levels to a column. A bracket counts as closed only if no quote, comment or tag
// could be hiding its partner, and opens at worst two levels, as in [a: [b: c]].
func mayNestTooDeeply(text string) bool {
	indent, deepest, open, closable, leading := 0, 0, 0, 0, true
	for i := range len(text) {
		switch text[i] {
		case '\n', '\r', 0x85, 0xa8, 0xa9: // the last bytes of YAML's three other line breaks
			indent, leading = 0, true
			continue
		case ' ', '\t', '-', '?', ':':
			if leading {
				indent++
				deepest = max(deepest, indent)
			}
			continue
		case '[', '{':
			open++
			closable++
		case ']', '}':
			if closable > 0 {
				closable--
				open--
			}
		case '"', '\'', '#', '!':
			closable = 0
		}
		leading = false
		if 2*(deepest+open+1) > MaxDepth {
			return true
		}
	}
	return false
}

// An extent is what a node would amount to with its aliases expanded.
type extent struct{ values, height int }

type measurer struct {
	chunk   Chunk
	anchors map[*yaml.Node]extent
	aliased int
}

func (m *measurer) measure(node *yaml.Node, depth int) (extent, error) {
	size := extent{values: 1 + len(node.Value)/bytesPerValue}
	if node.Kind == yaml.AliasNode {
		var complete bool
		size, complete = m.anchors[node.Alias]
		if !complete {
			return size, m.chunk.at(node.Line).Errorf("an alias is inside its own anchor, so it expands without end")
		}
		m.aliased += size.values
		if m.aliased > MaxAliased {
			return size, m.chunk.at(node.Line).Errorf("aliases expand past the limit of %d values", MaxAliased)
		}
	}
	if depth+size.height > MaxDepth {
		return size, m.chunk.tooDeep(node.Line)
	}
	for _, child := range node.Content {
		below, err := m.measure(child, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{values: size.values + below.values, height: max(size.height, below.height+1)}
	}
	if node.Anchor != "" {
		m.anchors[node] = size
	}
	return size, nil
}
