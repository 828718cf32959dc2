package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/report"
)

// baseFlags are the flags of a diff with a git revision.
type baseFlags struct{ revision string }

func (f *baseFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.revision, "base", "", "compare every overlay under PATH with this git revision, and not with a cluster")
}

// parse runs for every kind of diff, so that it can refuse these flags without --base.
func (f *baseFlags) parse(_ *pflag.FlagSet) error { return nil }

// withBase compares the overlays under root with a git revision, by o.pairing and o.compare.
// Whoever writes it may also extend report.Diff, the summary, the JSON and its schema as a review needs.
func (o *diffOptions) withBase(_ context.Context, _ Streams, _ string) (*report.Diff, error) {
	return nil, errors.New("--base is not implemented")
}
