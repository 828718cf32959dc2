package target

import (
	"path/filepath"
	"reflect"
	"slices"

	"kmt/internal/config"
	"kmt/internal/diag"
	"kmt/internal/repo"
)

// readSettings sets Config and the rules, and returns the work tree's .kmt.yaml.
func (s *Selection) readSettings(scope Scope, log *diag.Log) (current *config.Config, err error) {
	read := func(side *repo.Tree) (*config.Config, error) {
		c, err := s.Checkout.Config(side)
		if err == nil && scope.Vet != nil {
			err = scope.Vet(c)
		}
		return c, err
	}
	current, err = read(s.New)
	if err != nil {
		return nil, err
	}
	s.Config = current
	if s.Old != nil {
		s.Config, err = read(s.Old)
		if err != nil { // the change may be the one that mends it
			d := diag.Of(err)
			log.Add(d.Pos.Warningf("config", "at the base revision: %s; that version is not used", d.Message))
			s.Config = &config.Config{}
		}
		if !reflect.DeepEqual(guarded(s.Config), guarded(current)) {
			s.Notes = append(s.Notes, diag.Notef("The exclude, ignore, skip, crds and sources of %s are read from the "+
				"base revision, so the change to them has no effect yet.", config.FileName))
		}
	}
	// A flag takes the place of its key.
	fromFile := func(c *config.Config, globs []string, include bool) {
		if !slices.ContainsFunc(scope.Rules, func(r repo.Rule) bool { return r.Include == include }) {
			for _, glob := range globs {
				s.rules = append(s.rules, repo.Rule{Glob: glob, Include: include, Dir: filepath.Dir(c.Path)})
			}
		}
	}
	fromFile(s.Config, s.Config.Exclude, false)
	fromFile(s.Config, s.Config.Include, true)
	fromFile(current, current.Include, true)
	s.rules = append(s.rules, scope.Rules...)
	return current, nil
}

// guarded returns the settings that hide something, or reach outside the repository.
func guarded(c *config.Config) config.Settings {
	return config.Settings{Exclude: c.Exclude, Ignore: c.Ignore, Skip: c.Skip, CRDs: c.CRDs, Sources: c.Sources}
}
