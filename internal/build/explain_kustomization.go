package build

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/suggest"
	"kmt/internal/validate"
)

// badKustomization explains a kustomization file that does not parse.
func (f *failure) badKustomization() error {
	if len(f.inputs) == 0 || f.says(`invalid Kustomization`) == nil {
		return nil
	}
	input := f.inputs[len(f.inputs)-1]
	chunk := wholeFile(Shorten(input.Path), input.Data)
	if chunks := manifest.Split(chunk.Pos.File, chunk.Text); len(chunks) > 0 {
		chunk = chunks[0]
	}
	document, err := chunk.Decode()
	if err != nil {
		return err
	}
	unknown := f.says(`unknown field "(.*)"`)
	for _, fault := range validate.Shape[types.Kustomization](document) {
		// kustomize ignores the case of keys, so not every fault is the one that it met.
		if unknown == nil && fault.Reason == validate.WrongType || unknown != nil && len(fault.Path) > 0 && fault.Path[len(fault.Path)-1].Key == unknown[1] {
			at, _ := manifest.Follow(chunk.Node(), fault.Path)
			if unknown != nil && strings.Contains(unknown[1], "=") { // a literal, perhaps of a Secret
				return chunk.PosOf(at).Errorf("KEY=VALUE stands where a field should; put it under literals")
			}
			return chunk.PosOf(at).Errorf("%s: %s", cmp.Or(fault.Path.String(), "a kustomization"), cmp.Or(retired(fault), fault.Message))
		}
	}
	return manifest.Position{File: chunk.Pos.File}.Errorf("%s", f.cleaned())
}

// retired returns advice on a field or form that kustomize once had.
func retired(fault validate.Fault) string {
	var keys []string
	for _, step := range fault.Path {
		keys = append(keys, cmp.Or(step.Key, "*"))
	}
	const gone = "kustomize no longer has this field; "
	switch strings.Join(keys, ".") {
	case "secretGenerator.*.commands", "secretGenerator.*.envCommand", "secretGenerator.*.timeoutSeconds":
		return gone + "run the command first, and name its output under files or envs"
	case "secretGenerator.*.kvSources", "configMapGenerator.*.kvSources":
		return gone + "use literals, files or envs"
	case "inventory":
		return gone + "remove it"
	case "patches.*":
		return "a bare file name is no longer a patch; write - path: FILE"
	}
	return ""
}

// textForPath explains YAML that was taken for a file name. It may hold a Secret, so it is not quoted.
func (f *failure) textForPath() error {
	k := f.current()
	if k == nil || f.says(`(?i)no such file|cannot find the|not a directory|name too long|syntax is incorrect`) == nil {
		return nil
	}
	var documents []any
	for _, chunk := range f.documents(k.Path) {
		document, _ := chunk.Decode() // the engine has parsed the one that counts
		documents = append(documents, document)
	}
	for _, pattern := range []string{"resources", "bases", "components", "patchesStrategicMerge", "patches/path", "patchesJson6902/path"} {
		for at, text := range manifest.Find[string](documents, nil, pattern) {
			at = at[1:] // the first step chooses the document
			first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
			if (strings.Contains(text, ": ") || strings.Contains(text, `":`)) && strings.Contains(f.message, first) {
				return k.Pos(at).Errorf("%s: this is taken for a file name; write a patch under patch: |, and an object in a file of its own", at)
			}
		}
	}
	return nil
}

// badPath explains an entry that leads nowhere, or where it may not.
func (f *failure) badPath() error {
	k := f.current()
	if f.says(`Found multiple kustomization files`) != nil && len(f.dirs) > 0 {
		return manifest.Position{File: f.dirs[len(f.dirs)-1]}.Errorf("this folder has more than one kustomization file; keep one")
	}
	if k == nil {
		if f.says(`unable to find one of`) != nil {
			return manifest.Position{File: f.dir}.Errorf("there is no kustomization.yaml in this folder")
		}
		if _, err := os.Stat(f.dir); err != nil && !kustfile.IsRemote(f.dir) {
			return manifest.FileError(f.dir, err)
		}
		return nil
	}
	for _, ref := range k.Refs() {
		if problem := f.pathProblem(k, ref); problem != "" {
			return k.Pos(ref.Field).Errorf("%s: %s", ref.Field[0].Key, problem)
		}
	}
	return nil
}

func (f *failure) pathProblem(k *kustfile.File, ref kustfile.Ref) string {
	name := resolve(k, ref.Target)
	names := func(pattern string) bool {
		m := f.says(pattern)
		return m != nil && Shorten(m[1]) == name
	}
	_, err := os.Stat(name)
	switch missing := err != nil && f.says(`(?i)no such file|cannot find the|not a directory`) != nil; {
	case ref.Role == kustfile.SecretData && (strings.Contains(f.message, "="+ref.Target) || strings.Contains(ref.Target, "=") && strings.Contains(f.message, ref.Target)):
		// What follows the = may be a password in the wrong list.
		if missing || kustfile.IsRemote(ref.Target) || names(`security; file '(.*?)' is not in or below`) || strings.Contains(ref.Target, "=") {
			return "this file cannot be read; if it is a value, put it under literals"
		}
	case kustfile.IsRemote(ref.Target):
		if strings.Contains(f.message, "'"+ref.Target+"'") && f.says(`MalformedYAML.*: must build|failed to run|HTTP|hit \S+ timeout`) != nil {
			return "cannot fetch " + ref.Target + ": " + f.lastWords()
		}
	case strings.Contains(ref.Target, " - ") && strings.Contains(f.message, ref.Target) && (missing || f.says(`is ambiguous`) != nil):
		return "two entries have run together as \"" + ref.Target + "\"; line up their dashes"
	case missing && !strings.Contains(f.message, filepath.Base(ref.Target)):
	case missing && strings.ContainsAny(ref.Target, "*?"):
		return ref.Target + " does not exist; kustomize does not expand patterns, so list each file"
	case missing:
		var neighbours []string
		entries, _ := os.ReadDir(filepath.Dir(name)) // without them there is only no hint
		for _, entry := range entries {
			neighbours = append(neighbours, entry.Name())
		}
		return ref.Target + " does not exist" + suggest.Hint(filepath.Base(name), neighbours)
	case names(`unable to find one of .* in directory '(.*)'`):
		return ref.Target + " has no kustomization.yaml; add one, or list its files"
	case names(`cycle detected: candidate root '(.*?)'`):
		return ref.Target + " is, or holds, a kustomization that is already being built: the includes form a cycle"
	case names(`security; file '(.*?)' is not in or below`) && f.says(`must build at directory|^[^:]*security|patch|sources?|loading`) != nil:
		return ref.Target + " is outside this kustomization's folder; move it in, include its folder, or pass --load-restrictor LoadRestrictionsNone"
	case names(`expected kind 'Component' for path '(.*?)'`):
		return ref.Target + " is not a Component; list it under resources"
	case names(`expected kind != 'Component' for path '(.*?)'`):
		return ref.Target + " is a Component; list it under components"
	}
	return ""
}
