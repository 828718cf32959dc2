// Package testenv gives tests and benchmarks the real programs and data that kmt is tried against.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Root returns the top directory of the checkout.
func Root() string {
	return root
}

// root is found at start-up, before a test can change directory. The path of this file is no guide under -trimpath.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// FindTool returns the path of a program that hack/tool knows, installing it if need be.
func FindTool(name string) (string, error) {
	cmd := exec.Command(filepath.Join(Root(), "hack", "tool"), name)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	return strings.TrimSpace(string(out)), nil
}

// Tool is FindTool for a test. A missing program fails it; it is never skipped.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := FindTool(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// BuildFluxOracle builds test/fluxoracle, which renders and applies with Flux's own libraries.
func BuildFluxOracle(path string) error {
	build := exec.Command("go", "build", "-o", path, ".")
	build.Dir = filepath.Join(Root(), "test", "fluxoracle")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the Flux oracle: %w\n%s", err, out)
	}
	return nil
}
