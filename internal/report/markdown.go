package report

import (
	"errors"
	"io"
)

// Markdown writes a diff as a pull-request comment of at most maxBytes.
func Markdown(_ io.Writer, _ *Diff, _ int) error {
	return errors.New("-o markdown is not implemented")
}
