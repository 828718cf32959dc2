// Package diagnose turns the errors of kustomize into short ones that have a file and a line, and quote no Secret.
package diagnose

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

var (
	// level matches what the engine puts before an error for each kustomization that it had entered.
	level = memo.Regexp(`(?:recursed (accumulation of|merging from) path|couldn't make target for path) '(.*?)': `)
	// quotedError matches the way in which it wraps the error of a component.
	quotedError = memo.Regexp(`(?:accumulateDirectory:|loader\.New) (".*")$`)
)

// A failure is a build's error, with the files that can say where it came from. The engine's errors are
// text, so each diagnosis recognises some wording and then looks in the files for the cause.
type failure struct {
	kustomize.Record
	message string // without the wrapping
	// chain leads from the root to the kustomization that was at work. That one is nil if it could not be read.
	chain []*kustfile.File
	dirs  []string // of chain

	redactor func() *mask.Redactor
}

// Explain rewrites a *kustomize.Failure. It returns any other error as it is.
func Explain(err error) error {
	raw, ok := errors.AsType[*kustomize.Failure](err)
	if !ok {
		return err
	}
	f := newFailure(raw.Record, raw.Err.Error())
	for _, diagnose := range []func() error{
		f.badKustomization, f.duplicateID, f.badPath, f.badDocument, f.badPatch, f.badOperation, f.badGenerator,
		f.badReplacement, f.badEntry, f.badShape, f.unrecognised,
	} {
		err = diagnose()
		if err != nil {
			break
		}
	}
	d := diag.Of(err)
	if route := f.routeTo(d.Pos.File); route != nil {
		d.Message += "\n" + includedBy(route)
	}
	// A document that was dropped may be just what the build then missed.
	for _, warning := range f.Warnings {
		cause := "\npossible cause: " + warning.Error()
		if warning.Code == diag.DroppedDocument && !strings.Contains(d.Message, cause) {
			d.Message += cause
		}
	}
	if f.says(`must specify --enable-helm|unable to load external plugin`) != nil {
		d.Code = diag.NeedsFlag
	}
	d.Message = f.Names.Clean(d.Message)
	return d
}

func newFailure(record kustomize.Record, message string) *failure {
	for {
		m := quotedError().FindStringSubmatch(message)
		if m == nil {
			break
		}
		inner, err := strconv.Unquote(m[1])
		if err != nil {
			break
		}
		message = strings.TrimSuffix(message, m[0]) + inner
	}
	f := &failure{Record: record, message: message}
	f.redactor = sync.OnceValue(f.newRedactor)
	if len(f.Inputs) > 0 {
		f.dirs = []string{filepath.Dir(f.Inputs[0].Path)}
	}
	for _, m := range level().FindAllStringSubmatchIndex(message, -1) {
		f.message = message[m[1]:]
		if m[2] < 0 || message[m[2]:m[3]] != "merging from" {
			f.dirs = append(f.dirs, message[m[4]:m[5]])
		}
	}
	for _, dir := range f.dirs {
		f.chain = append(f.chain, f.Inputs.KustomizationIn(dir))
	}
	return f
}

// current returns the last kustomization in the chain that could be read, or nil.
func (f *failure) current() *kustfile.File {
	for _, k := range slices.Backward(f.chain) {
		if k != nil {
			return k
		}
	}
	return nil
}

// routeTo returns the lines by which the root includes the file of that name, the nearest first.
func (f *failure) routeTo(name string) (route []diag.Position) {
	for i, k := range f.chain {
		if k == nil || k.Name == name {
			break
		}
		if i < len(f.chain)-1 {
			route = slices.Insert(route, 0, entryFor(k, f.dirs[i+1]))
			continue
		}
		for _, include := range f.Inputs.Below(k, nil) {
			other := f.Names.Name(include.Path)
			if other == name || kustfile.IsKustomization(name) && other == filepath.Dir(name) {
				return append(routeOf(include), route...)
			}
		}
	}
	return route
}

func routeOf(include *kustomize.Include) (route []diag.Position) {
	for _, step := range include.Chain() {
		route = append(route, step.Pos())
	}
	return route
}

// entryFor returns the line on which k includes a directory, which may be in a clone.
func entryFor(k *kustfile.File, dir string) diag.Position {
	var remotes []diag.Position
	for _, ref := range k.Refs() {
		if k.Resolve(ref.Target) == dir {
			return ref.Pos()
		}
		if kustfile.IsRemote(ref.Target) {
			remotes = append(remotes, ref.Pos())
		}
	}
	if len(remotes) == 1 {
		return remotes[0]
	}
	return diag.Position{File: k.Name}
}

func includedBy(route []diag.Position) string {
	lines := make([]string, len(route))
	for i, pos := range route {
		lines[i] = pos.String()
	}
	return "included by " + strings.Join(lines, ", by ")
}

// says returns the groups of the first match of a pattern in the message, or nil.
func (f *failure) says(pattern string) []string {
	return regexp.MustCompile(pattern).FindStringSubmatch(f.message)
}
