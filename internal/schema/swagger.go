package schema

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

type swagger struct {
	Swagger string `json:"swagger"`
	Format  int    `json:"x-kmt-format"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	Definitions map[string]*schemaNode `json:"definitions"`
	// Paths are where kustomize reads scope from. It takes a kind without one to be namespaced.
	Paths map[string]pathItem `json:"paths"`
}

type pathItem struct {
	Get struct {
		Kind metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	} `json:"get"`
}

// Swagger returns the whole schema, for the openapi field of stock kustomize.
func (s *Set) Swagger() ([]byte, error) {
	doc := s.base.swagger(slices.Collect(maps.Keys(s.base.definitions)))
	for _, k := range s.kinds() {
		all := s.base.effectiveLists(k)
		for at, list := range all {
			if list.Optional {
				all[at] = kinds.List{Replace: true}
			}
		}
		if definition := s.base.add(doc, k, all); definition != nil && !isBuiltin(k.GVK.Group) {
			definition.Rules = &k.Kind
		}
	}
	text, err := json.MarshalIndent(doc, "", " ")
	return append(text, '\n'), err
}

// swagger returns a document with the named definitions, and the scope of every kind.
func (b *Base) swagger(names []string) *swagger {
	doc := &swagger{Swagger: "2.0", Format: Format, Definitions: map[string]*schemaNode{}, Paths: map[string]pathItem{}}
	doc.Info.Title, doc.Info.Version = generatedBy, "unversioned"
	for _, name := range names {
		doc.Definitions[name] = b.definitions[name]
	}
	for gvk, clusterScoped := range b.clusterScoped {
		if clusterScoped {
			doc.markClusterScoped(gvk)
		}
	}
	return doc
}

func (doc *swagger) markClusterScoped(gvk GVK) {
	var item pathItem
	item.Get.Kind = metav1.GroupVersionKind(gvk)
	doc.Paths[path.Join("/apis", gvk.Group, gvk.Version, strings.ToLower(gvk.Kind))] = item
}

// add puts k in doc and returns its definition, or nil if the base already says as much.
func (b *Base) add(doc *swagger, k Kind, all lists) *schemaNode {
	if k.ClusterScoped {
		doc.markClusterScoped(k.GVK)
	}
	definition := define(k.GVK, all)
	if isBuiltin(k.GVK.Group) && reflect.DeepEqual(definition, define(k.GVK, b.effectiveLists(Kind{GVK: k.GVK}))) {
		return nil
	}
	// Of two definitions that claim one kind, kustomize takes either.
	if owner := doc.Definitions[b.owners[k.GVK]]; owner != nil {
		rest := *owner
		rest.Kinds = slices.DeleteFunc(slices.Clone(owner.Kinds), func(gvk metav1.GroupVersionKind) bool {
			return GVK(gvk) == k.GVK
		})
		doc.Definitions[b.owners[k.GVK]] = &rest
	}
	name := k.definition
	for next := definitionName(k.GVK); name == "" || doc.Definitions[name] != nil ||
		b.definitions[name] != nil; next += "_" {
		name = next
	}
	doc.Definitions[name] = definition
	return definition
}

// definitionName returns the name that an API server would give a custom kind's definition.
func definitionName(gvk GVK) string {
	parts := strings.Split(gvk.Group, ".")
	slices.Reverse(parts)
	return strings.TrimPrefix(strings.Join(append(parts, gvk.Version, gvk.Kind), "."), ".")
}

// effectiveLists returns how patches are to treat each list of k.
func (b *Base) effectiveLists(k Kind) lists {
	if !isBuiltin(k.GVK.Group) {
		return b.listsOf(k.Kind)
	}
	all, _ := b.statedLists(b.definitions[b.owners[k.GVK]]) // past the limit, what was reached still holds
	maps.Copy(all, k.Lists)
	return all
}

// listsOf returns a custom kind's own lists, and those that it has from its pods and its metadata.
func (b *Base) listsOf(k kinds.Kind) lists {
	all := lists{}
	graft := func(roots []string, below string, some lists) {
		for _, root := range roots {
			for at, list := range some {
				at = join(join(root, below), at)
				if !within(at, k.Except...) {
					all[at] = list
				}
			}
		}
	}
	graft(append([]string{""}, k.PodTemplates...), "metadata", b.metadataLists)
	graft(k.PodTemplates, "spec", b.podLists)
	graft(k.PodSpecs, "", b.podLists)
	graft(k.Containers, "", b.containerLists)
	maps.Copy(all, k.Lists)
	return all
}

// define returns the least definition that makes kustomize treat a kind's lists as all says.
// kustomize never looks inside a list that it replaces, so only merged lists need to be known as lists.
func define(gvk GVK, all lists) *schemaNode {
	root := &schemaNode{Type: "object", Kinds: []metav1.GroupVersionKind{metav1.GroupVersionKind(gvk)}}
	var replaced []string
	for _, at := range slices.Sorted(maps.Keys(all)) {
		if all[at].Replace {
			replaced = append(replaced, at)
		}
		if within(at, replaced...) {
			continue
		}
		n := root
		for _, step := range manifest.PatternKeys(at) {
			n = n.child(step)
		}
		n.merge(all[at].Keys)
	}
	return root
}

// child returns the field of n, or of its items, that step names, making it if need be.
func (n *schemaNode) child(step string) *schemaNode {
	if n.isList() {
		if n.Items == nil {
			n.Items = &schemaNode{Type: "object"}
		}
		n = n.Items
	}
	if step == anyKey {
		if n.Values == nil {
			n.Values = &schemaNode{Type: "object"}
		}
		return n.Values
	}
	if n.Properties == nil {
		n.Properties = map[string]*schemaNode{}
	}
	if !n.has(step) {
		n.Properties[step] = &schemaNode{Type: "object"}
	}
	return n.Properties[step]
}
