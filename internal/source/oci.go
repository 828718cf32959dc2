package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"kmt/internal/mask"
)

// ChartLayer is the media type of the layer that is a chart.
const ChartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// An Artifact is one in an OCI registry.
type Artifact struct {
	URL string // with oci://
	// The first of these that is set chooses it. With none, the tag is latest.
	Digest, Range, Tag string
	// Filter is a regular expression for the tags that Range sees.
	Filter string
	// MediaType chooses a layer. Without it, that is the chart or else the first.
	MediaType string
	// Insecure allows plain HTTP, as is always the case on loopback.
	Insecure bool
	// RegistryConfig is a file of credentials, in place of helm's own.
	RegistryConfig string
	// IsChart says that a tag which is an exact version does not change.
	IsChart bool
}

// A Package is an archive: a chart, or a layer of an artifact.
type Package struct {
	Data []byte
	// MediaType and Digest, which is that of the manifest, are set if it is from a registry.
	MediaType, Digest string
}

// Files unpacks it.
func (p Package) Files() (Files, error) {
	b := &Budget{}
	if strings.HasSuffix(p.MediaType, ".tar") {
		return b.untar(bytes.NewReader(p.Data))
	}
	return b.Unpack(p.Data)
}

func (a Artifact) request(detail string, life lifetime) request {
	name := mask.URLs(a.URL) + " at " + cmp.Or(a.Digest, a.Range, a.Tag, "latest")
	return request{url: a.URL, detail: detail, name: name, lifetime: life}
}

// Layer downloads one layer of an artifact.
func (f *Fetcher) Layer(ctx context.Context, a Artifact) (Package, error) {
	digest, err := f.digestOf(ctx, a)
	if err != nil {
		return Package{}, err
	}
	return fetch(ctx, f, a.request("oci layer "+digest+" "+a.MediaType, pinned), func(c *contact) (Package, error) {
		return inRegistry(c, a, func(r *remote.Repository) (Package, error) { return pull(c.ctx, r, digest, a.MediaType) })
	})
}

// Artifact checks out the files of a layer. With unwrapsChart, those of a chart are at the top.
func (f *Fetcher) Artifact(ctx context.Context, a Artifact, unwrapsChart bool) (Checkout, error) {
	p, err := f.Layer(ctx, a)
	if err != nil {
		return Checkout{}, err
	}
	dir, err := f.checkOut(fmt.Sprintln(a.URL, p.Digest, p.MediaType, unwrapsChart), func() (Files, error) {
		files, err := p.Files()
		if unwrapsChart && p.MediaType == ChartLayer {
			files = files.WithoutTop()
		}
		return files, err
	})
	if err != nil {
		return Checkout{}, a.request("", pinned).failure(err)
	}
	return Checkout{Dir: dir, Revision: p.Digest}, nil
}

func (f *Fetcher) digestOf(ctx context.Context, a Artifact) (digest string, err error) {
	if a.Digest != "" {
		return a.Digest, nil
	}
	tag := cmp.Or(a.Tag, "latest")
	if a.Range != "" {
		r := a.request(fmt.Sprintf("oci range %q %q", a.Range, a.Filter), changing)
		tag, err = fetch(ctx, f, r, func(c *contact) (string, error) {
			return inRegistry(c, a, func(r *remote.Repository) (string, error) { return highestIn(c.ctx, r, a) })
		})
		if err != nil {
			return "", err
		}
	}
	r := a.request("oci tag "+tag, changing)
	if a.IsChart && isExact(strings.ReplaceAll(tag, "_", "+")) {
		r.lifetime = pinned
	}
	return fetch(ctx, f, r, func(c *contact) (string, error) {
		return inRegistry(c, a, func(r *remote.Repository) (string, error) {
			found, err := r.Resolve(c.ctx, strings.ReplaceAll(tag, "+", "_")) // a tag cannot have a plus
			return found.Digest.String(), err
		})
	})
}

