package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// relaxGC trades memory for time. The engine keeps little and discards much, so at Go's
// default it spends a third of its time collecting. The user's own GOGC wins.
func relaxGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(400)
	// Go has no setting for the least heap worth collecting. A timer that never fires keeps
	// this live; it is never touched, so it takes no memory itself.
	floor := make([]byte, 24<<20)
	time.AfterFunc(math.MaxInt64, func() { runtime.KeepAlive(floor) })
}
