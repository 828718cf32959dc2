package check

import (
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// isEncryption reports whether a fault is only the work of SOPS, which Flux and others undo before the server sees the object.
func (s *subject) isEncryption(fault validate.Fault) bool {
	if manifest.Get[string](s.Object.Object, "sops", "mac") == "" {
		return false
	}
	value, _ := s.valueAt(fault.Path)
	// A Secret's type is where a fault in the form of its values is reported.
	ofContent := s.Is(kinds.Secret) && fault.Reason == validate.InvalidValue && fault.Path.String() == "type"
	return fault.Path.String() == "sops" || strings.HasPrefix(manifest.Get[string](value), "ENC[") || ofContent
}
