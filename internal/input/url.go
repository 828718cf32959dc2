package input

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// fetch reads a URL given with -f.
func fetch(url string) (name string, data []byte, err error) {
	name = mask.URLs(url)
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
