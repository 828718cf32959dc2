package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"k8s.io/klog/v2"

	"kmt/internal/build"
)

// grace is how long an interrupted command has to stop. kustomize's engine takes no context, so it never does.
const grace = 500 * time.Millisecond

// Main runs kmt as a process and returns its exit code.
func Main() int {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A write to a closed pipe now fails, where it would have killed kmt before it tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	defer privateTempDir()()

	streams := Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	build.CaptureLog(streams.warn)

	done := make(chan int, 1)
	go func() { done <- Run(ctx, streams, os.Args) }()
	select {
	case code := <-done:
		if ctx.Err() == nil {
			return code
		}
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	return exitInterrupted
}

// privateTempDir gathers in one folder the temporary files of kmt, its engine and the programs that they run.
func privateTempDir() (remove func()) {
	variable := "TMPDIR"
	if runtime.GOOS == "windows" {
		variable = "TMP"
	}
	dir, err := os.MkdirTemp("", "kmt-")
	if err != nil {
		return func() {} // most commands need no such file, and one that does meets this error itself
	}
	must(os.Setenv(variable, dir))
	return func() { os.RemoveAll(dir) }
}

// isClosedPipe reports whether the reader of kmt's output has gone. A broken connection is no PathError.
func isClosedPipe(err error) bool {
	const windowsNoData = syscall.Errno(232)
	write, ok := errors.AsType[*os.PathError](err)
	return ok && (errors.Is(write, syscall.EPIPE) || errors.Is(write, windowsNoData))
}
