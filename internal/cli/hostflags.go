package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/target"
)

// hostFlags say which hosts the two sides of a change may contact.
type hostFlags struct{ allowRemote, offline bool }

// add takes the flags that these need.
func (f *hostFlags) add(cmd *cobra.Command, needed string) {
	cmd.Flags().BoolVar(&f.allowRemote, "allow-remote", false,
		"with "+needed+", also contact hosts that the base revision does not use")
	cmd.Flags().BoolVar(&f.offline, "offline", false, "with "+needed+", contact no host")
}

func (f *hostFlags) parse(flags *pflag.FlagSet, hasNeeded bool, needed string) error {
	switch own := given(flags, "allow-remote", "offline"); {
	case own != nil && !hasNeeded:
		return usagef("%s needs %s", own[0], needed)
	case f.allowRemote && f.offline:
		return usagef("--allow-remote and --offline cannot be used together")
	}
	return nil
}

func (f *hostFlags) guard(scope *target.Scope) {
	scope.IsGuarded, scope.Base.Offline = !f.allowRemote, f.offline
}
