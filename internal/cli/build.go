package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"kmt/internal/atomicfile"
)

type buildOptions struct {
	build  buildFlags
	roots  rootFlags
	all    bool
	output string
}

func newBuildCommand(streams Streams) *cobra.Command {
	var o buildOptions
	cmd := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Print what kustomize build prints",
		Long: `Build the kustomization in DIR, a folder or a git URL, with kustomize's own engine.

With --all, build every root overlay under DIR, as kmt list finds them, on all cores.`,
		Example: `  kmt build overlays/prod
  kmt build overlays/prod -o prod.yaml
  kmt build --all -o rendered`,
		Args: atMostOne("folder"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, pathOrDot(args)) },
	}
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "write to this file or, a file to an object, into this existing folder; with --all, a file to an overlay")
	cmd.Flags().BoolVar(&o.all, "all", false, "build every root overlay under DIR")
	o.roots.add(cmd)
	o.build.add(cmd)
	return cmd
}

func (o *buildOptions) run(ctx context.Context, streams Streams, dir string) error {
	if o.roots.given() && !o.all {
		return usagef("--base, --include and --exclude need --all")
	}
	relaxGC()
	opts, err := o.build.options(streams)
	if err != nil {
		return err
	}
	if o.all {
		return o.runAll(ctx, streams, dir, opts)
	}
	info, err := os.Stat(o.output)
	opts.Split = err == nil && info.IsDir()
	result, err := streams.loader(opts, false).Run(dir)
	if err != nil {
		return err
	}
	if opts.Split {
		for _, name := range slices.Sorted(maps.Keys(result.Files)) {
			if err := atomicfile.Write(filepath.Join(o.output, name), result.Files[name]); err != nil {
				return err
			}
		}
		return nil
	}
	output, err := result.YAML()
	if err != nil {
		return err
	}
	if o.output != "" {
		return atomicfile.Write(o.output, output)
	}
	_, err = streams.Out.Write(output)
	return err
}
