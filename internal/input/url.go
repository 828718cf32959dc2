package input

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// nameOf returns a URL with no password, and no query, where tokens go.
func nameOf(url string) string {
	name, _, _ := strings.Cut(mask.URLs(url), "?")
	return name
}

// fetch reads a URL given with -f.
func fetch(url string) (name string, data []byte, err error) {
	name = nameOf(url)
	response, err := (&http.Client{Timeout: time.Minute}).Get(url)
	if err != nil {
		return name, nil, manifest.FileError(name, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return name, nil, fmt.Errorf("%s: the server answered %s", name, response.Status)
	}
	data, err = manifest.ReadAll(name, response.Body)
	return name, data, err
}
