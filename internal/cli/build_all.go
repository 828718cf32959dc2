package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/atomicfile"
	"kmt/internal/build"
	"kmt/internal/escape"
	"kmt/internal/manifest"
	"kmt/internal/repo"
)

// topFile is where --all -o puts the overlay that is ROOT itself, which has no path to be named by.
const topFile = "_root"

// A rendering is all that is kept of a build while it waits its turn to be written.
type rendering struct {
	yaml       []byte
	warnings   []string
	deprecated map[string][]string // field to files
}

func (o *buildOptions) runAll(ctx context.Context, streams Streams, dir string, opts build.Options) error {
	chosen, err := o.roots.choose(ctx, streams, dir)
	if err != nil {
		return err
	}
	o.roots.summarise(streams, chosen)
	roots := chosen.existing()
	if o.output != "" && len(roots) > 0 && roots[0].Name == "." && slices.ContainsFunc(roots, func(root repo.Root) bool { return root.Name == topFile }) {
		return fmt.Errorf("%s and its folder %s would both be written to %[2]s.yaml; --exclude one", dir, topFile)
	}
	opts = forManyBuilds(opts)
	var failed []string
	warn, deprecated := streams.warnOnce(), map[string][]string{}
	work := func(root repo.Root) (rendering, error) { return render(root.Path, opts) }
	err = eachRoot(ctx, streams, opts, roots, work, func(root repo.Root, r rendering, err error) error {
		warn(r.warnings)
		for field, files := range r.deprecated {
			deprecated[field] = append(deprecated[field], files...)
		}
		if err != nil {
			failed = append(failed, root.Path)
			fmt.Fprintln(streams.Err, "error:", escape.Message(root.Path+": "+strings.TrimPrefix(err.Error(), root.Path+": ")))
			return nil
		}
		return o.writeRoot(streams, root, r.yaml)
	})
	for _, field := range slices.Sorted(maps.Keys(deprecated)) {
		files := slices.Compact(slices.Sorted(slices.Values(deprecated[field])))
		streams.warn(fmt.Sprintf("%s is deprecated: %s%s", field, files[0], andMore(len(files)-1)))
	}
	if err == nil && len(failed) > 0 {
		return fmt.Errorf("%d of %d overlays did not build:\n%s", len(failed), len(roots), strings.Join(failed, "\n"))
	}
	return err
}

func render(dir string, opts build.Options) (rendering, error) {
	result, err := build.RunAmong(dir, opts)
	if err != nil {
		return rendering{}, err
	}
	r := rendering{warnings: result.Warnings, deprecated: map[string][]string{}}
	for _, input := range result.Inputs {
		if file := input.Kustomization; file != nil {
			for _, field := range file.DeprecatedFields() {
				r.deprecated[field] = append(r.deprecated[field], file.Path)
			}
		}
	}
	r.yaml, err = result.YAML()
	return r, err
}

func (o *buildOptions) writeRoot(streams Streams, root repo.Root, yaml []byte) error {
	if o.output == "" {
		_, err := fmt.Fprintf(streams.Out, "---\n# Source: %s\n%s", escape.Line(root.Slashed()), yaml)
		return err
	}
	name := root.Name
	if name == "." {
		name = topFile
	}
	path := filepath.Join(o.output, filepath.FromSlash(name)+".yaml")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return manifest.FileError(filepath.Dir(path), err)
	}
	return atomicfile.Write(path, yaml)
}
