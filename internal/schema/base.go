package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/schemas"
)

// The definitions whose rules custom kinds take on.
const (
	podSpecName   = "io.k8s.api.core.v1.PodSpec"
	containerName = "io.k8s.api.core.v1.Container"
	metadataName  = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
)

// lists says how patches treat the list at each path.
type lists = map[string]kinds.List

// A Base is the schema of Kubernetes itself, brought up to date. It is never changed once made.
type Base struct {
	document
	owners map[GVK]string // the definition of each kind
	// updated names the definitions that differ from those that the Base was made from.
	updated []string

	podLists, containerLists, metadataLists lists
}

// NewBase makes a Base from kustomize's builtin schema.
func NewBase(definitions spec.Definitions, clusterScoped func(GVK) bool) (*Base, error) {
	p := &parser{}
	d := &document{definitions: map[string]*schemaNode{}, clusterScoped: map[GVK]bool{}}
	for name, definition := range definitions {
		d.definitions[name] = p.fromSpec(definition)
		for _, gvk := range d.definitions[name].Kinds {
			d.clusterScoped[GVK(gvk)] = clusterScoped(GVK(gvk))
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return baseOf(d)
}

// ReadBase makes a Base from a Kubernetes swagger.json.
func ReadBase(file string, data []byte) (*Base, error) {
	values, err := decode(file, data)
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, diag.Position{File: file}.Errorf("expected one swagger document, found %d", len(values))
	}
	d, err := parseDocument(manifest.Get[manifest.Fields](values[0].Data), nil)
	if err != nil {
		return nil, locate(values[0].Chunk, err)
	}
	base, err := baseOf(d)
	if err != nil {
		return nil, diag.FileError(file, err)
	}
	return base, nil
}

func baseOf(d *document) (*Base, error) {
	b := &Base{document: *d, owners: map[GVK]string{}}
	for _, name := range []string{podSpecName, containerName, metadataName} {
		if b.definitions[name] == nil {
			return nil, fmt.Errorf("not the schema of Kubernetes itself: it does not define %s", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.definitions)) {
		for _, gvk := range b.definitions[name].Kinds {
			b.owners[GVK(gvk)] = name
		}
	}
	for gvk := range kinds.Types().AllKnownTypes() {
		if known, _ := kinds.Lookup(gvk.GroupKind()); known.ClusterScoped {
			b.clusterScoped[gvk] = true
		}
	}
	var errs [4]error
	b.metadataLists, errs[0] = b.statedLists(b.definitions[metadataName])
	errs[1] = b.addLaterKeys()
	b.podLists, errs[2] = b.statedLists(b.definitions[podSpecName])
	b.containerLists, errs[3] = b.statedLists(b.definitions[containerName])
	for _, some := range []lists{b.podLists, b.containerLists, b.metadataLists} {
		maps.DeleteFunc(some, isReplaced)
	}
	return b, errors.Join(errs[:]...)
}

func isReplaced(_ string, list kinds.List) bool { return list.Replace }

func (b *Base) addLaterKeys() error {
	var later struct {
		Fields []struct {
			Definition, Field string
			Keys              []string
		}
		Kinds []struct {
			Name     string
			Versions []string
			Lists    lists
		}
	}
	if err := yaml.UnmarshalStrict(schemas.Kubernetes, &later); err != nil {
		return err
	}
	for _, key := range later.Fields {
		owner := b.definitions[key.Definition]
		if owner != nil && len(owner.Properties) > 0 && b.addKeys(owner, key.Field, key.Keys) {
			b.updated = append(b.updated, key.Definition)
		}
	}
	for _, kind := range later.Kinds {
		for _, version := range kind.Versions {
			if gvk := k8s.ParseGroupKind(kind.Name).WithVersion(version); b.owners[gvk] == "" {
				name := definitionName(gvk)
				b.definitions[name], b.owners[gvk] = define(gvk, kind.Lists), name
				b.updated = append(b.updated, name)
			}
		}
	}
	return nil
}

// addKeys makes the list at a path below owner merge, and reports whether it had no strategy before.
func (b *Base) addKeys(owner *schemaNode, at string, keys []string) bool {
	name, rest, deeper := strings.Cut(at, "/")
	child := *b.property(owner, name) // a copy, since other definitions may share it
	switch {
	case deeper:
		child.Properties = maps.Collect(maps.All(child.Properties))
		if !b.addKeys(&child, rest, keys) {
			return false
		}
	case child.Strategy == "":
		child.merge(keys)
	default:
		return false
	}
	owner.Properties[name] = &child
	return true
}

// statedLists returns what kustomize, given d as it stands, does with each list below root.
func (d *document) statedLists(root *schemaNode) (lists, error) {
	found := lists{}
	return found, d.walk(root, func(path string, n *schemaNode) bool {
		if n.isList() {
			found[path] = n.stated()
		}
		return !found[path].Replace
	})
}
