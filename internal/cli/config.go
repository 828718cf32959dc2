package cli

import (
	"cmp"
	"fmt"
	"slices"

	"kmt/internal/check"
	"kmt/internal/config"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
	"kmt/internal/suggest"
)

// loadConfig returns the .kmt.yaml that holds for a path, as it is on disk.
func loadConfig(path string) (*config.Config, error) {
	c, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return c, vetConfig(c)
}

// vetConfig holds the keys that stand for flags to the syntax of those.
func vetConfig(c *config.Config) (first error) {
	refuse := func(key string, i int, err error) {
		if err != nil {
			first = cmp.Or(first, c.Errorf(manifest.Keys(key).Item(i, nil), "%w", err))
		}
	}
	for i, text := range c.Ignore {
		_, err := diff.ParseIgnore(text)
		refuse("ignore", i, err)
	}
	for i, name := range c.Skip {
		refuse("skip", i, vetRule(name))
	}
	return first
}

func vetRule(name string) error {
	if slices.Contains(check.Rules(), name) {
		return nil
	}
	return fmt.Errorf("there is no rule %q%s", name, suggest.Hint(name, check.Rules()))
}

// crdsOf returns the paths under crds, from the working directory.
func crdsOf(c *config.Config) (paths []string) {
	for _, path := range c.CRDs {
		paths = append(paths, diag.Shorten(diag.WorkingDir(), c.Join(path)))
	}
	return paths
}
