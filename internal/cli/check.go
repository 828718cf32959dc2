package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func newCheckCommand(Streams) *cobra.Command {
	return &cobra.Command{Use: "check", Hidden: true, RunE: func(*cobra.Command, []string) error {
		return errors.New("kmt check is not implemented")
	}}
}
