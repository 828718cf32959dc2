package children

import "golang.org/x/sys/unix"

// parents maps each process that can be seen to its parent.
func parents() map[int]int {
	parents := map[int]int{}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, process := range processes {
		parents[int(process.Proc.P_pid)] = int(process.Eproc.Ppid)
	}
	return parents
}
