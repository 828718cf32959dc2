package cli

import (
	"context"

	"kmt/internal/kustomize"
	"kmt/internal/render"
	"kmt/internal/repo"
	"kmt/internal/target"

	"github.com/spf13/cobra"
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
		Long: `Build the kustomization in DIR, a directory or a git URL, with kustomize's own engine.

With --all, build every root overlay under DIR, as kmt list finds them, on all cores.`,
		Example: `  kmt build overlays/prod
  kmt build overlays/prod -o prod.yaml
  kmt build --all -o rendered`,
		Args: atMostOne("directory"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), streams, pathOrDot(args)) },
	}
	cmd.Flags().StringVarP(&o.output, "output", "o", "",
		"output file, or an existing directory (one file per object; with --all, one per overlay)")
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
	loader, err := o.build.loader(ctx, streams, false)
	if err != nil {
		return err
	}
	opts := render.Options{Output: o.output, Stdout: streams.Out, Log: streams.log, Progress: streams.progress("building")}
	if !o.all {
		return render.One(ctx, target.Overlay(dir, loader.Build), opts)
	}
	kustomize.PreloadSchema()
	selection, err := o.roots.choose(ctx, streams, target.Scope{Dir: dir, Base: repo.Base{Plugins: true}}, loader.Build)
	if err != nil {
		return err
	}
	o.roots.summarise(streams, selection, "overlay")
	return render.All(ctx, selection, opts)
}
