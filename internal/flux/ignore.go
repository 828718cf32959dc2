package flux

import (
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"kmt/internal/memo"
)

func noIgnores() gitignore.Matcher { return sourceignore.NewMatcher(nil) }

var defaultIgnores = sync.OnceValue(func() gitignore.Matcher {
	return &nameMatcher{patterns: sourceignore.NewDefaultMatcher(nil, nil)}
})

// A nameMatcher serves patterns that each match one name at any depth, as the dozens of default ones do.
// It tries them only once on each name.
type nameMatcher struct {
	patterns gitignore.Matcher
	verdicts memo.Map[pathElement, bool]
}

type pathElement struct {
	name  string
	isDir bool
}

func (m *nameMatcher) Match(path []string, isDir bool) bool {
	for i, name := range path {
		e := pathElement{name, isDir || i < len(path)-1}
		matches, _ := m.verdicts.Get(e, func() (bool, error) { return m.patterns.Match(path[i:i+1], e.isDir), nil })
		if matches {
			return true
		}
	}
	return false
}
