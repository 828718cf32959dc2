package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"kmt/internal/build"
	"kmt/internal/escape"
	"kmt/internal/input"
	"kmt/internal/mask"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In  io.Reader
	Out io.Writer
	Err io.Writer

	warnings *[]string // if set, it keeps each warning that is given
}

func (s Streams) warn(message string) {
	message = mask.URLs(message)
	fmt.Fprintln(s.Err, "warning:", escape.Message(message))
	if s.warnings != nil && !slices.Contains(*s.warnings, message) {
		*s.warnings = append(*s.warnings, message)
	}
}

func (s Streams) loader(opts build.Options, recursive bool) *input.Loader {
	return &input.Loader{Build: opts, Recursive: recursive, Stdin: s.In, Warn: s.warn}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progress shows "label done/total" on a terminal once a run has gone on for a while.
// report may be called from any goroutine; finish wipes the line.
func (s Streams) progress(label string) (report func(done, total int), finish func()) {
	if !isTerminal(s.Err) {
		return func(int, int) {}, func() {}
	}
	const wipe, firstAfter, every = "\r\x1b[K", 500 * time.Millisecond, 100 * time.Millisecond
	var mu sync.Mutex
	next, shown := time.Now().Add(firstAfter), false
	report = func(done, total int) {
		mu.Lock()
		defer mu.Unlock()
		if now := time.Now(); now.After(next) {
			next, shown = now.Add(every), true
			fmt.Fprintf(s.Err, "%s%s %d/%d", wipe, label, done, total)
		}
	}
	return report, func() {
		mu.Lock()
		defer mu.Unlock()
		if shown {
			shown = false
			fmt.Fprint(s.Err, wipe)
		}
	}
}
