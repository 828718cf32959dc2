package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"kmt/internal/kustfile"
	"kmt/internal/mask"
	"kmt/internal/suggest"
)

// A Chart is one in a chart repository or a registry.
type Chart struct {
	// Repository is a URL, or @ and the name that helm repo add has given one.
	Repository, Name string
	// Version may be a range. "" is the highest that is no prerelease.
	Version string
	// These are as for an Artifact.
	Insecure       bool
	RegistryConfig string
}

// IsChartRepository reports whether a URL is of a kind that helm needs no plugin for.
func IsChartRepository(url string) bool {
	return kustfile.IsHTTP(url) || strings.HasPrefix(url, "oci://")
}

// An index has the versions of each chart in a repository.
type index struct {
	Entries map[string][]indexEntry `yaml:"entries"`
}

type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

// Chart downloads the archive of one.
func (f *Fetcher) Chart(ctx context.Context, chart Chart) (Package, error) {
	chart.Repository = strings.TrimRight(chart.Repository, "/")
	r := request{url: chart.Repository, detail: fmt.Sprintf("chart range %q %q", chart.Name, chart.Version)}
	r.name = strings.TrimSpace("chart "+chart.Name+" "+chart.Version) + " from " + mask.URLs(chart.Repository)
	if name, isAlias := strings.CutPrefix(strings.Replace(r.url, "alias:", "@", 1), "@"); isAlias {
		added, err := findAdded(func(r addedRepository) bool { return r.Name == name })
		if err != nil || !IsChartRepository(added.URL) {
			return Package{}, r.failure(cmp.Or(err, errors.New("helm knows no such repository; give it with helm repo add")))
		}
		chart.Repository = added.URL
		return f.Chart(ctx, chart)
	}
	switch {
	case !IsChartRepository(r.url):
		return Package{}, r.failure(errors.New("a chart repository starts with https://, http:// or oci://"))
	case !kustfile.IsHTTP(r.url):
		return f.Layer(ctx, chart.artifact())
	}
	version, err := chart.Version, error(nil)
	if !isExact(version) {
		version, err = fetch(ctx, f, r, func(c *contact) (string, error) {
			found, err := c.find(chart, r.name)
			return found.Version, err
		})
	}
	if err != nil {
		return Package{}, err
	}
	chart.Version, r.detail, r.lifetime = version, fmt.Sprintf("chart %q %q", chart.Name, version), pinned
	return fetch(ctx, f, r, func(c *contact) (Package, error) { return c.download(chart, r.name) })
}

// artifact takes a chart in a registry.
func (chart Chart) artifact() Artifact {
	a := Artifact{
		URL: chart.Repository + "/" + chart.Name, MediaType: ChartLayer, Insecure: chart.Insecure,
		RegistryConfig: chart.RegistryConfig, IsChart: true,
	}
	version, digest, _ := strings.Cut(chart.Version, "@")
	switch {
	case digest != "":
		a.Digest = digest
	case isExact(version):
		a.Tag = version
	default:
		a.Range = cmp.Or(version, "*")
	}
	return a
}

// find looks in the index, which is large, and is kept only for this run.
func (c *contact) find(chart Chart, name string) (indexEntry, error) {
	r := request{url: chart.Repository, detail: "index", name: name, lifetime: unstored}
	all, err := fetch(c.ctx, c.Fetcher, r, func(c *contact) (all index, _ error) {
		data, err := c.getFrom(chart.Repository, "index.yaml")
		if err == nil && (yaml.Unmarshal(data, &all) != nil || all.Entries == nil) {
			err = errors.New("its index.yaml is not that of a chart repository")
		}
		return all, err
	})
	entries := all.Entries[chart.Name]
	if err != nil {
		return indexEntry{}, err
	} else if entries == nil {
		return indexEntry{}, fmt.Errorf("there is no such chart%s",
			suggest.Hint(chart.Name, slices.Sorted(maps.Keys(all.Entries))))
	}
	var versions []string
	for _, e := range entries {
		versions = append(versions, e.Version)
	}
	version, err := Highest(versions, chart.Version)
	if err != nil {
		return indexEntry{}, err
	}
	return entries[slices.Index(versions, version)], nil
}

func (c *contact) download(chart Chart, name string) (Package, error) {
	found, err := c.find(chart, name)
	if err != nil || len(found.URLs) == 0 {
		return Package{}, cmp.Or(err, errors.New("the index has no URL for it"))
	}
	if address := found.URLs[0]; strings.HasPrefix(address, "oci://") {
		last, tag, _ := strings.Cut(path.Base(address), ":")
		chart.Repository, chart.Name = address[:strings.LastIndex(address, "/")], last
		chart.Version = cmp.Or(tag, found.Version)
		if err := c.leadTo("oci://" + kustfile.Host(chart.Repository)); err != nil {
			return Package{}, err
		}
		return c.Layer(c.ctx, chart.artifact())
	}
	data, err := c.getFrom(chart.Repository, found.URLs[0])
	if err != nil {
		return Package{}, err
	}
	want, got := strings.TrimPrefix(strings.ToLower(found.Digest), "sha256:"), fmt.Sprintf("%x", sha256.Sum256(data))
	if want != "" && want != got {
		return Package{}, fmt.Errorf("what the server sent does not match its digest: the index has %.12s, and it is %.12s",
			want, got)
	}
	_, err = new(Budget).Unpack(data) // a page that asks for a login must not stay in the cache
	return Package{Data: data}, err
}

// getFrom takes a URL that may start from a chart repository's.
func (c *contact) getFrom(repository, address string) ([]byte, error) {
	base, err := url.Parse(repository)
	ref, refErr := url.Parse(address)
	if err != nil || refErr != nil {
		return nil, errors.New("this is not a valid URL")
	}
	if !ref.IsAbs() {
		ref = base.JoinPath("/").ResolveReference(ref)
		ref.RawQuery = cmp.Or(ref.RawQuery, base.RawQuery)
	}
	transport, err := c.transportFor(repository)
	if err != nil {
		return nil, err
	}
	data, err := c.get(ref.String(), transport, maxDownload)
	return data, withAdvice(err, "helm repo add --username")
}
