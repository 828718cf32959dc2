package cli

import (
	"runtime"
	"runtime/debug"
	"syscall"
)

// useHugePages asks for them for the next size bytes of the heap. A short run otherwise spends a fifth of its time in
// page faults. Go has no setting for it, so this marks a block that it never touches, and gives that back.
func useHugePages(size int) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) // a kernel without them refuses
	runtime.GC()
}
