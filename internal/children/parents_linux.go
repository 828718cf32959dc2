package children

import "github.com/prometheus/procfs"

// parents maps each process that can be seen to its parent.
func parents() map[int]int {
	parents := map[int]int{}
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil {
			parents[stat.PID] = stat.PPID
		}
	}
	return parents
}
