package kustfile

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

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

// A Remote is a directory of a git repository, as kustomize reads its URL.
type Remote struct {
	Repo, Path, Ref string
	Submodules      bool
	// Timeout is zero unless the URL gives one.
	Timeout time.Duration
}

// ParseRemote reports whether kustomize could clone target. Unlike kustomize, it does not warn of git::.
func ParseRemote(target string) (_ Remote, isRepository bool) {
	const prefix, top = "git::", "notCloned" // the second is what an Origin has for no path
	if strings.HasPrefix(strings.ToLower(target), prefix) {
		target = target[len(prefix):]
	}
	if !strings.ContainsAny(target, ":/") || strings.HasPrefix(strings.ToLower(target), prefix) {
		return Remote{}, false
	}
	origin := new(resource.Origin).Append(target)
	r := Remote{Repo: origin.Repo, Path: filepath.ToSlash(origin.Path), Ref: origin.Ref, Submodules: true}
	if r.Path == top && !strings.Contains(target, top) {
		r.Path = ""
	}
	_, query, _ := strings.Cut(target, "?")
	if values, err := url.ParseQuery(query); err == nil {
		if wanted, err := strconv.ParseBool(values.Get("submodules")); err == nil {
			r.Submodules = wanted
		}
		timeout, _ := time.ParseDuration(values.Get("timeout")) // kustomize passes over one that is not valid
		seconds, _ := strconv.Atoi(values.Get("timeout"))
		r.Timeout = max(timeout, time.Duration(seconds)*time.Second, 0)
	}
	return r, r.Repo != ""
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
