package build

import (
	"errors"
	"log"
	"runtime"
	"strings"
)

// CaptureLog takes over Go's standard logger, through which the engine gives some of its warnings.
func CaptureLog(warn func(message string)) {
	log.SetFlags(0)
	log.SetOutput(engineLog(warn))
}

type engineLog func(message string)

func (warn engineLog) Write(line []byte) (int, error) {
	message := strings.TrimPrefix(strings.TrimSpace(string(line)), "Warning: ")
	// log.Fatal would exit 1, which from kmt diff means that the apply will go through. A panic fails just the one build.
	if calledByFatal() {
		panic(errors.New(message))
	}
	if strings.HasPrefix(message, "MakePrimitiveReplacer:") { // it prints the value, which may be a Secret's data
		message = "a var names a mapping or a list, so it is not replaced"
	}
	warn(message)
	return len(line), nil
}

func calledByFatal() bool {
	callers := make([]uintptr, 8)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "log.Fatal") {
			return true
		}
	}
	return false
}
