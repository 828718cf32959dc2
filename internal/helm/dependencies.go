package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/source"
)

type dependency struct {
	Name       string `yaml:"name"`
	Version    string `yaml:"version"`
	Repository string `yaml:"repository"`
}

// A Tree returns the files below a directory of a repository, or none. Paths have forward slashes.
type Tree func(dir string) (source.Files, error)

// A LockRule says what becomes of a lock that does not fit the chart.
type LockRule int

// Flux does the first, and helm dependency build the second.
const (
	LockWins LockRule = iota
	LockMustFit
)

// Load returns the chart in a directory, with the dependencies that it lacks.
func Load(ctx context.Context, fetcher *source.Fetcher, tree Tree, dir string, rule LockRule) (*Chart, error) {
	l := &loader{ctx: ctx, fetcher: fetcher, tree: tree, dir: dir, rule: rule}
	files, err := l.read(dir)
	if err == nil {
		err = l.addDependencies(files)
	}
	if err != nil {
		return nil, err
	}
	return newChart(files, l.warnings)
}

type loader struct {
	ctx     context.Context
	fetcher *source.Fetcher
	tree    Tree
	dir     string
	rule    LockRule

	budget   source.Budget
	warnings []string
}

var errOutside = errors.New("it is outside the repository")

func (l *loader) read(dir string) (source.Files, error) {
	if !filepath.IsLocal(dir) {
		return nil, errOutside
	}
	files, err := l.tree(dir)
	if _, found := files[chartFile]; err == nil && !found {
		err = fmt.Errorf("%s has no %s", dir, chartFile)
	}
	for _, f := range files {
		if err == nil {
			err = l.budget.Spend(int64(len(f.Data)))
		}
	}
	if err == nil {
		err = unpackSubcharts(files, &l.budget)
	}
	return files, err
}

// addDependencies does not add those of a dependency, as neither helm nor Flux does.
func (l *loader) addDependencies(files source.Files) error {
	wanted, err := dependenciesIn(files, chartFile, "requirements.yaml")
	locked, lockErr := dependenciesIn(files, "Chart.lock", "requirements.lock")
	if err := cmp.Or(err, lockErr); err != nil {
		return err
	}
	vendored, added := subchartsOf(files), []dependency{}
	for i, d := range wanted {
		if has, found := d.among(vendored); found || d.Repository == "" {
			if found && !d.takes(has) {
				l.warnf("%s/charts has %s %s, which is used although %s asks for %s; run helm dependency update",
					l.dir, d.Name, has.Version, chartFile, d.Version)
			}
			continue
		}
		chosen, err := l.choose(d, locked)
		if err == nil && !slices.Contains(added, chosen) { // it may have several aliases
			var inner source.Files
			inner, err = l.fetch(chosen)
			files.Add(fmt.Sprint("charts/dependency-", i), inner)
		}
		if err != nil {
			failure := diag.Of(err)
			failure.Message = "its dependency " + d.Name + ": " + failure.Message
			return failure
		}
		added = append(added, chosen)
	}
	return nil
}

func (l *loader) warnf(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}

// choose applies the lock, if there is one.
func (l *loader) choose(d dependency, locked []dependency) (dependency, error) {
	pinned, found := d.among(locked)
	switch {
	case locked == nil:
		return d, nil
	case found && d.takes(pinned):
	case found && l.rule == LockWins:
		l.warnf("%s/Chart.lock has %s %s, which is used although %s asks for %s; run helm dependency update",
			l.dir, d.Name, pinned.Version, chartFile, d.Version)
	default:
		return d, fmt.Errorf("%s/Chart.lock is out of sync with %s; run helm dependency update", l.dir, chartFile)
	}
	d.Version = pinned.Version
	return d, nil
}

func (l *loader) fetch(d dependency) (source.Files, error) {
	local, isLocal := strings.CutPrefix(d.Repository, "file://")
	if !isLocal {
		p, err := l.fetcher.Chart(l.ctx, source.Chart{Repository: d.Repository, Name: d.Name, Version: d.Version})
		if err != nil {
			return nil, err
		}
		return unpack(p.Data, &l.budget)
	} else if path.IsAbs(local) {
		return nil, errOutside
	}
	files, err := l.read(path.Join(l.dir, local))
	if m, _ := readMetadata(files, chartFile); m.Version != "" && !d.takes(dependency{Version: m.Version}) {
		err = fmt.Errorf("%s is at version %s, which is not %s", path.Join(l.dir, local), m.Version, d.Version)
	}
	nested, _ := dependenciesIn(files, chartFile) // helm reports it
	for _, inner := range nested {
		if _, found := inner.among(subchartsOf(files)); !found {
			l.warnf("%s needs %s, which is left out, as it is not in that chart's own charts directory",
				path.Join(l.dir, local), inner.Name)
		}
	}
	return files, err
}

func dependenciesIn(files source.Files, names ...string) (all []dependency, _ error) {
	for _, name := range names {
		m, err := readMetadata(files, name)
		if err != nil {
			return nil, err
		}
		all = append(all, m.Dependencies...)
	}
	return all, nil
}

func subchartsOf(files source.Files) (subcharts []dependency) {
	for _, name := range files.Names() {
		if strings.Count(name, "/") == 2 && subchartFile().MatchString(name) {
			m, _ := readMetadata(files, name) // helm reports one that does not parse
			subcharts = append(subcharts, dependency{Name: m.Name, Version: m.Version})
		}
	}
	return subcharts
}

// among returns the one of the same name, and in its range if there is a choice.
func (d dependency) among(others []dependency) (same dependency, found bool) {
	for _, other := range others {
		if other.Name == d.Name && (!found || !d.takes(same)) {
			same, found = other, true
		}
	}
	return same, found
}

func (d dependency) takes(other dependency) bool {
	_, err := source.Highest([]string{other.Version}, d.Version)
	return err == nil || d.Version == ""
}
