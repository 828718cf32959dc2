package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// relaxGC trades memory for time. The engine keeps little and discards much, so at Go's
// default it spends a third of its time collecting. The user's own GOGC wins.
func relaxGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// The first collection comes at 64 MiB, which a small build never reaches.
	debug.SetGCPercent(1600)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, 400)
}
