package catalog

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kustfile"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A Location is a template for the path or the URL of a kind's schema, as kubeconform has them.
type Location struct {
	template *template.Template
	// isURL goes by the template, so that no kind can make a URL of a path.
	isURL bool
	// origin is the scheme and the host, unless those depend on the kind.
	origin string
}

// variables are those of a template.
type variables struct {
	Group, ResourceKind, ResourceAPIVersion, KindSuffix, NormalizedKubernetesVersion, StrictSuffix string
}

// usualLayout follows a location that names only a directory.
const usualLayout = "/{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/" +
	"{{.ResourceKind}}{{.KindSuffix}}.json"

var fixedOrigin = memo.Regexp(`(?i)^https?://[^/{]+/`)

// ParseLocations leaves out "default". That catalogue has only the built-in kinds, which need no download.
func ParseLocations(texts []string) (locations []Location, _ error) {
	for _, given := range texts {
		text := given
		switch {
		case text == "":
			return nil, errors.New("name a directory, a URL or a template")
		case text == "default":
			continue
		case !strings.HasSuffix(text, "json"):
			text = strings.TrimSuffix(text, "/") + usualLayout
		}
		parsed, err := template.New("").Parse(text)
		if err == nil {
			err = parsed.Execute(io.Discard, variables{})
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not a valid template; it may use {{.Group}}, {{.ResourceKind}}, "+
				"{{.ResourceAPIVersion}}, {{.KindSuffix}}, {{.NormalizedKubernetesVersion}} and {{.StrictSuffix}}",
				mask.URLs(given))
		}
		isURL := kustfile.IsHTTP(text) || strings.HasPrefix(text, "file://")
		locations = append(locations, Location{parsed, isURL, fixedOrigin().FindString(text)})
	}
	return locations, nil
}

// addresses returns where a kind's schema may be: the strict one first, as kmt finds unknown fields everywhere.
// A kind that no CRD could define has none, so that it cannot add a directory or a query.
func (l Location) addresses(kind schema.GroupVersionKind, kubeVersion string) (all []*url.URL, _ error) {
	name := strings.ToLower(kind.Kind)
	if slices.Concat(content.IsDNS1123Subdomain(kind.Group), content.IsDNS1123Label(kind.Version),
		content.IsDNS1123Label(name)) != nil {
		return nil, nil
	}
	firstLabel, _, _ := strings.Cut(kind.Group, ".")
	for _, strictSuffix := range []string{"-strict", ""} {
		var text strings.Builder
		if err := l.template.Execute(&text, variables{
			Group: kind.Group, ResourceKind: name, ResourceAPIVersion: kind.Version, StrictSuffix: strictSuffix,
			KindSuffix: "-" + firstLabel + "-" + kind.Version, NormalizedKubernetesVersion: releaseDir(kubeVersion),
		}); err != nil {
			return nil, fmt.Errorf("--schema-location: %w", err)
		}
		address, err := url.Parse(text.String())
		if !l.isURL {
			address = fileURL(text.String())
		} else if err != nil {
			return nil, fmt.Errorf("--schema-location: %s is not a valid URL", mask.URLs(text.String()))
		}
		if all == nil || all[0].String() != address.String() {
			all = append(all, address)
		}
	}
	return all, nil
}

var releaseNumber = memo.Regexp(`^v?(\d+\.\d+)(\.\d+)?`)

// releaseDir returns a release as catalogues name their directories.
func releaseDir(kubeVersion string) string {
	switch m := releaseNumber().FindStringSubmatch(kubeVersion); {
	case m == nil:
		return "master"
	case m[2] == "":
		return "v" + m[1] + ".0"
	default:
		return "v" + m[1] + m[2]
	}
}

func fileURL(path string) *url.URL {
	abs, _ := filepath.Abs(path) // without a working directory, the file is not found
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/")}
}

func pathOf(address *url.URL) string {
	path := filepath.FromSlash(address.Path)
	if drive := strings.TrimPrefix(path, string(filepath.Separator)); filepath.VolumeName(drive) != "" {
		return drive
	}
	return path
}
