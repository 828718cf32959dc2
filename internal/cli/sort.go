package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func newSortCommand(Streams) *cobra.Command {
	return &cobra.Command{Use: "sort", Hidden: true, RunE: func(*cobra.Command, []string) error {
		return errors.New("kmt sort is not implemented")
	}}
}
