package build

import (
	"errors"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/kustfile"
)

var errPullsChart = errors.New("a build that pulls a chart must run alone")

// RunAmong is Run for one of many builds that overlap.
func RunAmong(dir string, opts Options) (*Result, error) {
	opts.FS = keepingNames{opts.files()}
	shared := opts
	shared.Concurrent = true
	if opts.Helm.Enabled || opts.Plugins {
		// Two overlays of one base would unpack the same chart into the same folder.
		shared.Hooks = append(slices.Clone(opts.Hooks), func(file *kustfile.File, _ func(string, []byte)) (bool, error) {
			if slices.ContainsFunc(file.Charts(), func(chart kustfile.Chart) bool { return chart.Repo != "" }) {
				return false, errPullsChart
			}
			return false, nil
		})
	}
	result, err := Run(dir, shared)
	if errors.Is(err, errPullsChart) {
		opts.Concurrent = false
		return Run(dir, opts)
	}
	return result, err
}

// keepingNames has the engine read a kustomization that is a link by the link's name. Under that of its target, no hook would see it.
type keepingNames struct{ filesys.FileSystem }

func (k keepingNames) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	dir, file, err := k.FileSystem.CleanedAbs(path)
	if own := filesys.ConfirmedDir(filepath.Dir(path)); err == nil && file != "" && kustfile.IsKustomization(path) && dir.HasPrefix(own) {
		return own, filepath.Base(path), nil
	}
	return dir, file, err
}
