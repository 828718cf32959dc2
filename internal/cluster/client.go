// Package cluster talks to an API server. It reads and makes dry runs, and cannot do anything else.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"kmt/internal/memo"
)

// A Client may be used from several goroutines.
type Client struct {
	rest *rest.RESTClient
	host string

	resources memo.Map[schema.GroupVersion, []Resource]
	versions  memo.Map[string, []metav1.GroupVersionForDiscovery]
	schemas   memo.Map[schema.GroupVersion, *openAPI]
}

// A Connection is a client, and the kubeconfig context that it was made from.
type Connection struct {
	Client  *Client
	Context string
	// Namespace is for objects that name none. If NamespaceGiven, naming another is an error, as with kubectl -n.
	Namespace      string
	NamespaceGiven bool
}

// New returns a client that has not yet contacted its server.
func New(config *rest.Config) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.GroupVersion = nil
	config.QPS = -1 // callers bound their concurrency, and the server answers 429 if that is too much
	config.UserAgent = "kmt"
	config.WarningHandlerWithContext = rest.NoWarnings{} // they can quote a Secret, so they go back with each result
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return dryRunOnly{next} })
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		// The parser's error may quote any part of the address, and so of a password in it.
		if _, _, bad := rest.DefaultServerUrlFor(config); bad != nil {
			err = fmt.Errorf("the server's address %q is not a URL or a host:port", withoutPassword(config.Host))
		}
		return nil, err
	}
	return &Client{rest: client, host: withoutPassword(config.Host)}, nil
}

// Host returns the server's address, fit to show.
func (c *Client) Host() string { return c.host }

// withoutPassword takes a server's address, which need have no scheme, and need not even parse.
func withoutPassword(address string) string { return userinfo.ReplaceAllString(address, "$1") }

var userinfo = regexp.MustCompile(`(?s)^(\w+://)?.*@`)

// Ping turns a server that cannot be used at all into one error.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_, err := c.Resource(ctx, schema.GroupVersionKind{Version: "v1", Kind: "Namespace"})
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach the API server at %s: %w", c.host, urlErr.Err)
	}
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the API server at %s does not accept your credentials", c.host)
	}
	if err != nil {
		return fmt.Errorf("cannot use the API server at %s: %w", c.host, err)
	}
	return nil
}

// dryRunOnly is the one place that keeps kmt from changing a cluster.
type dryRunOnly struct{ next http.RoundTripper }

func (t dryRunOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	switch request.Method {
	case http.MethodGet:
	case http.MethodPost, http.MethodPatch, http.MethodPut:
		request = request.Clone(request.Context())
		query := request.URL.Query()
		query.Set("dryRun", metav1.DryRunAll)
		request.URL.RawQuery = query.Encode()
	default: // DELETE, for one, takes its options from the body, where the parameter would not count
		return nil, fmt.Errorf("kmt sends no %s requests", request.Method)
	}
	return t.next.RoundTrip(request)
}

// do sends a request and decodes its answer. No request changes anything, so any may be sent again.
// client-go itself waits out a Retry-After.
func do[T any](ctx context.Context, request *rest.Request) (answer T, warnings []string, err error) {
	backoff := wait.Backoff{Steps: 4, Duration: 50 * time.Millisecond, Factor: 3}
	var result rest.Result
	err = retry.OnError(backoff, IsTransient, func() error {
		result = request.Do(ctx)
		return result.Error()
	})
	for _, warning := range result.Warnings() {
		warnings = append(warnings, warning.Text)
	}
	if err != nil {
		return answer, warnings, err
	}
	body, _ := result.Raw()
	if utiljson.Unmarshal(body, &answer) != nil {
		err = errors.New("the server's answer is not the JSON of a Kubernetes API")
	}
	return answer, warnings, err
}

// IsTransient reports whether err is trouble with the server or the way to it, and no verdict on the request.
func IsTransient(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		// A 500 with no reason is how the server refuses an apply of the wrong shape, every time.
		refused := status.ErrStatus.Code == http.StatusInternalServerError && status.ErrStatus.Reason == ""
		return status.ErrStatus.Code >= http.StatusInternalServerError && !refused || apierrors.IsTooManyRequests(err)
	}
	return utilnet.IsProbableEOF(err) || utilnet.IsConnectionReset(err) || utilnet.IsHTTP2ConnectionLost(err) ||
		errors.Is(err, io.ErrUnexpectedEOF)
}
