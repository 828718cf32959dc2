package build

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// uses records what a build wants each file for, since a read does not say. A generator's file is
// copied and never parsed, so it may hold anything. On the way, uses checks the limits of inline YAML.
type uses struct {
	copied, parsed []string
	// pluginDirs are the folders of kustomizations with plugins. The paths in a plugin's configuration start from one.
	pluginDirs []string
}

func (u *uses) addKustomization(path string, file *kustfile.File) error {
	dir := filepath.Dir(path)
	u.parsed = append(u.parsed, path)
	if len(file.Generators)+len(file.Transformers)+len(file.Validators) > 0 {
		u.pluginDirs = append(u.pluginDirs, dir)
	}
	for _, ref := range file.Refs() {
		u.add(dir, ref.Target, ref.Role == kustfile.ConfigMapData || ref.Role == kustfile.SecretData)
	}
	for _, entry := range inlines(file) {
		pos := func() manifest.Position { return file.Pos(entry.field) }
		if err := checkInline(entry.text, pos); err != nil {
			return err
		}
		if !entry.isPlugin {
			continue
		}
		if err := u.addPlugins("", []byte(entry.text), func(manifest.Position) manifest.Position { return pos() }); err != nil {
			return err
		}
	}
	return nil
}

// addPlugins reads the builtin plugins that a file within the limits configures. place says where a fault is to be shown.
func (u *uses) addPlugins(name string, data []byte, place func(manifest.Position) manifest.Position) (err error) {
	if len(u.pluginDirs) == 0 {
		return nil
	}
	text, _ := manifest.Text(name, data)
	for _, chunk := range pieces(name, text) {
		if !strings.Contains(chunk.Text, konfig.BuiltinPluginApiVersion) {
			continue
		}
		document, _ := chunk.Decode() // the engine reports what is broken
		for _, config := range append(manifest.Get[[]any](document, "items"), document) {
			if manifest.Get[string](config, "apiVersion") != konfig.BuiltinPluginApiVersion {
				continue
			}
			kind := manifest.Get[string](config, "kind")
			generates := kind == "ConfigMapGenerator" || kind == "SecretGenerator"
			manifest.Walk(config, nil, func(_ manifest.Path, value any) bool {
				text, ok := value.(string)
				if generates {
					text = kustfile.SourcePath(text)
				} else if ok && err == nil {
					err = checkInline(text, func() manifest.Position { return place(chunk.Pos) })
				}
				if ok && !kustfile.IsInline(text) {
					for _, dir := range u.pluginDirs {
						u.add(dir, text, generates)
					}
				}
				return true
			})
		}
	}
	return err
}

func (u *uses) add(dir, target string, copied bool) {
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	if copied {
		u.copied = append(u.copied, target)
	} else {
		u.parsed = append(u.parsed, target)
	}
}

// onlyCopies reports whether generators, and nothing else, name a file. It asks the file system about every name.
func (u *uses) onlyCopies(fs filesys.FileSystem, path string) bool {
	dir, name, err := fs.CleanedAbs(path)
	leadsHere := func(other string) bool {
		otherDir, otherName, err := fs.CleanedAbs(other)
		return err == nil && otherDir == dir && (otherName == name || otherName == "" && kustfile.IsKustomization(name))
	}
	return err == nil && slices.ContainsFunc(u.copied, leadsHere) && !slices.ContainsFunc(u.parsed, leadsHere)
}
