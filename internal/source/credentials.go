package source

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"sigs.k8s.io/yaml"

	"kmt/internal/manifest"
)

// registryCredential asks where helm would: in its own file, and then in Docker's.
func registryCredential(file string) (auth.CredentialFunc, error) {
	file = cmp.Or(file, os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	store, err := credentials.NewStore(file, credentials.StoreOptions{})
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid file of credentials", file) // the parser's words could quote one
	}
	var fallbacks []credentials.Store
	if docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		fallbacks = append(fallbacks, docker)
	}
	return credentials.Credential(credentials.NewStoreWithFallbacks(store, fallbacks...)), nil
}

// An addedRepository is what helm repo add has saved.
type addedRepository struct {
	Name               string `json:"name"`
	URL                string `json:"url"`
	Username           string `json:"username"`
	Password           string `json:"password"`
	CertFile           string `json:"certFile"`
	KeyFile            string `json:"keyFile"`
	CAFile             string `json:"caFile"`
	Insecure           bool   `json:"insecure_skip_tls_verify"`
	PassCredentialsAll bool   `json:"pass_credentials_all"`
}

// findAdded returns the zero value if helm has none that matches.
func findAdded(matches func(addedRepository) bool) (addedRepository, error) {
	name := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	var file struct {
		Repositories []addedRepository `json:"repositories"`
	}
	data, _ := manifest.ReadRegular(name) // few have one
	if yaml.Unmarshal(data, &file) != nil {
		return addedRepository{}, fmt.Errorf("%s is not valid", name) // the parser's words could quote a password
	}
	for _, added := range file.Repositories {
		if matches(added) {
			return added, nil
		}
	}
	return addedRepository{}, nil
}

// transportFor has the credentials and the certificates of a chart repository.
func (c *contact) transportFor(repository string) (http.RoundTripper, error) {
	added, err := findAdded(func(r addedRepository) bool {
		return strings.TrimRight(r.URL, "/") == strings.TrimRight(repository, "/")
	})
	own, _ := url.Parse(added.URL)
	if err != nil || added.URL == "" || own == nil {
		return c.transport(), err
	}
	transport := c.transport().Clone()
	transport.TLSClientConfig, err = added.tls()
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if added.Username != "" && (added.PassCredentialsAll || r.URL.Scheme == own.Scheme && r.URL.Host == own.Host) {
			r = r.Clone(r.Context())
			r.SetBasicAuth(added.Username, added.Password)
		}
		return transport.RoundTrip(r)
	}), err
}

func (r addedRepository) tls() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: r.Insecure}
	if r.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(r.CertFile, r.KeyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if r.CAFile != "" {
		certificates, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(certificates)
	}
	return config, nil
}

// withAdvice says of a refused login which command gives credentials.
func withAdvice(err error, command string) error {
	if status, _ := errors.AsType[StatusError](err); status.Code == http.StatusUnauthorized ||
		status.Code == http.StatusForbidden {
		return fmt.Errorf("%w; if it is private, log in with %s", err, command)
	}
	return err
}
