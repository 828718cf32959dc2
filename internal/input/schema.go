package input

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/kustomize/withschema"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// AutoSchema is the schema source that stands for the kinds that kmt knows, and the CRDs found in each build.
const AutoSchema = "auto"

// ReadSchemas returns kustomize's builtin schema with the sources added, as --schema reads them.
func (l *Loader) ReadSchemas(ctx context.Context, paths ...string) (*schema.Set, error) {
	base, err := withschema.BuiltinSchema()
	if err != nil {
		return nil, err
	}
	set := schema.New(base)
	if err := l.Schemas(ctx, set, paths...); err != nil {
		return nil, err
	}
	l.Log.Add(set.Warnings...)
	return set, nil
}

// CRDs returns the CRDs of the build's schema, and those in paths. A path that has none is an error.
func (l *Loader) CRDs(ctx context.Context, paths ...string) ([]*manifest.Object, error) {
	crds := slices.Clone(l.Build.Schema.CRDs())
	for _, path := range paths {
		set, err := l.ReadSchemas(ctx, path)
		if err != nil {
			return nil, err
		}
		if len(set.CRDs()) == 0 {
			return nil, fmt.Errorf("--crds: %s holds no CustomResourceDefinition", path)
		}
		crds = append(crds, set.CRDs()...)
	}
	return crds, nil
}

// Schemas adds each source to set, in order. A source that adds nothing is an error.
func (l *Loader) Schemas(ctx context.Context, set *schema.Set, paths ...string) error {
	for _, path := range paths {
		found, err := l.addSchemas(ctx, set, Source{Path: path})
		if err != nil {
			return err
		}
		if path == "-" {
			path = Stdin
		}
		if !found {
			return schema.NotASchema(path)
		}
	}
	return nil
}

func (l *Loader) addSchemas(ctx context.Context, set *schema.Set, source Source) (found bool, err error) {
	add := func(name string, data []byte) error {
		some, err := set.Add(name, data)
		found = found || some
		return err
	}
	switch {
	case source.Path == AutoSchema:
		set.Auto = true
		return set.AddKnown(kinds.Custom()...), nil
	case source.Path == "-":
		err := l.Each(ctx, source, add)
		return found, err
	case source.IsBuilt():
		if files := componentSchemas(source.Path); len(files) > 0 {
			return true, l.Schemas(ctx, set, files...)
		}
		return l.addBuilt(ctx, set, source.Path)
	}
	files, _, err := manifestFiles(source.Path, true)
	if err != nil {
		return false, err
	}
	for _, file := range files {
		data, err := manifest.ReadFile(file)
		if err != nil {
			return false, err
		}
		// What an earlier run wrote into the directory would bring back kinds that have since gone.
		if file != source.Path && (kustfile.IsKustomization(file) || schema.GeneratedFormat(data) > 0) {
			continue
		}
		if err := add(file, data); err != nil {
			return false, err
		}
	}
	return found, nil
}

// componentSchemas returns the files that a Component names under openapi and configurations.
func componentSchemas(dir string) []string {
	file := kustfile.Read(dir) // if it cannot be read or parsed, the build will say so
	if file == nil || file.Kind != types.ComponentKind || file.OpenAPI["path"] == "" {
		return nil
	}
	files := []string{filepath.Join(dir, file.OpenAPI["path"])}
	for _, name := range file.Configurations {
		data, err := manifest.ReadFile(filepath.Join(dir, name))
		if err != nil || !schema.IsEmptyConfig(data) {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

// addBuilt adds the CRDs that a kustomization builds, the kinds in it that kmt knows, and its own schemas.
func (l *Loader) addBuilt(ctx context.Context, set *schema.Set, dir string) (found bool, err error) {
	// Without a schema it may not build: replicas, for one, refuses a kind that it does not know.
	builder := Loader{Build: l.Build}
	builder.Build.Schema = set.Automatic()
	result, err := builder.build(ctx, dir)
	if err != nil {
		return false, err
	}
	objects, err := result.Objects()
	if err != nil {
		return false, err
	}
	found, err = set.AddObjects(objects)
	if err != nil {
		return false, err
	}
	for _, o := range objects {
		found = set.AddKnown(o.GroupVersionKind().GroupKind()) || found
	}
	for _, file := range ownSchemas(result.Inputs) {
		// One in a clone has gone by now, and what an earlier run wrote would bring back kinds that the tree has lost.
		if data, err := manifest.ReadFile(file); err == nil && schema.GeneratedFormat(data) == 0 {
			some, err := set.Add(file, data)
			if err != nil {
				return false, err
			}
			found = found || some
		}
	}
	return found, nil
}

// ownSchemas returns the files that a build's kustomizations name under openapi and crds.
// kustomize reads one schema at most, so a merged one must hold them all.
func ownSchemas(inputs kustomize.Inputs) []string {
	var files []string
	for _, k := range inputs.Kustomizations() {
		for _, name := range append([]string{k.OpenAPI["path"]}, k.Crds...) {
			if name != "" && !slices.Contains(files, k.Join(name)) {
				files = append(files, k.Join(name))
			}
		}
	}
	return files
}
