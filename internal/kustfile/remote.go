package kustfile

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// remoteTarget matches all that kustomize takes for a URL: a scheme, git's user@host: form, or github.com alone.
var remoteTarget = regexp.MustCompile(`(?i)^(?:git::)?(?:(?:ssh|https?|file)://|[\w-]+@[^/:]*[:/]|github\.com[:/])`)

// IsRemote reports whether kustomize would fetch target, by git or HTTP.
func IsRemote(target string) bool { return remoteTarget.MatchString(target) }

// dashedHost matches a URL whose start, user or host begins with a dash.
var dashedHost = regexp.MustCompile(`(?i)^(?:git::)?(?:-.*[:@]|(?:\w+://|\w+://[^/]*@|[\w-]+@)-)`)

// CheckRemote refuses a URL or ref that git or ssh would read as an option.
// kustomize hands both over unchecked (GHSA-9v9p-x54c-58gc).
func CheckRemote(target string) error {
	location, query, _ := strings.Cut(target, "?")
	if dashedHost.MatchString(location) {
		return fmt.Errorf("refusing %q: a URL may not start with a dash", target)
	}
	values, _ := url.ParseQuery(query) // what did parse is still checked
	for _, ref := range append(values["ref"], values["version"]...) {
		if strings.HasPrefix(ref, "-") {
			return fmt.Errorf("refusing %q: a git ref may not start with a dash", target)
		}
	}
	return nil
}
