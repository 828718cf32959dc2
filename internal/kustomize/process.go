package kustomize

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize/pipeline"
	"kmt/internal/manifest"
)

// kustomize's filters warn through Go's standard logger, and krusty through os.Stderr too. Neither takes a writer.
// This file is the one place where kmt reassigns either, and it does so only while a build runs.
var process struct {
	sync.Mutex
	builds         []*view
	logger, stderr redirection
	// The logger does not say which build is writing, so the builds that are known to log take turns.
	turn   sync.Mutex
	holder *view
}

// A redirection lasts for as long as any build needs it.
type redirection struct {
	users   int
	restore func()
}

func (r *redirection) use(redirect func() (restore func())) (release func()) {
	r.users++
	if r.users == 1 {
		r.restore = redirect()
	}
	return func() {
		r.users--
		if r.users == 0 {
			r.restore()
		}
	}
}

// capture takes over the logger, and for krusty os.Stderr, until the function that it returns is called.
func (v *view) capture(isKrusty bool) (release func()) {
	process.Lock()
	defer process.Unlock()
	releaseLogger, releaseStderr := process.logger.use(redirectLogger), func() {}
	if isKrusty {
		releaseStderr = process.stderr.use(redirectStderr)
	}
	process.builds = append(process.builds, v)
	return func() {
		process.Lock()
		defer process.Unlock()
		if process.holder == v {
			process.holder = nil
			process.turn.Unlock()
		}
		process.builds = slices.DeleteFunc(process.builds, func(other *view) bool { return other == v })
		releaseStderr()
		releaseLogger()
		for _, warning := range v.logged {
			v.Warnings = append(v.Warnings, v.perVar(warning)...)
		}
	}
}

// perVar splits the engine's list of unused vars, which is in random order, into a warning at each var.
//
//nolint:staticcheck // kustomize still reads vars
func (v *view) perVar(warning diag.Diagnostic) (warnings []diag.Diagnostic) {
	list, isList := strings.CutPrefix(warning.Message, pipeline.UnusedVars)
	names := sets.New(strings.Split(list, ",")...)
	for _, k := range v.Inputs.Kustomizations() {
		for i, variable := range k.Vars {
			if isList && names.Has(variable.Name) {
				pos := k.Pos(manifest.Keys("vars").Item(i, nil))
				warnings = append(warnings, pos.Warningf(warning.Code, "var %s is defined but never used", variable.Name))
			}
		}
	}
	if warnings == nil {
		return []diag.Diagnostic{warning}
	}
	return warnings
}

func redirectLogger() (restore func()) {
	writer, flags := log.Writer(), log.Flags()
	log.SetFlags(0)
	log.SetOutput(engineLog{})
	return func() {
		log.SetFlags(flags)
		log.SetOutput(writer)
	}
}

// redirectStderr drops krusty's deprecation warnings, which name no file, and passes on what plugins write.
func redirectStderr() (restore func()) {
	stderr := os.Stderr
	reader, writer, err := os.Pipe()
	var relay sync.WaitGroup
	if err == nil {
		os.Stderr = writer
		relay.Go(func() {
			defer reader.Close()
			for lines := bufio.NewReader(reader); ; {
				line, err := lines.ReadString('\n')
				isDeprecation := strings.HasPrefix(line, "# Warning: '") && strings.Contains(line, "' is deprecated")
				if line != "" && !isDeprecation {
					fmt.Fprintln(stderr, escape.Line(strings.TrimRight(line, "\r\n")))
				}
				if err != nil {
					return
				}
			}
		})
	}
	return func() {
		os.Stderr = stderr
		writer.Close()
		_ = reader.SetReadDeadline(time.Now().Add(time.Second)) // a plugin may have left a daemon with the pipe
		relay.Wait()
	}
}

// expectLog waits for the logger's turn if a kustomization has a field that the engine may warn of.
func (v *view) expectLog(file *kustfile.File) {
	var fields []manifest.Path
	if len(file.Vars) > 0 { //nolint:staticcheck // kustomize still reads it
		fields = append(fields, manifest.Keys("vars"))
	}
	if file.SortOptions != nil && v.opts.Reorder != "" {
		fields = append(fields, manifest.Keys("sortOptions"))
	}
	for _, ref := range file.Refs() {
		if strings.HasPrefix(strings.ToLower(ref.Target), "git::") {
			fields = append(fields, ref.Field)
		}
	}
	if fields == nil {
		return
	}
	pos := file.Pos(fields[0])
	if v.logPos == (diag.Position{}) {
		process.turn.Lock()
	}
	process.Lock()
	defer process.Unlock()
	process.holder, v.logPos = v, pos
}

func (v *view) MayWait() bool { return v.logPos == (diag.Position{}) }

// warn takes from the pipeline what krusty would have logged.
func (v *view) warn(message string) {
	process.Lock()
	defer process.Unlock()
	v.logged = append(v.logged, v.logPos.Warningf("kustomize", "%s", message))
}

type engineLog struct{}

func (engineLog) Write(line []byte) (int, error) {
	message := strings.TrimPrefix(strings.TrimSpace(string(line)), "Warning: ")
	// log.Fatal would exit 1, which from kmt diff means that the apply will succeed. A panic fails just the one build.
	if calledByFatal() {
		panic(errors.New(message))
	}
	if strings.HasPrefix(message, "MakePrimitiveReplacer:") { // it prints the value, which may be a Secret's data
		message = "a var names a mapping or a list, so it is not replaced"
	}
	process.Lock()
	defer process.Unlock()
	if v := process.holder; v != nil {
		v.logged = append(v.logged, v.logPos.Warningf("kustomize", "%s", message))
	} else if len(process.builds) > 0 {
		v = process.builds[0]
		v.logged = append(v.logged, diag.Position{File: v.Dir}.Warningf("kustomize", "%s", message))
	}
	return len(line), nil
}

func calledByFatal() bool {
	callers := make([]uintptr, 8)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, "log.Fatal") {
			return true
		}
	}
	return false
}
