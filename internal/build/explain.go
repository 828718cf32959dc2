package build

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

var (
	// level matches what the engine puts before an error for each kustomization that it had entered.
	level = regexp.MustCompile(`(?:recursed (accumulation of|merging from) path|couldn't make target for path) '(.*?)': `)
	// quotedError matches the way in which it wraps the error of a component.
	quotedError = regexp.MustCompile(`(?:accumulateDirectory:|loader\.New) (".*")$`)
	cloneFolder = regexp.MustCompile(`[^\s']*kustomize-\d+[/\\]`)
)

// A failure is a build's error, with the files that can say where it came from. The engine's errors are
// text, so each diagnosis recognises some wording and then looks in the files for the cause.
type failure struct {
	dir     string
	message string // without the wrapping
	inputs  []Input
	// chain leads from the root to the kustomization that was at work. That one is nil if it could not be read.
	chain []*kustfile.File
	dirs  []string // of chain

	redactor func() *mask.Redactor
}

// explain turns the engine's error into a short one that has a file and a line, and quotes no Secret.
func explain(dir string, err error, inputs []Input) error {
	f := newFailure(dir, err.Error(), inputs)
	for _, diagnose := range []func() error{
		f.badKustomization, f.duplicateID, f.badPath, f.badDocument, f.badPatch, f.badOperation, f.badGenerator,
		f.badEntry, f.badShape, f.unrecognised,
	} {
		if err = diagnose(); err != nil {
			break
		}
	}
	located, ok := errors.AsType[*manifest.Error](err)
	if !ok {
		return err
	}
	message := located.Err.Error()
	if route := f.routeTo(located.Pos.File); route != nil {
		message += "\n" + includedBy(route)
	}
	// A document that was dropped may be just what the build then missed.
	for _, loss := range losses(inputs) {
		message += "\npossible cause: " + loss
	}
	// A clone's folder is gone by now, and has another name each time.
	const remote = "<remote>/"
	located.Pos.File = cloneFolder.ReplaceAllString(mask.URLs(located.Pos.File), remote)
	return located.Pos.Errorf("%s", cloneFolder.ReplaceAllString(message, remote))
}

func newFailure(dir, message string, inputs []Input) *failure {
	for {
		m := quotedError.FindStringSubmatch(message)
		if m == nil {
			break
		}
		inner, err := strconv.Unquote(m[1])
		if err != nil {
			break
		}
		message = strings.TrimSuffix(message, m[0]) + inner
	}
	f := &failure{dir: dir, message: message, inputs: inputs}
	f.redactor = sync.OnceValue(f.newRedactor)
	if len(inputs) > 0 {
		f.dirs = []string{filepath.Dir(Shorten(inputs[0].Path))}
	}
	for _, m := range level.FindAllStringSubmatchIndex(message, -1) {
		if f.message = message[m[1]:]; m[2] < 0 || message[m[2]:m[3]] != "merging from" {
			f.dirs = append(f.dirs, Shorten(message[m[4]:m[5]]))
		}
	}
	for _, dir := range f.dirs {
		f.chain = append(f.chain, f.kustomizationIn(dir))
	}
	return f
}

func (f *failure) kustomizationIn(dir string) *kustfile.File {
	for _, input := range f.inputs {
		if input.Kustomization != nil && input.Kustomization.Dir() == dir {
			return input.Kustomization
		}
	}
	return nil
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

// resolve returns the name that positions give to the target of a reference.
func resolve(k *kustfile.File, target string) string {
	target = relativeTo(k, target)
	if linked, err := filepath.EvalSymlinks(target); err == nil {
		target = linked
	}
	return Shorten(target)
}

// A use is a file or kustomization in the build, with the lines that lead to it, the nearest first.
type use struct {
	name  string
	ref   kustfile.Ref
	route []manifest.Position
	// owners are the kustomizations that those lines are in.
	owners []*kustfile.File
}

// uses returns all that k leads to on this disk, in the order read.
func (f *failure) uses(k *kustfile.File, from use) []use {
	var uses []use
	if k == nil || slices.Contains(from.owners, k) {
		return nil
	}
	for _, ref := range k.Refs() {
		u := use{
			name: resolve(k, ref.Target), ref: ref,
			route: slices.Concat([]manifest.Position{k.Pos(ref.Field)}, from.route), owners: slices.Concat([]*kustfile.File{k}, from.owners),
		}
		if uses = append(uses, u); ref.Role.MayBeKustomization() {
			uses = append(uses, f.uses(f.kustomizationIn(u.name), u)...)
		}
	}
	return uses
}

// routeTo returns the lines by which the root includes a file, the nearest first.
func (f *failure) routeTo(file string) []manifest.Position {
	var route []manifest.Position
	for i, k := range f.chain {
		if k == nil || k.Path == file {
			break
		}
		if i == len(f.chain)-1 {
			for _, u := range f.uses(k, use{route: route}) {
				if u.name == file || kustfile.IsKustomization(file) && u.name == filepath.Dir(file) {
					return u.route
				}
			}
			break
		}
		route = slices.Insert(route, 0, entryFor(k, f.dirs[i+1]))
	}
	return route
}

// entryFor returns the line on which k includes a folder, which may be in a clone.
func entryFor(k *kustfile.File, dir string) manifest.Position {
	var remotes []manifest.Position
	for _, ref := range k.Refs() {
		if resolve(k, ref.Target) == dir {
			return k.Pos(ref.Field)
		}
		if kustfile.IsRemote(ref.Target) {
			remotes = append(remotes, k.Pos(ref.Field))
		}
	}
	if len(remotes) == 1 {
		return remotes[0]
	}
	return manifest.Position{File: k.Path}
}

func includedBy(route []manifest.Position) string {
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