func highestIn(ctx context.Context, r *remote.Repository, a Artifact) (string, error) {
	filter, err := regexp.Compile(a.Filter)
	if err != nil {
		return "", err
	}
	var versions []string
	if err := r.Tags(ctx, "", func(tags []string) error {
		for _, tag := range slices.DeleteFunc(tags, func(tag string) bool { return !filter.MatchString(tag) }) {
			if version := strings.ReplaceAll(tag, "_", "+"); isExact(version) {
				versions = append(versions, version)
			}
		}
		return nil
	}); err != nil {
		return "", err
	}
	return Highest(versions, a.Range)
}

// pull checks the manifest and the layer against their digests.
func pull(ctx context.Context, r *remote.Repository, digest, mediaType string) (Package, error) {
	const largestManifest = 4 << 20
	described, stream, err := r.FetchReference(ctx, digest)
	if err != nil {
		return Package{}, err
	}
	defer stream.Close()
	if described.Size > largestManifest {
		return Package{}, errors.New("its manifest is too large")
	}
	text, err := content.ReadAll(stream, described)
	if err != nil {
		return Package{}, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(text, &manifest) != nil || len(manifest.Layers) == 0 {
		return Package{}, errors.New("it has no layers")
	}
	i := slices.IndexFunc(manifest.Layers, func(l ocispec.Descriptor) bool {
		return l.MediaType == cmp.Or(mediaType, ChartLayer)
	})
	if i < 0 && mediaType != "" {
		return Package{}, fmt.Errorf("it has no layer of the type %s", mediaType)
	}
	layer := manifest.Layers[max(i, 0)]
	if layer.Size > maxDownload {
		return Package{}, fmt.Errorf("it is larger than the limit of %d MiB", maxDownload>>20)
	}
	data, err := content.FetchAll(ctx, r.Blobs(), layer)
	return Package{Data: data, MediaType: layer.MediaType, Digest: digest}, err
}

// inRegistry words the errors of some work. Only the registry chooses where its tokens and its blobs are, so the guard
// sees no host but its own.
func inRegistry[T any](c *contact, a Artifact, work func(*remote.Repository) (T, error)) (value T, _ error) {
	r, err := remote.NewRepository(strings.TrimPrefix(a.URL, "oci://"))
	if err != nil || r.Reference.Reference != "" {
		return value, errors.New("this is not of the form oci://HOST/PATH, with no tag")
	}
	r.Client, err = c.registries.Get(fmt.Sprintln(r.Reference.Registry, a.Insecure, a.RegistryConfig),
		func() (remote.Client, error) {
			credential, err := registryCredential(a.RegistryConfig)
			client := &http.Client{Transport: orPlain(c.transport(), a.Insecure)}
			return &auth.Client{Client: client, Cache: auth.NewCache(), Credential: credential}, err
		})
	if err != nil {
		return value, err
	}
	value, err = work(r)
	refused, isAnswer := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case errors.Is(err, errdef.ErrNotFound):
		err = StatusError{http.StatusNotFound}
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		err = withAdvice(StatusError{http.StatusUnauthorized}, "helm registry login")
	case isAnswer:
		err = withAdvice(StatusError{refused.StatusCode}, "helm registry login")
	case errors.Is(err, content.ErrMismatchedDigest) || errors.Is(err, content.ErrTrailingData):
		err = errors.New("what the registry sent does not match its digest")
	}
	return value, withoutURL(err)
}

// orPlain tries again without TLS where the server has none, if that is allowed.
func orPlain(transport http.RoundTripper, isAllowed bool) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := transport.RoundTrip(r)
		host := r.URL.Hostname()
		if errors.As(err, &tls.RecordHeaderError{}) && (isAllowed || host == "localhost" || net.ParseIP(host).IsLoopback()) {
			plain := r.Clone(r.Context())
			plain.URL.Scheme = "http"
			response, err = transport.RoundTrip(plain)
		}
		if err == nil {
			response.Request = r // the client gives no credentials to what looks like a redirect
		}
		return response, err
	})
}
