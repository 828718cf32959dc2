// Package bench times bin/kmt beside the tool that it replaces. Run it with make bench.
package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kmt/internal/testenv"
)

func kmt(args ...string) command {
	return command{args: append([]string{filepath.Join(testenv.Root(), "bin", "kmt")}, args...)}
}

// A command is a program to time. Its output is discarded.
type command struct {
	args []string
	dir  string
	code int // the exit code that it must give
}

// finding is the command where it has differences or faults to find.
func (c command) finding() command {
	c.code = 1
	return c
}

// A cost is what one run took.
type cost struct {
	time, cpu time.Duration
	memory    int64 // peak resident bytes
}

func (c command) run(b *testing.B) cost {
	b.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = c.dir, &stderr, append(os.Environ(), testenv.NoNetwork()...)
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != c.code {
		b.Fatalf("%q: want exit code %d, got %v\n%s", c.args, c.code, err, &stderr)
	}
	state := cmd.ProcessState
	return cost{time: time.Since(start), cpu: state.UserTime() + state.SystemTime(), memory: peakMemory(state)}
}

func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return int(a.time - b.time) })
	return costs[len(costs)/2]
}

// byTurns runs the commands by turns, and returns the median cost of each.
func byTurns(b *testing.B, rounds int, commands ...command) []cost {
	b.Helper()
	runs := make([][]cost, len(commands))
	for range rounds {
		for i, c := range commands {
			runs[i] = append(runs[i], c.run(b))
		}
	}
	medians := make([]cost, len(commands))
	for i, costs := range runs {
		medians[i] = median(costs)
	}
	return medians
}

// compare runs both commands by turns, and reports their median times and how many times faster ours is.
func compare(b *testing.B, rounds int, ours, peer command) {
	b.Helper()
	costs := byTurns(b, rounds, ours, peer)
	report(b, costs[0], costs[1])
}

func report(b *testing.B, ours, peer cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.time.Seconds(), "kmt-s")
	b.ReportMetric(float64(ours.memory>>20), "kmt-MiB")
	b.ReportMetric(peer.time.Seconds(), "peer-s")
	b.ReportMetric(float64(peer.time)/float64(ours.time), "times-faster")
}
