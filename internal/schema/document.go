package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

// Format is the version of the files that kmt generates. It rises only when
// an older release would misread them, and every release reads all earlier ones.
const Format = 1

// A document is a swagger or OpenAPI v3 document.
type document struct {
	definitions map[string]*schemaNode
	// clusterScoped holds each kind whose scope the document gives.
	clusterScoped map[GVK]bool
	// fallback has the definitions that the document may name without holding them.
	fallback map[string]*schemaNode
}

func isDocument(fields manifest.Fields) bool {
	_, isKustomization := fields["components"].([]any)
	return fields["kind"] == nil && !isKustomization &&
		(fields["definitions"] != nil || fields["components"] != nil || fields["paths"] != nil)
}

func parseDocument(fields manifest.Fields, fallback map[string]*schemaNode) (*document, error) {
	if err := checkFormat(manifest.Get[int64](fields, formatKey)); err != nil {
		return nil, err
	}
	p := &parser{refs: map[string]manifest.Path{}}
	d := &document{clusterScoped: map[GVK]bool{}, fallback: fallback}
	d.definitions = p.nodes(field[manifest.Fields](p, fields, nil, "definitions", "a mapping"),
		manifest.Keys("definitions"))
	components := field[manifest.Fields](p, fields, nil, "components", "a mapping")
	schemas := field[manifest.Fields](p, components, manifest.Keys("components"), "schemas", "a mapping")
	maps.Copy(d.definitions, p.nodes(schemas, manifest.Keys("components", "schemas")))

	paths := field[manifest.Fields](p, fields, nil, "paths", "a mapping")
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, gvk := range p.kinds(manifest.Get[manifest.Fields](paths, path, "get"), manifest.Keys("paths", path, "get")) {
			soFar, seen := d.clusterScoped[GVK(gvk)]
			d.clusterScoped[GVK(gvk)] = (soFar || !seen) && !strings.Contains(path, "namespaces/{namespace}")
		}
	}
	d.checkRefs(p)
	return d, p.err
}

func (d *document) checkRefs(p *parser) {
	for _, ref := range slices.Sorted(maps.Keys(p.refs)) {
		if d.target(ref) == nil {
			p.fail(p.refs[ref], "$ref names %q, which is not defined", strings.TrimPrefix(ref, refPrefix))
		} else if d.leadsTo(d.target(ref), ref, map[*schemaNode]bool{}) {
			p.fail(p.refs[ref], "%q is defined as itself", strings.TrimPrefix(ref, refPrefix))
		}
	}
}

func checkFormat(format int64) error {
	if format > Format {
		return fmt.Errorf("written by a later release of kmt (format %d; this one reads up to %d); upgrade kmt", format,
			Format)
	}
	return nil
}

func (d *document) target(ref string) *schemaNode {
	name, local := strings.CutPrefix(ref, refPrefix)
	if !local {
		return nil
	}
	return cmp.Or(d.definitions[name], d.fallback[name])
}

// leadsTo reports whether resolving n comes to ref.
func (d *document) leadsTo(n *schemaNode, ref string, seen map[*schemaNode]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	return n.Ref == ref || d.leadsTo(d.target(n.Ref), ref, seen) ||
		slices.ContainsFunc(n.allOf, func(part *schemaNode) bool { return d.leadsTo(part, ref, seen) })
}

// resolve follows n's $ref and folds in its allOf. A nil node resolves to one that says nothing.
func (d *document) resolve(n *schemaNode) *schemaNode {
	if n == nil {
		return &schemaNode{}
	}
	if n.Ref == "" && len(n.allOf) == 0 {
		return n
	}
	flat := *n
	flat.Ref, flat.allOf = "", nil
	seen := map[*schemaNode]bool{}
	for queue := append([]*schemaNode{d.target(n.Ref)}, n.allOf...); len(queue) > 0; queue = queue[1:] {
		if part := queue[0]; part != nil && !seen[part] {
			seen[part] = true
			flat.inherit(part)
			queue = append(append(queue, d.target(part.Ref)), part.allOf...)
		}
	}
	return &flat
}

func (n *schemaNode) inherit(from *schemaNode) {
	n.Type, n.listType = cmp.Or(n.Type, from.Type), cmp.Or(n.listType, from.listType)
	n.Strategy, n.MergeKey = cmp.Or(n.Strategy, from.Strategy), cmp.Or(n.MergeKey, from.MergeKey)
	n.Values, n.Items = cmp.Or(n.Values, from.Values), cmp.Or(n.Items, from.Items)
	n.required = slices.Concat(n.required, from.required)
	if n.MapKeys == nil {
		n.MapKeys = from.MapKeys
	}
	if len(n.Properties) == 0 {
		n.Properties = from.Properties
	} else if len(from.Properties) > 0 {
		both := maps.Clone(from.Properties)
		maps.Copy(both, n.Properties)
		n.Properties = both
	}
}

// property returns the resolved schema of one of n's fields.
func (d *document) property(n *schemaNode, name string) *schemaNode {
	return d.resolve(n.Properties[name])
}

// maxFields bounds a walk, which $ref can make far longer than the document.
const maxFields = 500_000

var errTooManyFields = fmt.Errorf("expands to more than the limit of %d fields", maxFields)

// walk visits root and the fields below it, by slash-separated paths that pass through lists.
// It enters a field only if visit returns true, and a recursive type only once.
func (d *document) walk(root *schemaNode, visit func(path string, n *schemaNode) bool) error {
	left, open := maxFields, map[*schemaNode]bool{}
	var enter func(path string, written *schemaNode)
	enter = func(path string, written *schemaNode) {
		left--
		if written == nil || open[written] || left < 0 {
			return
		}
		open[written] = true
		defer delete(open, written)
		n := d.resolve(written)
		if !visit(path, n) {
			return
		}
		if n.isList() {
			n = d.resolve(n.Items)
		}
		for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
			if name != anyKey && name != "" && !strings.ContainsAny(name, `/[]\`) {
				enter(join(path, name), n.Properties[name])
			}
		}
		enter(join(path, anyKey), n.Values)
	}
	enter("", root)
	if left < 0 {
		return errTooManyFields
	}
	return nil
}

// anyKey is the step of a path that stands for every key of a mapping.
const anyKey = "*"

func join(path, below string) string { return strings.Trim(path+"/"+below, "/") }

// within reports whether path is one of roots, or lies below one.
func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}
