package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/mask"
	"kmt/internal/source"
	"kmt/internal/target"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In  io.Reader
	Out io.Writer
	Err io.Writer

	log     *diag.Log       // every warning goes through it
	fetcher *source.Fetcher // and every download through this
}

func (s Streams) withLog() Streams {
	s.log = &diag.Log{Mask: mask.Message, Print: func(d diag.Diagnostic) { fmt.Fprintln(s.Err, escape.Message(d.Line())) }}
	return s
}

// say writes a line for people on standard error.
func (s Streams) say(line string) { fmt.Fprintln(s.Err, escape.Line(line)) }

func (s Streams) sayNotes(notes []diag.Diagnostic) {
	for _, note := range notes {
		s.say(note.Line())
	}
}

// redacted rewrites each message that is written to it.
type redacted struct {
	to     io.Writer
	redact func(string) string
}

func (r redacted) Write(message []byte) (int, error) {
	_, err := io.WriteString(r.to, r.redact(string(message)))
	return len(message), err
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progress shows "label done/total" on a terminal once a run has gone on for a while.
// The function may be called from any goroutine.
func (s Streams) progress(label string) target.Progress {
	if !isTerminal(s.Err) {
		return func(int, int) {}
	}
	const wipe, firstAfter, every = "\r\x1b[K", 500 * time.Millisecond, 100 * time.Millisecond
	var mu sync.Mutex
	next, shown := time.Now().Add(firstAfter), false
	return func(done, total int) {
		mu.Lock()
		defer mu.Unlock()
		switch now := time.Now(); {
		case total == 0 && shown:
			shown = false
			fmt.Fprint(s.Err, wipe)
		case total > 0 && now.After(next):
			next, shown = now.Add(every), true
			fmt.Fprintf(s.Err, "%s%s %d/%d", wipe, label, done, total)
		}
	}
}
