package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// baseFlags are the flags of a diff with a git revision.
type baseFlags struct {
	roots                rootFlags
	allowRemote, offline bool
}

func (f *baseFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.roots.add(cmd)
	flags.Lookup("base").Usage = "show what changed in each overlay under PATH since the merge-base with this git " +
		"revision; no cluster is used"
	flags.BoolVar(&f.allowRemote, "allow-remote", false,
		"with --base, also contact hosts that the base revision does not use")
	flags.BoolVar(&f.offline, "offline", false, "with --base, contact no host")
}

// parse runs for every kind of diff, so that it can refuse these flags without --base.
func (f *baseFlags) parse(flags *pflag.FlagSet) error {
	switch own := given(flags, "include", "exclude", "allow-remote", "offline"); {
	case own != nil && f.roots.base == "":
		return usagef("%s needs --base", own[0])
	case f.allowRemote && f.offline:
		return usagef("--allow-remote and --offline cannot be used together")
	case f.roots.base != "" && flags.Changed("recursive"):
		return usagef("--base always looks in subdirectories, so it takes no --recursive")
	}
	return nil
}
