//go:build !linux && !darwin

package children

import "time"

// Watch ends nothing here. Windows itself sends Ctrl-C, and the closing of a console, to every process in that console.
func Watch() (end func(patience time.Duration, found func())) {
	return func(_ time.Duration, found func()) { found() }
}
