package repo

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// pluginNeeds returns what the generators, transformers and validators of a kustomization read.
// Their paths start from its folder, wherever their configuration is written.
func (g *graph) pluginNeeds(owner *node) Needs {
	if len(owner.configs)+len(owner.configDirs) == 0 {
		return Needs{}
	}
	needs, _ := g.plugins.Get(owner.dir, func() (Needs, error) {
		n, configs, seen := &node{dir: owner.dir}, slices.Clone(owner.configs), map[string]bool{}
		for _, dir := range owner.configDirs {
			g.lookBelow(n, ".") // a build can compute a path that is written nowhere
			g.reach(dir, seen, func(included *node) {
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

// followConfigs passes over what does not parse: the build fails on that before it reads more.
func (g *graph) followConfigs(n *node, data []byte) {
	text, _ := manifest.Text("", data)
	for _, chunk := range manifest.Split("", text) {
		values, _ := chunk.Values()
		for _, value := range values {
			g.followConfig(n, value.Data)
		}
	}
}

func (g *graph) followConfig(n *node, config any) {
	fields, _ := config.(manifest.Fields)
	kind, apiVersion := manifest.Get[string](fields, "kind"), manifest.Get[string](fields, "apiVersion")
	switch {
	case strings.HasSuffix(kind, "List"):
		for _, item := range manifest.Get[[]any](fields, "items") {
			g.followConfig(n, item)
		}
	case kind == "HelmChartInflationGenerator":
		var chart kustfile.Chart
		if data, err := yaml.Marshal(fields); err == nil && yaml.Unmarshal(data, &chart) == nil {
			g.followChart(n, chart)
		}
	case apiVersion == "" || apiVersion == konfig.BuiltinPluginApiVersion || strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/"):
		eachString(config, "", func(key, value string) {
			if !namesFile(key) {
				return
			}
			if key == "files" {
				value = kustfile.SourcePath(value)
			}
			if g.look(n, value); kustfile.IsHTTP(value) {
				n.URLs = append(n.URLs, value)
			}
		})
	default:
		n.Plugins = true
		g.lookBelow(n, ".")
		eachString(config, "", func(_, value string) { g.look(n, value) })
	}
}

// namesFile reports whether a builtin plugin loads the value of a key.
func namesFile(key string) bool {
	return slices.Contains([]string{"path", "paths", "files", "envs", "env", "targetfilepath"}, key)
}

// eachString calls use for each string in a document, with the nearest key above it in lower case, as the engine matches it.
func eachString(value any, key string, use func(key, value string)) {
	switch value := value.(type) {
	case string:
		use(key, value)
	case []any:
		for _, item := range value {
			eachString(item, key, use)
		}
	case manifest.Fields:
		for key, child := range value {
			eachString(child, strings.ToLower(key), use)
		}
	}
}

func (g *graph) followChart(n *node, chart kustfile.Chart) {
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
