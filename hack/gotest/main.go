//go:build tools

// Command gotest runs go test with the same arguments, and ends by saying what was skipped and why.
// By itself, go test names skipped tests only under -v, among all the others.
// The build tag keeps it out of go install ./...
package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// An event is a line of go test -json.
type event struct{ Action, Package, Test, Output string }

// A report prints what go test prints without -v, and collects the skipped tests.
type report struct {
	held    map[string]map[string][]string // the output of each running test, by package and name
	skipped map[string][]string            // tests, by reason
}

func main() {
	cmd := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	r := report{held: map[string]map[string][]string{}, skipped: map[string][]string{}}
	for lines := bufio.NewReader(out); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) != nil {
			e = event{Output: string(line)}
		}
		r.add(e)
	}
	_ = cmd.Wait() // the exit code says it all
	r.printSkipped()
	os.Exit(cmd.ProcessState.ExitCode())
}

// progress matches the lines that only -v prints.
var progress = regexp.MustCompile(`^(=== (RUN|PAUSE|CONT|NAME) |PASS\n)`)

func (r report) add(e event) {
	if r.held[e.Package] == nil {
		r.held[e.Package] = map[string][]string{}
	}
	held := r.held[e.Package]
	switch {
	case progress.MatchString(e.Output):
	case e.Test == "":
		// After a timeout or a crash, the tests that never ended hold the explanation.
		if strings.HasPrefix(e.Output, "FAIL\t") || e.Action == "fail" {
			for _, test := range slices.Sorted(maps.Keys(held)) {
				fmt.Print(strings.Join(held[test], ""))
			}
			clear(held)
		}
		fmt.Print(e.Output)
	case e.Action == "output":
		held[e.Test] = append(held[e.Test], e.Output)
	case e.Action == "fail":
		fmt.Print(strings.Join(held[e.Test], ""))
		delete(held, e.Test)
	case e.Action == "skip":
		why := reason(held[e.Test])
		r.skipped[why] = append(r.skipped[why], e.Package+" "+e.Test)
		delete(held, e.Test)
	case e.Action == "pass":
		delete(held, e.Test)
	}
}

var logLine = regexp.MustCompile(`^ {4}(\S+\.go):\d+: (.*)`)

// reason returns a test's last message, but for the transcript that testscript logs after a skip.
func reason(output []string) string {
	var last string
	for _, line := range output {
		if m := logLine.FindStringSubmatch(line); m != nil && m[1] != "testscript.go" {
			last = m[2]
		}
	}
	return cmp.Or(last, "no reason given")
}

func (r report) printSkipped() {
	if len(r.skipped) == 0 {
		fmt.Println("No tests were skipped.")
	}
	for _, why := range slices.Sorted(maps.Keys(r.skipped)) {
		tests := slices.Sorted(slices.Values(r.skipped[why]))
		fmt.Printf("Skipped %d: %s\n    %s\n", len(tests), why, strings.Join(tests, "\n    "))
	}
}
