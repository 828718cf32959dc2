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

// tidyCommand runs kmt with a TMPDIR of its own. finish checks that it ends with code, in silence, leaving
// nothing there.
func tidyCommand(t *testing.T, args ...string) (cmd *exec.Cmd, finish func(code int)) {
	temp := t.TempDir()
	var stderr strings.Builder
	cmd = exec.Command(kmtPath, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "TMPDIR="+temp), &stderr
	return cmd, func(code int) {
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code || stderr.Len() > 0 {
			t.Errorf("want exit code %d and no message, got %v\n%s", code, err, &stderr)
		}
		if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
			t.Errorf("left behind: %v %v", left, err)
		}
	}
}

// slowProgram stands for one that waits on a network.
// It starts a child that ignores SIGTERM, and records both process IDs.
const slowProgram = `#!/bin/sh
[ "$1" = version ] && echo v3.15.0 && exit
(trap '' TERM; exec sleep 60) &
echo $$ $! >>"$PIDS"
wait
`

// waitForPIDs returns the IDs that slowProgram has written so far, once there are some.
func waitForPIDs(t *testing.T, file string) []string {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if data, _ := os.ReadFile(file); strings.HasSuffix(string(data), "\n") {
			return strings.Fields(string(data))
		}
	}
	t.Fatal("the program did not start")
	return nil
}

func isRunning(t *testing.T, pid string) bool {
	stat, err := os.ReadFile(filepath.Join("/proc", pid, "stat"))
	if _, procErr := os.Stat("/proc/self/stat"); procErr != nil {
		state := run(t, "", "ps", "-o", "stat=", "-p", pid).stdout
		return state != "" && !strings.Contains(state, "Z")
	}
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestASignalLeavesNoFileAndNoProcess(t *testing.T) {
	for name, args := range map[string][]string{
		"git":  {"build", "file:///nowhere/repo.git"},
		"helm": {"diff", "--base", "main", "--enable-helm"},
		"diff": {"diff", "new.yaml", "--against", "old.yaml"},
	} {
		for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
			t.Run(name+"/"+signal.String(), func(t *testing.T) {
				t.Parallel()
				c := newCheckout(t, "app/kustomization.yaml",
					"{helmCharts: [{name: c}], secretGenerator: [{name: s, envs: [env]}]}",
					"app/env", "a=b", "app/charts/c/values.yaml", "a: b", "old.yaml", configMap("m", "one"), "new.yaml",
					configMap("m", "two"))
				c.write("app/charts/c/values.yaml", "a: c")
				bin := t.TempDir()
				if err := os.WriteFile(filepath.Join(bin, name), []byte(slowProgram), 0o755); err != nil {
					t.Fatal(err)
				}
				pids := filepath.Join(bin, "pids")
				cmd, finish := tidyCommand(t, args...)
				cmd.Dir = c.dir
				cmd.Env = append(cmd.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "PIDS="+pids,
					"KUBECTL_EXTERNAL_DIFF=diff")
				cmd.WaitDelay = 10 * time.Second
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				waitForPIDs(t, pids)
				if err := cmd.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
				finish(130)
				for _, pid := range waitForPIDs(t, pids) {
					for deadline := time.Now().Add(10 * time.Second); isRunning(t, pid); time.Sleep(20 * time.Millisecond) {
						if time.Now().After(deadline) {
							t.Fatalf("process %s outlives kmt", pid)
						}
					}
				}
			})
		}
	}
}

func TestWhatTheShellStartedIsLeftAlone(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "a", "")
	c.expect(0, "exec kmt version > >(sleep 1; cat)", "kustomize v")
}

func TestNohupStillHolds(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "old.yaml", configMap("m", "one"), "new.yaml", configMap("m", "two"))
	c.expect(1, `KUBECTL_EXTERNAL_DIFF='sh -c "kill -HUP $PPID; sleep 1; exit 1"' `+
		`nohup kmt diff new.yaml --against old.yaml`, "1 changed")
}

func TestClosedPipeIsQuiet(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	cmd, finish := tidyCommand(t, "version")
	cmd.Stdout = writer
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	finish(141)
}
