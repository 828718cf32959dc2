package helm

import (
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

// Load returns the chart in a directory, with the dependencies that helm dependency build would add.
func Load(ctx context.Context, fetcher *source.Fetcher, tree Tree, dir string) (*Chart, error) {
	l := loader{ctx: ctx, fetcher: fetcher, tree: tree, budget: &source.Budget{}}
	files, err := l.load(dir, nil)
	if err != nil {
		return nil, err
	}
	return newChart(files)
}

type loader struct {
	ctx     context.Context
	fetcher *source.Fetcher
	tree    Tree
	budget  *source.Budget
}

// load takes the directories of the charts that depend on this one.
func (l loader) load(dir string, above []string) (source.Files, error) {
	if slices.Contains(above, dir) {
		return nil, errors.New("these charts depend on each other")
	} else if !filepath.IsLocal(dir) {
		return nil, errors.New("it is outside the repository")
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
		err = unpackSubcharts(files, l.budget)
	}
	if err != nil {
		return nil, err
	}
	wanted, err := dependenciesOf(files)
	for i := 0; err == nil && i < len(wanted); i++ {
		if d := wanted[i]; d.Repository != "" && !hasSubchart(files, d) {
			var inner source.Files
			inner, err = l.fetch(d, append(slices.Clip(above), dir))
			files.Add(fmt.Sprint("charts/dependency-", i), inner)
		}
	}
	return files, err
}

func (l loader) fetch(d dependency, above []string) (files source.Files, err error) {
	if local, isLocal := strings.CutPrefix(d.Repository, "file://"); isLocal && path.IsAbs(local) {
		err = errors.New("it is outside the repository")
	} else if isLocal {
		files, err = l.load(path.Join(above[len(above)-1], local), above)
	} else {
		var p source.Package
		p, err = l.fetcher.Chart(l.ctx, source.Chart{Repository: d.Repository, Name: d.Name, Version: d.Version})
		if err == nil {
			files, err = unpack(p.Data, l.budget)
		}
	}
	if err != nil {
		failure := diag.Of(err)
		failure.Message = "its dependency " + d.Name + ": " + failure.Message
		return nil, failure
	}
	return files, nil
}

// dependenciesOf takes the version of each from the lock, if that has one in its range.
func dependenciesOf(files source.Files) (wanted []dependency, _ error) {
	var locked []dependency
	for _, name := range []string{chartFile, "requirements.yaml", "Chart.lock", "requirements.lock"} {
		m, err := readMetadata(files, name)
		if err != nil {
			return nil, err
		} else if path.Ext(name) == ".lock" {
			locked = append(locked, m.Dependencies...)
		} else {
			wanted = append(wanted, m.Dependencies...)
		}
	}
	for i, d := range wanted {
		if j := slices.IndexFunc(locked, func(l dependency) bool { return d.takes(l.Name, l.Version) }); j >= 0 {
			wanted[i].Version = locked[j].Version
		}
	}
	return wanted, nil
}

func (d dependency) takes(name, version string) bool {
	_, err := source.Highest([]string{version}, d.Version)
	return name == d.Name && err == nil
}

func hasSubchart(files source.Files, d dependency) bool {
	for name := range files {
		if strings.Count(name, "/") == 2 && subchartFile().MatchString(name) {
			if m, _ := readMetadata(files, name); d.takes(m.Name, m.Version) { // helm reports one that does not parse
				return true
			}
		}
	}
	return false
}
