//go:build linux || darwin

// Package children ends the programs that kmt has started. kustomize runs helm, git and plugins with no context
// and gives out no handle on them, so they are found in the system's table of processes.
//
// A process group will not do.
// kmt shares its own with the rest of a pipeline, and in another it would lose the terminal.
package children

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"time"
)

// Watch returns the function that ends kmt's children and theirs, after which kmt can start no more.
// That function calls found once it knows them: a child whose parent has died can no longer be found.
func Watch() (end func(patience time.Duration, found func())) {
	// A shell leaves some children to the program that it runs, such as the tee of 2> >(tee log).
	inherited := descendants(nil)
	return func(patience time.Duration, found func()) {
		syscall.ForkLock.RLock()
		pids := descendants(inherited)
		found()
		signal(pids, syscall.SIGTERM)
		for deadline := time.Now().Add(patience); len(pids) > 0 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
			pids = slices.DeleteFunc(pids, func(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) })
		}
		signal(append(pids, descendants(inherited)...), syscall.SIGKILL)
	}
}

func signal(pids []int, sig syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, sig) // it may have ended by itself
	}
}

// descendants returns the processes below this one, parents first, leaving out those at or below one of except.
func descendants(except []int) []int {
	// Most runs have no child, and need not read the table.
	if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
		return nil
	}
	byParent := map[int][]int{}
	for pid, parent := range parents() {
		if !slices.Contains(except, pid) {
			byParent[parent] = append(byParent[parent], pid)
		}
	}
	pids := byParent[os.Getpid()]
	for i := 0; i < len(pids); i++ {
		pids = append(pids, byParent[pids[i]]...)
	}
	return pids
}
