package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"kmt/internal/memo"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

var unusualMarker = memo.Regexp(`^(\.\.\.|%YAML|\x{feff}---|---\s+[^\s#])`)

// KubectlMisreads reports whether kubectl -f would refuse a file that Parse takes, or drop some
// of its documents. kubectl cuts YAML only at a line of three dashes and nothing else.
func KubectlMisreads(data []byte) bool {
	text, _ := Text("", data) // Parse has done the same
	unusual := false
	for line := range strings.Lines(text) {
		unusual = unusual || unusualMarker().MatchString(line)
	}
	if !unusual {
		return false
	}
	missing := 0
	for _, chunk := range Split("", text) {
		if _, hasContent := chunk.start(); hasContent {
			missing++
		}
	}
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), len(text)); ; {
		var document json.RawMessage
		if err := decoder.Decode(&document); err != nil {
			return missing > 0 || !errors.Is(err, io.EOF)
		}
		if len(document) > 0 && string(document) != "null" {
			missing--
		}
	}
}
