package escape

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// JSON writes a value as JSON that is as safe to print as a Line, and that decodes to the same value.
// With an empty indent it takes one line.
func JSON(w io.Writer, value any, indent string) error {
	var text, safe strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range text.String() {
		if r != '\n' && isUnsafe(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, withoutInlineCommands(safe.String()))
	return err
}
