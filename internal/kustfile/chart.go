package kustfile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"

	"sigs.k8s.io/kustomize/api/types"
)

// A Chart is a Helm chart to inflate, with the settings that its kustomization shares among all.
type Chart struct {
	types.HelmGlobals
	types.HelmChart
}

// Charts returns the file's charts, those of the deprecated field too.
func (f *File) Charts() []Chart {
	var charts []Chart
	old, globals := types.SplitHelmParameters(f.HelmChartInflationGenerator)
	if f.HelmGlobals != nil {
		globals = *f.HelmGlobals
	}
	for _, chart := range append(old, f.HelmCharts...) {
		charts = append(charts, Chart{globals, chart})
	}
	return charts
}

// ChartField returns where one of Charts is written.
func (f *File) ChartField(i int) manifest.Path {
	if old := len(f.HelmChartInflationGenerator); i >= old {
		return manifest.Keys("helmCharts").Item(i-old, nil)
	}
	return manifest.Keys("helmChartInflationGenerator").Item(i, nil)
}

// ChartEntries returns the remote values files of the charts.
func (f *File) ChartEntries() (entries []Entry) {
	for i, chart := range f.Charts() {
		field := f.ChartField(i)
		for _, e := range chart.remoteValues() {
			if i < len(f.HelmChartInflationGenerator) {
				e.Field = manifest.Keys("values")
			}
			e.Field = slices.Concat(field, e.Field)
			e.Pos = func() diag.Position { return f.Pos(e.Field) }
			entries = append(entries, e)
		}
	}
	return entries
}

func (c Chart) remoteValues() (entries []Entry) {
	entries = []Entry{{Role: Configuration, Field: manifest.Keys("valuesFile"), Target: c.ValuesFile}}
	for i, name := range c.AdditionalValuesFiles {
		field := manifest.Keys("additionalValuesFiles").Item(i, nil)
		entries = append(entries, Entry{Role: Configuration, Field: field, Target: name})
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return !IsHTTP(e.Target) })
}

// Dir returns the directory, absolute or from the kustomization's, in which the engine looks before it pulls the chart.
func (c Chart) Dir() string {
	home := cmp.Or(c.ChartHome, types.HelmDefaultHome)
	if c.Version != "" && c.Repo != "" {
		return filepath.Join(home, c.Name+"-"+c.Version, c.Name)
	}
	return filepath.Join(home, c.Name)
}

// LocalDependencies returns the relative paths of the charts that a Chart.yaml takes from the disk.
func LocalDependencies(chart manifest.Chunk) (paths []string) {
	document, _ := chart.Decode() // helm reports one that does not parse
	for _, url := range manifest.Find[string](document, nil, "dependencies/repository") {
		if path, isLocal := strings.CutPrefix(url, "file://"); isLocal {
			paths = append(paths, path)
		}
	}
	return paths
}
