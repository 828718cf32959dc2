package mask

import (
	"slices"
	"strings"

	"kmt/internal/memo"
)

var (
	// A password may have a slash or an @ that was never escaped. A colon that starts no port gives it away.
	userinfo = memo.Regexp(`://(?:[^\s/:@\[]*:\d*[^\s\d/?#"':][^\s"]*|[^\s/"]*)@`)
	query    = memo.Regexp(`(://[^\s"'?]*\?)([^\s"']*[^\s"':,)\]])`)
)

// URLs returns text with no credentials in the URLs that it holds.
func URLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	text = userinfo().ReplaceAllStringFunc(text, func(found string) string {
		if found == "://git@" {
			return found
		}
		return "://"
	})
	return query().ReplaceAllStringFunc(text, func(url string) string {
		location, rest, _ := strings.Cut(url, "?")
		parameters := strings.Split(rest, "&")
		for i, parameter := range parameters {
			// kustomize's own parameters say what to fetch. Any other could be a token.
			name, _, _ := strings.Cut(parameter, "=")
			if !slices.Contains([]string{"ref", "version", "timeout", "submodules"}, name) {
				parameters[i] = Hidden
			}
		}
		return location + "?" + strings.Join(slices.Compact(parameters), "&")
	})
}

// HostOnly returns as much of a URL as may be shown if the rest could be the value of a Secret.
func HostOnly(url string) string {
	scheme, rest, _ := strings.Cut(URLs(url), "://")
	return scheme + "://" + rest[:strings.IndexAny(rest+"/", "/?#")] + "/…"
}
