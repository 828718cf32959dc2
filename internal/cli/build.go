package cli

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"kmt/internal/atomicfile"
)

type buildOptions struct {
	build  buildFlags
	output string
}

func newBuildCommand(streams Streams) *cobra.Command {
	var o buildOptions
	cmd := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Print what kustomize build prints",
		Long:  "Build the kustomization in DIR, a folder or a git URL, with kustomize's own engine.",
		Example: `  kmt build overlays/prod
  kmt build overlays/prod -o prod.yaml`,
		Args: atMostOne("folder"),
		RunE: func(_ *cobra.Command, args []string) error { return o.run(streams, pathOrDot(args)) },
	}
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "write to this file or, a file to an object, into this existing folder")
	o.build.add(cmd)
	return cmd
}

func (o *buildOptions) run(streams Streams, dir string) error {
	opts, err := o.build.options(streams)
	if err != nil {
		return err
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
