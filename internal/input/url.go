package input

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// nameOf returns a URL with no password, and no query, where tokens go.
func nameOf(url string) string {
	name, _, _ := strings.Cut(mask.URLs(url), "?")
	return name
}

// fetch reads a URL given with -f.
func fetch(ctx context.Context, url string) (name string, data []byte, err error) {
	name = nameOf(url)
	var response *http.Response
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err == nil {
		response, err = (&http.Client{Timeout: time.Minute}).Do(request)
	}
	if err != nil {
		return name, nil, diag.FileError(name, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return name, nil, fmt.Errorf("%s: the server answered %s", name, response.Status)
	}
	data, err = manifest.ReadAll(name, response.Body)
	return name, data, err
}
