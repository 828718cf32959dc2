package cli

import (
	"os"
	"runtime/debug"
)

// relaxGC trades memory for time. The engine keeps little and discards much, so at Go's
// default it spends a third of its time collecting. The user's own GOGC wins.
func relaxGC() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
