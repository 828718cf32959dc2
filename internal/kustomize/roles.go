package kustomize

import (
	"bytes"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
)

// roles records what a build wants each file for, since a read does not say. A generator's data is
// copied and never parsed, so it may hold anything. On the way, roles checks the limits of inline YAML.
type roles struct {
	data, parsed []named
	// secrets are the sources of secretGenerators.
	secrets []string
	// copiesKustomization says that one of data has the name of a kustomization.
	copiesKustomization bool
	// withPlugins are the kustomizations that have plugins. The paths in a plugin's configuration start from one.
	withPlugins []*kustfile.File
}

// A named is a path that starts from one of some kustomizations.
type named struct {
	target string
	owners []*kustfile.File
}

func (r *roles) addKustomization(file *kustfile.File) error {
	r.parsed = append(r.parsed, named{file.Path, []*kustfile.File{file}})
	if len(file.Generators)+len(file.Transformers)+len(file.Validators) > 0 {
		r.withPlugins = append(r.withPlugins, file)
	}
	for _, e := range file.Entries() {
		if err := r.add(e, file); err != nil {
			return err
		}
	}
	return nil
}

// addPlugins reads the builtin plugins that a file configures. For inline text, pos gives its place.
func (r *roles) addPlugins(name string, data []byte, pos func() diag.Position) error {
	if len(r.withPlugins) == 0 || !bytes.Contains(data, []byte(konfig.BuiltinPluginApiVersion)) {
		return nil
	}
	for _, config := range kustfile.ReadPlugins(name, data) {
		for i := 0; config.Builtin && i < len(config.Entries); i++ {
			if pos != nil {
				config.Entries[i].Pos = pos
			}
			if err := r.add(config.Entries[i], r.withPlugins...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *roles) add(e kustfile.Entry, owners ...*kustfile.File) error {
	if e.Role == kustfile.SecretData {
		r.secrets = append(r.secrets, e.Target)
	}
	if e.Role.IsData() {
		r.data = append(r.data, named{e.Target, owners})
		r.copiesKustomization = r.copiesKustomization || kustfile.IsKustomization(e.Target)
	} else if e.Target != "" {
		r.parsed = append(r.parsed, named{e.Target, owners})
	}
	if e.Text == "" {
		return nil
	}
	if err := CheckLimits("", []byte(e.Text)); err != nil {
		return e.Pos().Errorf("inline YAML: %s", diag.Of(err).Message)
	}
	if e.Role == kustfile.Plugin {
		return r.addPlugins("", []byte(e.Text), e.Pos)
	}
	return nil
}

// isOnlyData reports whether generators, and nothing else, name a file. It asks the file system about every name.
func (r *roles) isOnlyData(fs filesys.FileSystem, path string) bool {
	dir, name, err := fs.CleanedAbs(path)
	leadsHere := func(other named) bool {
		return slices.ContainsFunc(other.owners, func(owner *kustfile.File) bool {
			otherDir, otherName, err := fs.CleanedAbs(owner.Join(other.target))
			return err == nil && otherDir == dir && (otherName == name || otherName == "" && kustfile.IsKustomization(name))
		})
	}
	return err == nil && slices.ContainsFunc(r.data, leadsHere) && !slices.ContainsFunc(r.parsed, leadsHere)
}
