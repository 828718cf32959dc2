package helm

import (
	"path"
	"strings"
	"sync"

	"kmt/internal/memo"
)

// A usage is what a chart may want of the world.
type usage struct {
	calls map[string][]call // by file
	// These are for its templates. otherFilesVary is for what they may give to tpl, such as values.yaml.
	needsFixing, varies, looksUp, tellsUpgrades, otherFilesVary bool
	// asksForAPIs says that it uses Capabilities.APIVersions, and apis are all that it names anywhere.
	asksForAPIs bool
	apis        []string
	// keys returns those that its files spell out.
	keys func() map[string]bool
}

var usesUpgrade = memo.Regexp(`\.Is(?:Upgrade|Install)\b`)

func (c *Chart) findUsage() usage {
	u := usage{calls: map[string][]call{}, keys: sync.OnceValue(c.findKeys)}
	for name, f := range c.files {
		isTemplate := templateFile().MatchString(name)
		if !isTemplate && (strings.HasSuffix(name, ".md") || isCRDFile(name)) || strings.HasSuffix(name, schemaFile) {
			continue
		}
		calls := callsIn(f.Data)
		u.calls[name] = calls
		u.asksForAPIs = u.asksForAPIs || usesAPIs().Match(f.Data)
		if !isTemplate {
			u.otherFilesVary = u.otherFilesVary || varies(calls)
			continue
		}
		for _, c := range calls {
			u.looksUp, u.needsFixing = u.looksUp || c.name == lookup, u.needsFixing || c.name != lookup
		}
		u.varies, u.tellsUpgrades = u.varies || varies(calls), u.tellsUpgrades || usesUpgrade().Match(f.Data)
	}
	for name := range u.calls {
		if u.asksForAPIs {
			u.apis = append(u.apis, namedAPI().FindAllString(string(c.files[name].Data), -1)...)
		}
	}
	return u
}

var yamlKey = memo.Regexp(`([\w./-]+):\s`)

func (c *Chart) findKeys() map[string]bool {
	keys := map[string]bool{}
	for name, f := range c.files {
		if templateFile().MatchString(name) || path.Base(name) == "values.yaml" {
			for _, m := range yamlKey().FindAllSubmatch(f.Data, -1) {
				keys[string(m[1])] = true
			}
		}
	}
	return keys
}
