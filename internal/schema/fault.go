package schema

import (
	"errors"
	"fmt"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A fault is an error in one field of a document.
type fault struct {
	at  manifest.Path
	err error
}

func faultAt(at manifest.Path, format string, args ...any) error {
	return &fault{at: at, err: fmt.Errorf(format, args...)}
}

func (f *fault) Error() string { return fmt.Sprintf("%s: %v", f.at, f.err) }

// locate places an error about a document at the line of its fault or, if it has none, at the document's start.
func locate(document manifest.Chunk, err error) error {
	if err == nil {
		return nil
	}
	var at manifest.Path
	if f, ok := errors.AsType[*fault](err); ok {
		at = f.at
	} else if field, ok := errors.AsType[*kinds.FieldError](err); ok {
		at = manifest.Keys(field.Key)
	}
	node, _ := manifest.Follow(document.Node(), at)
	return diag.Of(err).At(document.PosOf(node))
}
