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

	"kmt/internal/children"
)

// grace is how long a child process has to end, and then an interrupted command. kustomize's engine takes no context.
const grace = 500 * time.Millisecond

// Main runs kmt as a process and returns its exit code.
func Main() int {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(interrupted, syscall.SIGHUP)
	}
	// A write to a closed pipe now fails, where it would have killed kmt before it tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	defer privateTempDir()()
	endChildren := children.Watch()

	streams := Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan int, 1)
	go func() { done <- Run(ctx, streams, os.Args) }()
	select {
	case code := <-done:
		endChildren(grace, cancel)
		if len(interrupted) == 0 {
			return code
		}
	case <-interrupted:
		endChildren(grace, cancel)
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	return exitInterrupted
}

// privateTempDir gathers in one directory the temporary files of kmt, its engine and the programs that they run.
func privateTempDir() (remove func()) {
	variable := "TMPDIR"
	if runtime.GOOS == "windows" {
		variable = "TMP"
	}
	dir, err := os.MkdirTemp("", "kmt-")
	if err != nil {
		return func() {} // most commands need no such file, and one that does gets this error itself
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
