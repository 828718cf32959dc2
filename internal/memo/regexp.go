package memo

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern when it is first used, so that a command that never needs it starts sooner.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
