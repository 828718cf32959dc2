// Package order puts objects in an order in which they can be installed or removed.
package order

import (
	"fmt"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// A Style is one tool's idea of the right order.
type Style string

// The styles. Only Kmt reads annotations.
const (
	Kmt       Style = "kmt"
	Helm      Style = "helm"
	Kustomize Style = "kustomize"
)

// Options choose an order. The zero value is kmt's install order.
type Options struct {
	Style  Style
	Delete bool
}

// A Step is one object in its place.
type Step struct {
	Object *manifest.Object
	Reason string
}

// A Plan holds every object of the input once.
type Plan struct {
	Steps    []Step
	Warnings []diag.Diagnostic
}

// Sort orders objects. Ties keep their order, except that a removal takes custom resources
// last to first: their author's order is all that is known of how they depend on each other.
func Sort(objects []*manifest.Object, opts Options) (Plan, error) {
	return arrange(objects, opts, true)
}

// Misplaced is an object that is out of order.
type Misplaced struct {
	Found *manifest.Object
	Want  Step
}

func (f Misplaced) String() string {
	return fmt.Sprintf("%s: %s is out of place: %s (%s) must come before it",
		f.Found.Pos, f.Found.ID().Qualified(), f.Want.Object.ID().Qualified(), f.Want.Object.Pos)
}

// Check returns the first object out of place, or nil. Ties may be in any order.
func Check(objects []*manifest.Object, opts Options) (_ *Misplaced, warnings []diag.Diagnostic, _ error) {
	plan, err := arrange(objects, opts, false)
	for i, step := range plan.Steps {
		if step.Object != objects[i] {
			return &Misplaced{Found: objects[i], Want: step}, plan.Warnings, nil
		}
	}
	return nil, plan.Warnings, err
}

func arrange(objects []*manifest.Object, opts Options, undoAuthorsOrder bool) (Plan, error) {
	plan := Plan{Warnings: duplicates(objects)}
	switch opts.Style {
	case Helm:
		plan.Steps = helmOrder(objects, opts.Delete)
	case Kustomize:
		plan.Steps = kustomizeOrder(objects, opts.Delete)
	default:
		nodes, warnings, err := newGraph(objects)
		if err != nil {
			return Plan{}, err
		}
		// A removal is an install read backwards, so ties that are to keep their order go in backwards.
		for _, n := range nodes {
			if opts.Delete && (!n.stage.custom || !undoAuthorsOrder) {
				n.tie = -n.tie
			}
		}
		plan.Steps, err = schedule(nodes)
		if err != nil {
			return Plan{}, err
		}
		if opts.Delete {
			slices.Reverse(plan.Steps)
		}
		plan.Warnings = append(plan.Warnings, warnings...)
	}
	return plan, nil
}

func duplicates(objects []*manifest.Object) (warnings []diag.Diagnostic) {
	seen := make(map[manifest.ID]*manifest.Object, len(objects))
	for _, object := range objects {
		id := object.ID()
		if first := seen[id]; first == nil {
			seen[id] = object
		} else if object.GetName() != "" { // each use of a generateName makes a new object
			warnings = append(warnings, object.Pos.Warningf("duplicate-object", "%s is also defined at %s", id.Qualified(),
				first.Pos))
		}
	}
	return warnings
}
