package testenv

import (
	"net/http"
	"net/http/httptest"
	"sync"
)

// NoNetwork returns the variables that keep kmt, git and helm to loopback. The inputs of many tests name other hosts.
var NoNetwork = sync.OnceValue(func() []string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
	})) // it lasts as long as the process
	return []string{
		"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "no_proxy=127.0.0.1,localhost",
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1,localhost", "GIT_ALLOW_PROTOCOL=file:http",
	}
})
