// Package cli turns a command line into calls on the other packages, and their errors into exit codes.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"kmt/internal/cache"
	"kmt/internal/escape"
	"kmt/internal/mask"
	"kmt/internal/parallel"
	"kmt/internal/source"
)

// Exit codes.
const (
	exitFine   = 0
	exitFound  = 1 // differences or faults
	exitFailed = 2 // kmt could not do its job, or the apply would fail

	exitInterrupted = 130 // as a shell reports SIGINT
	exitClosedPipe  = 141 // and SIGPIPE
)

// An exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// A usageError is a misuse of the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs one command line, which starts with the name of the executable.
func Run(ctx context.Context, streams Streams, line []string) int {
	streams = streams.withLog()
	streams.fetcher = source.New(cache.Open())
	root, args := commandNamed(line[0], streams, line[1:])
	root.SetArgs(args)
	cmd, err := parallel.Try(func() (*cobra.Command, error) { return root.ExecuteContextC(ctx) })
	streams.log.Flush()
	streams.sayNotes(streams.fetcher.Notes())
	if err == nil {
		return exitFine
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case isClosedPipe(err):
		return exitClosedPipe
	}
	fmt.Fprintln(streams.Err, "error:", escape.Message(mask.Message(err.Error())))
	if errors.As(err, &usageError{}) {
		fmt.Fprintf(streams.Err, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return exitFailed
}

// NewRoot returns the tree of commands.
func NewRoot(streams Streams) *cobra.Command {
	root := &cobra.Command{
		Use:   "kmt",
		Short: "See what an edit to Kubernetes manifests will really do",
		Example: `  kmt diff overlays/prod -o plan
  kmt diff --base main --check -o plan
  kmt list --apps`,
	}
	root.AddCommand(
		newBuildCommand(streams),
		newCacheCommand(streams),
		newCheckCommand(streams),
		newDiffCommand(streams),
		newListCommand(streams),
		newRenderCommand(streams),
		newSchemaCommand(streams),
		newSortCommand(streams),
		newWhyCommand(streams),
		newVersionCommand(streams),
		newCompletionCommand(streams),
	)
	return asRoot(root, streams)
}

// asRoot makes a command the whole program.
func asRoot(root *cobra.Command, streams Streams) *cobra.Command {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.Version = versions()
	root.SetVersionTemplate("{{.Version}}")
	root.Flags().Bool("version", false, "print the versions of kmt and kustomize") // cobra's own would take -v
	root.PersistentFlags().BoolVar(&cmp.Or(streams.fetcher, source.New(nil)).Offline, "offline", false,
		"download nothing, and use only what is in the cache")
	root.SetUsageFunc(printUsage)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	for cmd := range allCommands(root) {
		addCompletions(cmd, streams)
	}
	return root
}

// allCommands yields a command and all those below it.
func allCommands(root *cobra.Command) iter.Seq[*cobra.Command] {
	return func(yield func(*cobra.Command) bool) {
		for queue := []*cobra.Command{root}; len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].Commands()...)
		}
	}
}

// atMostOne accepts a single optional argument, which the message calls what.
func atMostOne(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return usagef("expected one %s, got %d", what, len(args))
		}
		return nil
	}
}

// pathOrDot returns the optional argument, which defaults to the working directory.
func pathOrDot(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}
