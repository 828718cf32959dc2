// Package test runs the kmt command as its users do, beside real kubectl, kustomize, git and an API server.
package test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"kmt/internal/testenv"
)

var (
	// kmtPath is the program under test, built once from this checkout.
	kmtPath string
	// running is the API server, once a test has asked for it.
	running    *testenv.Server
	namespaces atomic.Int64
)

var raceKmt = flag.Bool("race-kmt", false, "build kmt with the race detector, and fail if it reports a race")

var server = sync.OnceValues(func() (_ *testenv.Server, err error) {
	running, err = testenv.StartServer()
	return running, err
})

func TestMain(m *testing.M) {
	flag.Parse()
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "kmt-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	kmtPath = filepath.Join(dir, "kmt")
	build := exec.Command("go", "build", "-pgo=off", "-ldflags=-s -w", fmt.Sprint("-race=", *raceKmt),
		"-o", kmtPath, "kmt/cmd/kmt")
	if *raceKmt {
		build.Env = append(os.Environ(), "CGO_ENABLED=1")
	}
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building kmt: %w\n%s", err, out)
	}
	if err := os.Setenv("GORACE", raceOptions("test")); err != nil {
		return err
	}
	if err := os.Setenv("KUBECONFIG", filepath.Join(dir, "no-kubeconfig")); err != nil {
		return err
	}
	if err := os.Setenv("KMT_CACHE_DIR", filepath.Join(dir, "cache")); err != nil {
		return err
	}
	m.Run()
	if running != nil {
		err = running.Stop()
	}
	return errors.Join(err, reportedRaces())
}

// raceOptions is a value of GORACE that sends reports to files named after owner. Neither stderr nor the exit code
// would do: a test may ignore the first, and a race changes the second only where it would have been 0.
func raceOptions(owner string) string {
	return fmt.Sprintf(`atexit_sleep_ms=0 log_path="%s"`, filepath.Join(filepath.Dir(kmtPath), "race-"+owner))
}

// reportedRaces returns the reports that any kmt wrote under raceOptions.
func reportedRaces() error {
	files, err := filepath.Glob(filepath.Join(filepath.Dir(kmtPath), "race-*"))
	for _, file := range files {
		report, readErr := os.ReadFile(file)
		err = errors.Join(err, readErr, fmt.Errorf("kmt has a data race (%s):\n%s", filepath.Base(file), report))
	}
	return err
}

// newNamespace makes a namespace on the shared server, and a kubeconfig in dir that defaults to it.
func newNamespace(dir string) (name, kubeconfig string, err error) {
	s, err := server()
	if err != nil {
		return "", "", err
	}
	name, kubeconfig = fmt.Sprintf("test-%d", namespaces.Add(1)), filepath.Join(dir, ".kubeconfig")
	return name, kubeconfig, s.Namespace(name, kubeconfig)
}

// An outcome is what a program printed, and its exit code.
type outcome struct {
	stdout, stderr string
	code           int
}

// run runs a program to its end. Only a program that cannot start is an error.
func run(t interface{ Fatalf(string, ...any) }, stdin, program string, args ...string) outcome {
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), testenv.NoNetwork()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("%s: %v", program, err)
	}
	return outcome{stdout: stdout.String(), stderr: stderr.String(), code: cmd.ProcessState.ExitCode()}
}
