package pipeline

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/resource"

	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/listmerge"
	"kmt/internal/manifest"
)

// A ListRule returns the key by which a list merges, or "", and whether its items are to stay where they were.
type ListRule func(kind schema.GroupVersionKind, fields []string) (key string, keepsOrder bool)

// Lists is what merge patches did to the lists of some objects.
type Lists struct {
	Losses  []Loss
	Clashes []Clash
}

// A Clash is an object or a patch, as it came to a merge, with items that the ListRule does not tell apart.
type Clash struct {
	Kind   schema.GroupVersionKind
	Fields manifest.Fields
}

// A Loss is a list that a merge patch replaced. Step is set whether or not the build keeps its history.
type Loss struct {
	List listmerge.Loss
	Step *history.Step
	// Object is the index of the object in the output, and Name the one that it had when it was patched.
	Object int
	Name   string
	// Cure is for whoever knows the build's schema to fill in.
	Cure string
}

// watching returns merge, with a note of what it loses from lists, and with their order kept where that is asked for.
// The lists of a built-in kind are safe until an openapi field displaces their schema.
func (b *build) watching(patch *resource.Resource, step history.Step, merge func(*object) error) func(*object) error {
	return func(o *object) error {
		id := o.id()
		if kinds.IsBuiltin(id.Group) && b.schemas == 0 {
			return merge(o)
		}
		kind := schema.GroupVersionKind{Group: id.Group, Version: id.Version, Kind: id.Kind}
		if b.ListRule != nil {
			b.noteClashes(o, kind, patch)
		}
		watch := listmerge.Before(o.YNode(), patch.YNode())
		if err := merge(o); err != nil || o.IsNilOrEmpty() {
			return err
		}
		for _, loss := range watch.Losses(o.YNode()) {
			o.lists.Losses = append(slices.Clip(o.lists.Losses), Loss{List: loss, Step: &step, Name: id.Name})
		}
		if b.ListRule != nil {
			watch.KeepOrder(o.YNode(), func(fields []string) string {
				if key, keepsOrder := b.ListRule(kind, fields); keepsOrder {
					return key
				}
				return ""
			})
		}
		return nil
	}
}

// noteClashes sees what neither the files nor the output show: the items of a chart, or those that a JSON patch adds.
func (b *build) noteClashes(o *object, kind schema.GroupVersionKind, patch *resource.Resource) {
	for _, r := range []*resource.Resource{o.Resource, patch} {
		if !listmerge.HasClash(r.YNode(), func(fields []string) string {
			key, _ := b.ListRule(kind, fields)
			return key
		}) {
			continue
		}
		if fields, err := r.Map(); err == nil { // the result gets the same error
			o.lists.Clashes = append(slices.Clip(o.lists.Clashes), Clash{kind, fields})
		}
	}
}

// listsOf leaves out what a later step has put back in the finished objects.
func listsOf(objects []*object) (all Lists) {
	for i, o := range objects {
		all.Clashes = append(all.Clashes, o.lists.Clashes...)
		for _, loss := range o.lists.Losses {
			if left, remains := loss.List.In(o.YNode()); remains {
				loss.List, loss.Object = left, i
				all.Losses = append(all.Losses, loss)
			}
		}
	}
	return all
}
