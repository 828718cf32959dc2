package kustfile

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"kmt/internal/mask"
)

// kustomize takes three forms for a URL: a scheme, git's user@host: form, or github.com alone.
var (
	withScheme    = regexp.MustCompile(`(?i)^(?:git::|(?:ssh|https?|file)://)`)
	withoutScheme = regexp.MustCompile(`(?i)^(?:[\w-]+@[^/:]*[:/]|github\.com[:/])`)
)

// IsRemote reports whether kustomize would fetch target, by git or HTTP, if no local file had that name.
func IsRemote(target string) bool {
	// An Origin is the one public way to kustomize's own parser. A path such as icons@2x/base is no URL to it.
	return withScheme.MatchString(target) ||
		withoutScheme.MatchString(target) && new(resource.Origin).Append(target).Repo != ""
}

// IsHTTP reports whether kustomize would fetch target where only a file is allowed.
func IsHTTP(target string) bool {
	scheme, _, _ := strings.Cut(target, "://")
	return scheme != target && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// These match the URLs whose host Go, git, ssh and helm all read alike.
var (
	hostAfterScheme = regexp.MustCompile(`(?i)^(?:https?|ssh|oci)://(?:[\w.~+:-]*@)?([\w.-]+(?::\d+)?)(?:/|$)`)
	hostBeforeColon = regexp.MustCompile(`(?i)^[\w-]+@([\w.-]+)[:/]`)
	hostAlone       = regexp.MustCompile(`(?i)^(github\.com)[:/]`)
)

// Host returns the host, with any port, that fetching target contacts. All file:// URLs count as
// one host. A URL that programs might read differently is a host of its own, equal to no plain one.
func Host(target string) string {
	location, _, _ := strings.Cut(target, "?")
	lower := strings.TrimPrefix(strings.ToLower(location), "git::")
	if strings.HasPrefix(lower, "file://") {
		return "file://"
	}
	// For ssh, git decodes the URL and then takes a bracket anywhere in it for the host.
	if IsHTTP(lower) || !strings.ContainsAny(lower, "[%") {
		for _, form := range []*regexp.Regexp{hostAfterScheme, hostBeforeColon, hostAlone} {
			if m := form.FindStringSubmatch(lower); m != nil {
				return m[1]
			}
		}
	}
	return location
}

// dashedHost matches a URL whose start, user or host begins with a dash.
var dashedHost = regexp.MustCompile(`(?i)^(?:git::)?(?:-.*[:@]|(?:\w+://|\w+://[^/]*@|[\w-]+@)-)`)

// CheckRemote refuses a URL or ref that git or ssh would read as an option.
// kustomize hands both over unchecked (GHSA-9v9p-x54c-58gc).
func CheckRemote(target string) error {
	location, query, _ := strings.Cut(target, "?")
	if dashedHost.MatchString(location) {
		return fmt.Errorf("refusing %q: a URL may not start with a dash", mask.URLs(target))
	}
	values, _ := url.ParseQuery(query) // what did parse is still checked
	for _, ref := range append(values["ref"], values["version"]...) {
		if strings.HasPrefix(ref, "-") {
			return fmt.Errorf("refusing %q: a git ref may not start with a dash", mask.URLs(target))
		}
	}
	return nil
}
