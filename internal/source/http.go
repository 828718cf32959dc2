package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kmt/internal/manifest"
	"kmt/internal/mask"
)

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
		DialContext:         (&net.Dialer{Timeout: 20 * time.Second}).DialContext,
		TLSHandshakeTimeout: 20 * time.Second, ResponseHeaderTimeout: time.Minute,
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

// A StatusError is the answer of a server that has not sent what was asked for.
type StatusError struct {
	Code int
}

func (e StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code)))
}

// get shows the guard each redirect.
func (c *contact) get(address string, transport http.RoundTripper, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(c.ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("this is not a valid URL") // the parser quotes it
	}
	response, err := (&http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if err := c.leadTo(r.URL.Scheme + "://" + r.URL.Host); err != nil {
			return nil, err
		}
		return transport.RoundTrip(r)
	})}).Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, StatusError{response.StatusCode}
	}
	tooLarge := fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	if response.ContentLength > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, withoutURL(err)
}

// withoutURL leaves the cause of a failed request.
func withoutURL(err error) error {
	if failed, isRequest := errors.AsType[*url.Error](err); isRequest {
		err = failed.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the connection was cut")
	}
	return err
}

// File downloads one.
func (f *Fetcher) File(ctx context.Context, url string) ([]byte, error) {
	return f.file(ctx, request{url: url, detail: "file", name: mask.URLs(url)})
}

// OptionalFile is File for one that the server may not have. The cache keeps that answer too, for --offline.
func (f *Fetcher) OptionalFile(ctx context.Context, url string) (_ []byte, isFound bool, _ error) {
	type answer struct {
		Data    []byte
		IsFound bool
	}
	r := request{url: url, detail: "optional file", name: mask.URLs(url)}
	got, err := fetch(ctx, f, r, func(c *contact) (answer, error) {
		data, err := c.get(url, c.transport(), manifest.MaxFileSize)
		if errors.Is(err, StatusError{http.StatusNotFound}) {
			return answer{}, nil
		}
		return answer{data, true}, err
	})
	return got.Data, got.IsFound, err
}

// SecretFile downloads the value of a Secret. That is never cached, and messages give only its host, as the rest of
// the URL could be the value.
func (f *Fetcher) SecretFile(ctx context.Context, url string) ([]byte, error) {
	return f.file(ctx, request{url: url, detail: "secret", name: mask.HostOnly(url), lifetime: unstored})
}

func (f *Fetcher) file(ctx context.Context, r request) ([]byte, error) {
	return fetch(ctx, f, r, func(c *contact) ([]byte, error) { return c.get(r.url, c.transport(), manifest.MaxFileSize) })
}
