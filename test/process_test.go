package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// tidyCommand runs kmt with a TMPDIR of its own. finish checks that it ends with code, in silence, leaving nothing there.
func tidyCommand(t *testing.T, args ...string) (cmd *exec.Cmd, temp string, finish func(code int)) {
	temp = t.TempDir()
	var stderr strings.Builder
	cmd = exec.Command(kmtPath, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "TMPDIR="+temp), &stderr
	return cmd, temp, func(code int) {
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code || stderr.Len() > 0 {
			t.Errorf("want exit code %d and no message, got %v\n%s", code, err, &stderr)
		}
		if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
			t.Errorf("left behind: %v %v", left, err)
		}
	}
}

func TestSignalDuringACloneLeavesNothingBehind(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			// This git stands for a slow network: it lasts as long as its folder does.
			bin := t.TempDir()
			slowGit := "#!/bin/sh\ntouch started\nwhile [ -e started ]; do sleep 0.1; done\n"
			if err := os.WriteFile(filepath.Join(bin, "git"), []byte(slowGit), 0o755); err != nil {
				t.Fatal(err)
			}
			cmd, temp, finish := tidyCommand(t, "build", "file://"+bin+"/repo.git")
			cmd.Env = append(cmd.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			cmd.Dir = t.TempDir()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
				if clones, _ := filepath.Glob(filepath.Join(temp, "*", "*", "started")); len(clones) > 0 {
					break
				} else if time.Now().After(deadline) {
					t.Error("no clone began")
					break
				}
			}
			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			finish(130)
		})
	}
}

func TestClosedPipeIsQuiet(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	cmd, _, finish := tidyCommand(t, "version")
	cmd.Stdout = writer
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	finish(141)
}
