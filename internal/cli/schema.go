package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func newSchemaCommand(Streams) *cobra.Command {
	return &cobra.Command{Use: "schema", Hidden: true, RunE: func(*cobra.Command, []string) error {
		return errors.New("kmt schema is not implemented")
	}}
}
