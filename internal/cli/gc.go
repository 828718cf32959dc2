package cli

import (
	"os"
	"runtime/debug"
	"time"
)

// relaxGC trades memory for time. The engine keeps little and discards much, so at Go's
// default it spends a third of its time collecting. The user's own GOGC wins.
func relaxGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// A small build is over before a collection would pay.
	debug.SetGCPercent(-1)
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(400) })
}
