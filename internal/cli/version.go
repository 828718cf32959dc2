package cli

import (
	"fmt"
	"runtime/debug"

	"kmt/internal/kustomize"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

func newVersionCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of kmt and of the kustomize inside it",
		Example: "  kmt version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprint(streams.Out, versions())
			return err
		},
	}
}

func versions() string {
	return fmt.Sprintf("kmt %s\nkustomize %s\n", ownVersion(), kustomize.Version())
}

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
