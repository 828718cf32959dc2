package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"kmt/internal/report"
)

type diffFormat string

const (
	diffAsUnified  diffFormat = "diff"
	diffAsPlan     diffFormat = "plan"
	diffAsSummary  diffFormat = "summary"
	diffAsJSON     diffFormat = "json"
	diffAsMarkdown diffFormat = "markdown"
)

// diffOutput is how the result of any diff is written.
type diffOutput struct {
	format   diffFormat
	colour   string
	maxBytes int
	external []string // the command that stands in for the unified diff
}

func (o *diffOutput) add(cmd *cobra.Command) {
	o.format, o.colour = diffAsUnified, "auto"
	choiceFlag(cmd, &o.format, "output", "o", "output format", diffAsUnified, diffAsPlan, diffAsSummary, diffAsJSON,
		diffAsMarkdown)
	choiceFlag(cmd, &o.colour, "color", "", "when to use colour", "auto", "always", "never")
	cmd.Flags().IntVar(&o.maxBytes, "max-bytes", 65536,
		"maximum size of -o markdown; the default fits a GitHub comment")
}

func (o *diffOutput) parse() error {
	if o.format != diffAsUnified {
		return nil
	}
	command, err := shlex.Split(os.Getenv("KUBECTL_EXTERNAL_DIFF"))
	if err != nil {
		return fmt.Errorf("KUBECTL_EXTERNAL_DIFF: %w", err)
	}
	if len(command) > 0 {
		o.external = command
	}
	return nil
}

// write prints a diff and its summary, and returns the exit code as an error.
func (o *diffOutput) write(ctx context.Context, streams Streams, d report.Diff) error {
	differs := d.Differs()
	isOnScreen := isTerminal(streams.Out)
	colour := o.colour == "always" ||
		o.colour == "auto" && isOnScreen && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	var err error
	switch {
	case o.external != nil:
		differs, err = report.External(ctx, o.external, d.Result, streams.Out, streams.Err)
	case o.format == diffAsPlan:
		err = report.Plan(streams.Out, d, colour)
	case o.format == diffAsSummary:
		err = report.Summary(streams.Out, d, true)
	case o.format == diffAsJSON:
		err = report.JSON(streams.Out, d)
	case o.format == diffAsMarkdown:
		err = report.Markdown(streams.Out, d, o.maxBytes)
	default:
		err = report.Unified(streams.Out, d.Result, report.Look{Colour: colour, Fields: colour || isOnScreen})
	}
	if err == nil && o.format != diffAsSummary && o.format != diffAsPlan {
		err = report.Summary(streams.Err, d, false)
	}
	switch {
	case err != nil:
		return err
	case d.Fails():
		return exitCode(exitFailed)
	case differs:
		return exitCode(exitFound)
	}
	return nil
}
