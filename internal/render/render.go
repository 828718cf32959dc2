// Package render writes the manifests of one target, or of many, to a stream or to files.
package render

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/atomicfile"
	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/kustomize"
	"kmt/internal/target"
)

// Options say where the manifests go.
type Options struct {
	// Output is a file or directory. If it is empty, they go to Stdout.
	Output   string
	Stdout   io.Writer
	Log      *diag.Log
	Progress target.Progress
}

// One writes a target as kustomize build does: to an existing directory, it writes one file per object.
func One(ctx context.Context, t target.Target, opts Options) error {
	info, err := os.Stat(opts.Output)
	t.Split = err == nil && info.IsDir()
	result, err := t.Render(ctx, kustomize.NewBuilder(1))
	if err != nil {
		return err
	}
	opts.Log.Add(result.Warnings...)
	if t.Split {
		for _, name := range slices.Sorted(maps.Keys(result.Files)) {
			if err := atomicfile.Write(filepath.Join(opts.Output, name), result.Files[name]); err != nil {
				return err
			}
		}
		return nil
	}
	text, err := result.YAML()
	if err != nil {
		return err
	}
	return atomicfile.WriteOr(opts.Stdout, opts.Output, text)
}

// rootFile is the name under Output of the overlay that is ROOT itself, which has no path to be named by.
const rootFile = "_root"

// All writes each target of a selection, under a heading or to a file of its own. One that fails stops no other.
func All(ctx context.Context, selection *target.Selection, opts Options) error {
	pairs := slices.DeleteFunc(slices.Clone(selection.Pairs), func(p target.Pair) bool { return p.New == nil })
	clashes := func(p target.Pair) bool { return p.Name == rootFile }
	if opts.Output != "" && len(pairs) > 0 && pairs[0].Name == "." && slices.ContainsFunc(pairs, clashes) {
		return fmt.Errorf("%s and its directory %s would both be written to %[2]s.yaml; --exclude one", pairs[0].Path,
			rootFile)
	}
	// This is all that is kept of a build while it waits its turn.
	type rendering struct {
		text     []byte
		warnings []diag.Diagnostic
	}
	builder := kustomize.NewBuilder(len(pairs))
	var failed []string
	err := target.Each(ctx, pairs, opts.Progress, func(p target.Pair) (rendering, error) {
		result, err := p.New.Render(ctx, builder)
		if err != nil {
			return rendering{}, err
		}
		text, err := result.YAML()
		return rendering{text, result.Warnings}, err
	}, func(p target.Pair, r rendering, err error) error {
		if err != nil {
			failed = append(failed, p.Path)
			opts.Log.Add(diag.Of(p.New.Pos.Errorf("%s", p.New.Reason(err))))
			return nil
		}
		opts.Log.Add(r.warnings...)
		if p.Name == "." {
			p.Name = rootFile
		}
		return opts.write(p.New.Name, p.Name, r.text)
	})
	if err == nil && len(failed) > 0 {
		return fmt.Errorf("%d of %d overlays did not build:\n%s", len(failed), len(pairs), strings.Join(failed, "\n"))
	}
	return err
}

// write takes the name for a heading, and that of the file under Output.
func (o Options) write(name, file string, text []byte) error {
	if o.Output == "" {
		_, err := fmt.Fprintf(o.Stdout, "---\n# Source: %s\n%s", escape.Line(name), text)
		return err
	}
	path := filepath.Join(o.Output, filepath.FromSlash(file)+".yaml")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return diag.FileError(filepath.Dir(path), err)
	}
	return atomicfile.Write(path, text)
}
