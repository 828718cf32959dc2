package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func newListCommand(Streams) *cobra.Command {
	return &cobra.Command{Use: "list", Hidden: true, RunE: func(*cobra.Command, []string) error {
		return errors.New("kmt list is not implemented")
	}}
}
