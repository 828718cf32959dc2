package repo

import (
	"slices"

	"kmt/internal/kustfile"
)

// pluginNeeds returns what the generators, transformers and validators of a kustomization read.
// Their paths start from its directory, wherever their configuration is written.
func (g *graph) pluginNeeds(owner *includeNode) Needs {
	if len(owner.configs)+len(owner.configDirs) == 0 {
		return Needs{}
	}
	needs, _ := g.plugins.Get(owner.dir, func() (Needs, error) {
		n, configs, seen := &includeNode{dir: owner.dir}, slices.Clone(owner.configs), map[string]bool{}
		for _, dir := range owner.configDirs {
			g.lookBelow(n, ".") // a build can compute a path that is written nowhere
			g.reach(dir, seen, func(included *includeNode) {
				for _, file := range included.files {
					configs = append(configs, g.content(file))
				}
			})
		}
		for _, config := range configs {
			g.followConfigs(n, config)
		}
		return n.Needs, nil
	})
	return needs
}

func (g *graph) followConfigs(n *includeNode, data []byte) {
	for _, config := range kustfile.ReadPlugins("", data) {
		if config.Chart != nil {
			g.followChart(n, *config.Chart)
		}
		if !config.Builtin {
			n.Plugins = true
			g.lookBelow(n, ".")
		}
		for _, e := range config.Entries {
			if e.Target != "" {
				g.look(n, e.Target)
			}
			if config.Builtin && kustfile.IsHTTP(e.Target) {
				n.URLs = append(n.URLs, e.Target)
			}
		}
	}
}

func (g *graph) followChart(n *includeNode, chart kustfile.Chart) {
	n.Helm = true
	if p := g.lookBelow(n, chart.Dir()); p.isDir() {
		n.ChartDirs = append(n.ChartDirs, p.path)
	} else if chart.Repo != "" {
		n.Charts = append(n.Charts, chart.Repo)
	}
	for _, path := range append([]string{chart.ValuesFile, chart.ConfigHome}, chart.AdditionalValuesFiles...) {
		if kustfile.IsHTTP(path) {
			n.URLs = append(n.URLs, path)
		} else if path != "" {
			g.lookBelow(n, path)
		}
	}
}
