package diagnose

import (
	"cmp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// badKustomization explains a kustomization file that does not parse.
func (f *failure) badKustomization() error {
	if len(f.Inputs) == 0 || f.says(`invalid Kustomization`) == nil {
		return nil
	}
	input := f.Inputs[len(f.Inputs)-1]
	chunk := manifest.Whole(input.Name, input.Data)
	if chunks := input.Documents(); len(chunks) > 0 {
		chunk = chunks[0]
	}
	document, err := chunk.Decode()
	if err != nil {
		return err
	}
	unknown := f.says(`unknown field "(.*)"`)
	for _, fault := range validate.Shape[types.Kustomization](document) {
		// kustomize ignores the case of keys, so not every fault is the one that it met.
		if unknown == nil && fault.Code == validate.WrongType ||
			unknown != nil && len(fault.Path) > 0 && fault.Path[len(fault.Path)-1].Key == unknown[1] {
			at, _ := manifest.Follow(chunk.Node(), fault.Path)
			return f.errorf(chunk.PosOf(at), "%s: %s", cmp.Or(fault.Path.String(), "a kustomization"),
				ownWords(cmp.Or(retired(fault), fault.Message)))
		}
	}
	return f.errorf(diag.Position{File: chunk.Pos.File}, "%s", f.cleaned())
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
