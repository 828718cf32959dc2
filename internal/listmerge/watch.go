package listmerge

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/manifest"
)

// A Watch has the lists that a patch is about to act on, as they were. The merge changes both object and patch.
type Watch []patched

// A patched is one list of mappings that both an object and a patch have.
type patched struct {
	trail         trail
	inPatch       manifest.Path
	before, patch []*yaml.Node
}

// A trail leads to a list. Unlike a path, it still does when the items on the way have moved.
type trail []hop

// A hop enters a field or, if value is set, the item of a list in which that field has the value.
type hop struct{ field, value string }

// follow returns the list at the end of the trail, or nil, and its path.
func (t trail) follow(node *yaml.Node) (list *yaml.Node, at manifest.Path) {
	for _, h := range t {
		if h.value == "" {
			node, at = valueOf(node, h.field), at.Key(h.field)
			continue
		}
		i, found := IndexBy(h.field, manifest.Items(node))[h.value]
		if !found {
			return nil, nil
		}
		node = node.Content[i]
		at = append(at, manifest.Step{InList: true, Index: i, Name: manifest.Scalar(node, Name)})
	}
	return node, at
}

func (t trail) then(h hop) trail { return append(slices.Clip(t), h) }

func (p patched) field() string { return p.trail[len(p.trail)-1].field }

// Before is to be called before patch is merged into object. It leaves out what the patch asks to replace.
func Before(object, patch *yaml.Node) Watch {
	watch := Watch(patched{}.below(object, patch))
	for i, p := range watch {
		watch[i].before, watch[i].patch = copyAll(p.before), copyAll(p.patch)
	}
	return watch
}

func copyAll(items []*yaml.Node) []*yaml.Node {
	return kyaml.CopyYNode(&yaml.Node{Content: items}).Content
}

// below returns the outermost lists in two mappings, which are at p's place.
func (p patched) below(before, patch *yaml.Node) (found []patched) {
	if !isMapping(before) || directive(patch) != "" && directive(patch) != "merge" {
		return nil
	}
	for _, key := range keysOf(patch) {
		old, written := valueOf(before, key), valueOf(patch, key)
		inner := patched{p.trail.then(hop{field: key}), p.inPatch.Key(key), mappings(old), mappings(written)}
		if inner.before == nil || inner.patch == nil {
			found = append(found, inner.below(old, written)...)
		} else if !slices.ContainsFunc(inner.patch, asksToReplace) {
			found = append(found, inner)
		}
	}
	return found
}

// each visits the watched lists as they now are in object, and those in the items that were merged.
func (w Watch) each(object *yaml.Node, visit func(p patched, now *yaml.Node, isReplaced bool)) {
	for _, p := range w {
		now, _ := p.trail.follow(object)
		if mappings(now) == nil {
			continue
		}
		isReplaced := slices.EqualFunc(p.patch, mappings(now), equal)
		visit(p, now, isReplaced)
		if !isReplaced {
			p.inside(sharedKey(p.field(), p.before, p.patch, func(string) bool { return true })).each(object, visit)
		}
	}
}

// inside returns the lists in the items that the patch has a part of.
func (p patched) inside(key string) (inner Watch) {
	places := IndexBy(key, p.before)
	for i, item := range p.patch {
		value := manifest.Scalar(item, key)
		if j, found := places[value]; found {
			at := patched{trail: p.trail.then(hop{key, value}), inPatch: p.inPatch.Item(i, nil)}
			inner = append(inner, at.below(p.before[j], item)...)
		}
	}
	return inner
}
