package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/target"
)

// hostFlags say which hosts a change may contact.
type hostFlags struct{ allowRemote bool }

// add takes the flags that these need.
func (f *hostFlags) add(cmd *cobra.Command, needed string) {
	repositoryFlags.add(cmd, func() {
		cmd.Flags().BoolVar(&f.allowRemote, "allow-remote", false,
			"with "+needed+", also use hosts that the base revision does not")
	})
}

func (f *hostFlags) parse(flags *pflag.FlagSet, hasNeeded bool, needed string) error {
	if flags.Changed("allow-remote") && !hasNeeded {
		return usagef("--allow-remote needs %s", needed)
	}
	return nil
}

// guard takes what the command guards by default.
func (f *hostFlags) guard(usual target.Guard) target.Guard {
	if f.allowRemote {
		return target.Unguarded
	}
	return usual
}
