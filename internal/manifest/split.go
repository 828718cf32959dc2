package manifest

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file's content as UTF-8, going by its byte-order mark.
func Text(file string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", Position{File: file}.Errorf("%w", err)
	}
	return string(data), nil
}

// A Chunk is the text between two document markers.
type Chunk struct {
	Text string // always ends in a newline, as every line does once kubectl has read it
	Pos  Position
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
			chunks = appendChunk(chunks, text[start:offset], Position{file, startLine})
			start, startLine = offset+len(line)-len(rest), number
			if rest == "" {
				startLine++
			}
		}
		offset += len(line)
	}
	return appendChunk(chunks, text[start:], Position{file, startLine})
}

// byteOrderMark turns up inside a stream when files that begin with one are concatenated.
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

func appendChunk(chunks []Chunk, text string, pos Position) []Chunk {
	text = strings.TrimPrefix(text, byteOrderMark)
	if strings.TrimSpace(text) == "" {
		return chunks
	}
	return append(chunks, Chunk{Text: text, Pos: pos})
}

// at returns the position of the chunk's nth line, counted from 1.
func (c Chunk) at(line int) Position {
	return Position{File: c.Pos.File, Line: c.Pos.Line + line - 1}
}

// start returns the position of the first line that is neither blank nor a comment.
func (c Chunk) start() (pos Position, found bool) {
	return c.firstLine(func(line string) bool { return !IsBlankOrComment(line) })
}

// unreadable returns the position of the first line that YAML cannot take as text.
func (c Chunk) unreadable() (pos Position, found bool) {
	return c.firstLine(func(line string) bool {
		return !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool {
			return r < ' ' && r != '\t' && r != '\r' && r != '\n'
		})
	})
}

func (c Chunk) firstLine(match func(string) bool) (Position, bool) {
	number := 0
	for line := range strings.Lines(c.Text) {
		if number++; match(line) {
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
