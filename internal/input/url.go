package input

import (
	"context"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/mask"
	"kmt/internal/source"
)

// nameOf returns a URL with no password, and no query, where tokens go.
func nameOf(url string) string {
	name, _, _ := strings.Cut(mask.URLs(url), "?")
	return name
}

// fetch reads a URL given with -f.
func (l *Loader) fetch(ctx context.Context, url string) (name string, data []byte, err error) {
	data, err = l.Build.Fetcher.ForBuild().File(ctx, url)
	if err != nil {
		err = diag.Position{File: nameOf(url)}.Errorf("%w", source.Reason(err))
	}
	return nameOf(url), data, err
}
