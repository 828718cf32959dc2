package kustomize

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"kmt/internal/kustfile"
	"kmt/internal/mask"
	"kmt/internal/source"
)

// All that a build takes from a host comes through these three methods of its view.

var errIsRepository = errors.New("this is the URL of a git repository")

func repositoryOf(r kustfile.Remote) source.Repository {
	return source.Repository{URL: r.Repo, Ref: r.Ref, Submodules: r.Submodules, Timeout: r.Timeout, MayAsk: true}
}

// Download returns a remote file. Like kustomize, it takes any HTTP URL for one, unless that is known to be wrong.
func (v *view) Download(url string) ([]byte, error) {
	if r, isRepository := kustfile.ParseRemote(url); isRepository && v.opts.Fetcher.HasCommit(repositoryOf(r)) {
		return nil, errIsRepository
	}
	get := v.opts.Fetcher.File
	if slices.Contains(v.roles.secrets, url) {
		get = v.opts.Fetcher.SecretFile
	}
	data, err := get(v.ctx, url)
	if err == nil && !slices.ContainsFunc(v.roles.data, func(n named) bool { return n.target == url }) {
		err = CheckLimits(mask.URLs(url), data)
	}
	return data, err
}

// Clone returns the directory of a remote base's repository, which other builds share.
func (v *view) Clone(r kustfile.Remote) (string, error) {
	checkout, err := v.opts.Fetcher.Git(v.ctx, repositoryOf(r))
	return checkout.Dir, err
}

// PullChart puts a chart where kustomize looks for it, and would have had helm put it. dir is the kustomization's.
func (v *view) PullChart(dir string, chart kustfile.Chart) error {
	home := chart.Dir()
	if !filepath.IsAbs(home) {
		home = filepath.Join(dir, home)
	}
	if info, err := os.Stat(home); err == nil && info.IsDir() || chart.Repo == "" || !v.opts.RunsHelm() {
		return nil
	} else if !source.IsChartRepository(chart.Repo) || !filepath.IsLocal(chart.Name) { // that takes a plugin of helm's
		return v.opts.Fetcher.Permit(chart.Repo)
	}
	wanted := source.Chart{Repository: chart.Repo, Name: chart.Name, Version: chart.Version}
	if chart.Devel && chart.Version == "" {
		wanted.Version = ">0.0.0-0"
	}
	if chart.ConfigHome != "" {
		wanted.RegistryConfig = filepath.Join(chart.ConfigHome, "registry", "config.json")
	}
	archive, err := v.opts.Fetcher.Chart(v.ctx, wanted)
	if err != nil {
		return err
	}
	files, err := archive.Files()
	if err != nil {
		return err
	}
	return files.WithoutTop().Install(home)
}
