package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstHeap is about how far the heap grows before the first collection. Most runs are over by then.
const firstHeap = 160 << 20

// relaxGC trades memory for time. The engine keeps little and discards much, so at Go's
// default it spends a third of its time collecting. The user's own GOGC wins.
func relaxGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const startingHeap, laterPercent = 4 << 20, 400
	debug.SetGCPercent(100 * firstHeap / startingHeap)
	useHugePages(firstHeap)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, laterPercent)
}
