package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"kmt/internal/cache"
	"kmt/internal/escape"
)

func newCacheCommand(streams Streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Find or empty the cache of downloads",
		Long: fmt.Sprintf(`The cache has the charts, remote bases, remote files and sources of apps that kmt has downloaded.
It is in KMT_CACHE_DIR or else in your cache directory, and stays under %d GiB.`, cache.MaxSize>>30),
		Example: "  kmt cache dir\n  kmt cache clean",
		Args:    noArguments,
		RunE:    func(*cobra.Command, []string) error { return usagef("expected dir or clean") },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "dir",
		Short:   "Print the directory of the cache",
		Example: "  kmt cache dir | xargs du -sh",
		Args:    noArguments,
		RunE: func(*cobra.Command, []string) error {
			dir, err := cache.Dir()
			if err == nil {
				_, err = fmt.Fprintln(streams.Out, escape.Line(dir))
			}
			return err
		},
	}, &cobra.Command{
		Use:     "clean",
		Short:   "Remove every download",
		Example: "  kmt cache clean",
		Args:    noArguments,
		RunE: func(*cobra.Command, []string) error {
			size, err := cache.Clean()
			if err == nil {
				streams.say(fmt.Sprintf("Removed %.1f MiB.", float64(size)/(1<<20)))
			}
			return err
		},
	})
	return cmd
}

func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("unexpected argument %q", args[0])
	}
	return nil
}
