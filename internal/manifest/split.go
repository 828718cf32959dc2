package manifest

import (
	"strings"
	"unicode/utf8"

	"kmt/internal/diag"
	"kmt/internal/memo"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file's content as UTF-8, going by its byte-order mark.
func Text(file string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", diag.Position{File: file}.Errorf("%w", err)
	}
	return string(data), nil
}

// A Chunk is the text between two document markers.
type Chunk struct {
	Text string // always ends in a newline, as every line does once kubectl has read it
	Pos  diag.Position
}

// Whole returns a file as one chunk. One that Text fails on is empty.
func Whole(file string, data []byte) Chunk {
	text, _ := Text(file, data)
	return Chunk{Text: text, Pos: diag.Position{File: file, Line: 1}}
}

var blockHeader = memo.Regexp(`\|[-+\d]*\s*(#.*)?\r?$`)

// StartsBlock reports whether a line of the file ends in |, so that the lines after it are those of a string.
func (c Chunk) StartsBlock(line int) bool {
	lines, i := strings.Split(c.Text, "\n"), line-c.Pos.Line
	return i >= 0 && i < len(lines) && blockHeader().MatchString(lines[i])
}

// Split cuts a YAML stream at its document markers. It needs no parser, because YAML
// forbids "---" and "..." at the start of a line inside any scalar.
func Split(file, text string) []Chunk {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	var chunks []Chunk
	start, startLine, offset, number := 0, 1, 0, 0
	for line := range strings.Lines(text) {
		number++
		if rest, ok := cutMarker(line); ok {
			chunks = appendChunk(chunks, text[start:offset], diag.Position{File: file, Line: startLine})
			start, startLine = offset+len(line)-len(rest), number
			if rest == "" {
				startLine++
			}
		}
		offset += len(line)
	}
	return appendChunk(chunks, text[start:], diag.Position{File: file, Line: startLine})
}

// byteOrderMark appears inside a stream when files that begin with one are concatenated.
const byteOrderMark = "\ufeff"

// cutMarker reports whether line is a document marker, and returns what follows the marker on it.
func cutMarker(line string) (rest string, ok bool) {
	line = strings.TrimPrefix(line, byteOrderMark)
	if strings.HasPrefix(line, "%YAML 1.") {
		return "", true
	}
	if !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "...") || !strings.ContainsAny(line[3:4], " \t\r\n") {
		return "", false
	}
	return strings.TrimLeft(line[3:], " \t\r\n"), true
}

func appendChunk(chunks []Chunk, text string, pos diag.Position) []Chunk {
	text = strings.TrimPrefix(text, byteOrderMark)
	if strings.TrimSpace(text) == "" {
		return chunks
	}
	return append(chunks, Chunk{Text: text, Pos: pos})
}

// at returns the position of the chunk's nth line, counted from 1.
func (c Chunk) at(line int) diag.Position {
	return diag.Position{File: c.Pos.File, Line: c.Pos.Line + line - 1}
}

// start returns the position of the first line that is neither blank nor a comment.
func (c Chunk) start() (pos diag.Position, found bool) {
	return c.firstLine(func(line string) bool { return !IsBlankOrComment(line) })
}

// unreadable returns the position of the first line that YAML cannot take as text.
func (c Chunk) unreadable() (pos diag.Position, found bool) {
	return c.firstLine(func(line string) bool {
		return !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool {
			return r < ' ' && r != '\t' && r != '\r' && r != '\n'
		})
	})
}

func (c Chunk) firstLine(match func(string) bool) (diag.Position, bool) {
	number := 0
	for line := range strings.Lines(c.Text) {
		number++
		if match(line) {
			return c.at(number), true
		}
	}
	return c.Pos, false
}

// IsBlankOrComment reports whether a line outside any scalar holds no YAML content.
func IsBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}
