package source

import (
	"os"
	"path/filepath"
	"strings"

	"kmt/internal/memo"
)

// A Checkout is a download on disk, until the run ends.
type Checkout struct {
	// Dir is absolute, and has no links in it.
	Dir string
	// Revision is a commit or a digest.
	Revision string
}

// checkoutPrefix is that of kustomize's own clones too, so one rule finds both.
const checkoutPrefix = "kustomize-"

// Remote stands for the directory of a checkout or a clone, which has another name each time, and is gone by the time
// that a message is read.
const Remote = "<remote>/"

var checkoutDir = memo.Regexp(`[^\s']*` + checkoutPrefix + `\d+(?:[/\\]|$)`)

// checkOut writes some files, unless it has done so under the same key.
func (f *Fetcher) checkOut(key string, files func() (Files, error)) (string, error) {
	return f.checkouts.Get(key, func() (string, error) {
		tree, err := files()
		if err != nil {
			return "", err
		}
		dir, err := os.MkdirTemp("", checkoutPrefix)
		if err == nil {
			err = tree.Write(dir)
		}
		if err != nil {
			return "", err
		}
		return filepath.EvalSymlinks(dir)
	})
}

// IsInCheckout reports whether an absolute path is in a checkout, or in one of kustomize's clones.
func IsInCheckout(abs string) bool {
	if !strings.Contains(abs, checkoutPrefix) {
		return false
	}
	temp, _ := filepath.EvalSymlinks(os.TempDir()) // without it, there is none
	return strings.HasPrefix(abs, filepath.Join(temp, checkoutPrefix))
}

// WithoutCheckouts puts Remote in their place in a text.
func WithoutCheckouts(text string) string {
	if !strings.Contains(text, checkoutPrefix) {
		return text
	}
	return checkoutDir().ReplaceAllString(text, Remote)
}
