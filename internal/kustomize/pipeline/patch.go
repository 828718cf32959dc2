package pipeline

import (
	"cmp"
	"maps"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/builtins"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/yaml"

	"kmt/internal/history"
	"kmt/internal/kustomize/codec"
)

// A patchText is the content of a patch, and where it is written.
type patchText struct {
	text  string
	entry history.Entry // of the text, or of its file's name
	file  *history.File
}

// mergeStep returns the step of the text's nth merge patch.
func (p patchText) mergeStep(n int) history.Step {
	return history.Step{Kind: history.MergePatch, Entry: p.entry, File: p.file, Document: n}
}

// readPatch takes either a path or, at key, inline text.
func (d *directory) readPatch(entry history.Entry, path, key, inline string) (patchText, error) {
	if (path == "") == (inline == "") {
		return patchText{}, errRefused
	}
	if path == "" {
		return patchText{inline, entry.Key(key), nil}, nil
	}
	data, err := d.loader.Load(path)
	return patchText{string(data), entry.Key("path"), d.loader.last()}, err
}

// patch configures an item of patches, which may be of either kind.
func (d *directory) patch(entry history.Entry, t *builtins.PatchTransformerPlugin) ([]action, error) {
	p, err := d.readPatch(entry, t.Path, "patch", strings.TrimSpace(t.Patch))
	if err != nil {
		return nil, err
	}
	// A list is no merge patch, so most JSON patches need only one parse.
	if !strings.HasPrefix(p.text, "[{") && !strings.HasPrefix(p.text, "- ") {
		if actions, err := d.mergePatches(p, entry, t.Target, t.Options); err == nil {
			return actions, nil
		}
	}
	return d.jsonPatch(p, entry, t.Target, (*resource.Resource).StorePreviousId)
}

func (d *directory) mergePatches(
	p patchText, entry history.Entry, target *types.Selector, options *types.PatchArgs,
) (actions []action, _ error) {
	nodes, err := codec.Read([]byte(p.text))
	if err != nil {
		return nil, err
	}
	for i, node := range nodes {
		patch, step := &resource.Resource{RNode: *node}, d.textStep(history.MergePatch, p.entry, p.file, i)
		if options != nil && options.AllowNameChange {
			patch.AllowNameChange()
		}
		if options != nil && options.AllowKindChange {
			patch.AllowKindChange()
		}
		actions = append(actions, func(s *set) error {
			if target == nil {
				return s.patchNamesake(entry, step, patch, d.watching(patch, p.mergeStep(i), func(o *object) error {
					defer hideUntouched(o.Resource, patch)()
					return o.ApplySmPatch(patch)
				}))
			}
			objects, err := s.match(entry, step, target)
			if err != nil || len(nodes) > 1 {
				return cmp.Or(err, errRefused)
			}
			return s.change(step, objects, d.watching(patch, p.mergeStep(i), d.mergeCopyOf(patch)))
		})
	}
	return actions, nil
}

// mergeCopyOf is how kustomize applies a patch that has a target, or is in the deprecated field.
func (d *directory) mergeCopyOf(patch *resource.Resource) func(*object) error {
	return func(o *object) error {
		defer hideUntouched(o.Resource, patch)()
		return d.factory.FromResource(o.Resource).ApplySmPatch(resource.MakeIdSet([]*resource.Resource{o.Resource}), patch)
	}
}

// patchNamesake edits the one object that has, or had, the patch's own name.
func (s *set) patchNamesake(
	entry history.Entry, step *history.Step, patch *resource.Resource, edit func(*object) error,
) error {
	objects := s.everNamed(patch.OrgId())
	if len(objects) != 1 {
		return errRefused
	}
	s.recordMatch(history.Match{Entry: entry, Step: step}, true)
	return s.change(step, objects, edit)
}

// match selects the objects of a patch's target, and notes whether there are any.
func (s *set) match(entry history.Entry, step *history.Step, target *types.Selector) ([]*object, error) {
	objects, err := s.targetsOf(target)
	s.recordMatch(history.Match{Entry: entry, Step: step, Target: target}, len(objects) > 0)
	return objects, err
}

// oldMergePatches configures patchesStrategicMerge, where an item is a patch if it parses as one, and else a path.
func (d *directory) oldMergePatches(
	paths, inline history.Entry, t *builtins.PatchStrategicMergeTransformerPlugin,
) (actions []action, _ error) {
	add := func(p patchText) error {
		nodes, err := codec.Read([]byte(p.text))
		for i, node := range nodes {
			patch, step := &resource.Resource{RNode: *node}, d.textStep(history.MergePatch, p.entry, p.file, i)
			merge := d.watching(patch, p.mergeStep(i), d.mergeCopyOf(patch))
			actions = append(actions, func(s *set) error { return s.patchNamesake(p.entry, step, patch, merge) })
		}
		return err
	}
	for i, item := range t.Paths {
		if add(patchText{text: string(item), entry: paths.Item(i)}) == nil {
			continue
		}
		data, err := d.loader.Load(string(item))
		if err != nil || add(patchText{string(data), paths.Item(i), d.loader.last()}) != nil {
			return nil, errRefused
		}
	}
	if t.Patches != "" && add(patchText{text: t.Patches, entry: inline}) != nil || len(actions) == 0 {
		return nil, errRefused
	}
	return actions, nil
}

// oldJSONPatch configures an item of patchesJson6902. Unlike one of patches, it leaves no note of an object's old id.
func (d *directory) oldJSONPatch(
	entry history.Entry, key string, t *builtins.PatchJson6902TransformerPlugin,
) ([]action, error) {
	if t.Target == nil || t.Target.Name == "" {
		return nil, errRefused
	}
	p, err := d.readPatch(entry, t.Path, key, t.JsonOp)
	if err != nil {
		return nil, err
	}
	return d.jsonPatch(p, entry, t.Target, func(*resource.Resource) {})
}

func (d *directory) jsonPatch(
	p patchText, entry history.Entry, target *types.Selector, first func(*resource.Resource),
) (_ []action, err error) {
	text := []byte(p.text)
	if !strings.HasPrefix(p.text, "[") {
		text, err = yaml.YAMLToJSON(text)
	}
	operations, decodeErr := jsonpatch.DecodePatch(text)
	if err != nil || decodeErr != nil || len(operations) == 0 || target == nil {
		return nil, errRefused
	}
	return []action{func(s *set) error {
		step := d.textStep(history.JSONPatch, p.entry, p.file, 0)
		objects, err := s.match(entry, step, target)
		if err != nil {
			return err
		}
		return s.change(step, objects, func(o *object) error {
			first(o.Resource)
			return applyOperations(o.Resource, operations)
		})
	}}, nil
}

// applyOperations applies a JSON patch, and puts back any of kustomize's own annotations that it removed.
func applyOperations(r *resource.Resource, operations jsonpatch.Patch) error {
	notes := kioutil.GetInternalAnnotations(&r.RNode)
	document, err := codec.NewDocument(&r.RNode)
	if err != nil {
		return err
	}
	text, err := document.JSON()
	if err == nil {
		text, err = operations.Apply(text)
	}
	if err != nil {
		return err
	}
	node, err := codec.FromJSON(text)
	if err != nil {
		return err
	}
	r.RNode = *node
	annotations := r.GetAnnotations()
	maps.Copy(annotations, notes)
	return r.SetAnnotations(annotations)
}
