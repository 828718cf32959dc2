package schema

import (
	"errors"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

func definedBy(crd *manifest.Object) k8s.GroupKind {
	return k8s.GroupKind{
		Group: manifest.Get[string](crd.Object, "spec", "group"),
		Kind:  manifest.Get[string](crd.Object, "spec", "names", "kind"),
	}
}

func (s *Set) addCRD(crd *manifest.Object) error {
	versions, err := s.base.learnCRD(crd)
	if err != nil {
		return crd.Pos.Errorf("%s: %w", crd.ID(), err)
	}
	for _, k := range versions {
		s.addShape(k)
	}
	s.crds = append(s.crds, crd)
	return nil
}

// learnCRD returns the rules of each version that crd serves.
func (b *Base) learnCRD(crd *manifest.Object) ([]Kind, error) {
	kind, spec := definedBy(crd), manifest.Get[manifest.Fields](crd.Object, "spec")
	versions := manifest.Get[[]any](spec, "versions")
	if len(versions) == 0 && spec["version"] != nil { // apiextensions.k8s.io/v1beta1
		versions = []any{manifest.Fields{"name": spec["version"]}}
	}
	if kind.Group == "" || kind.Kind == "" || len(versions) == 0 {
		return nil, errors.New("a CRD needs spec.group, spec.names.kind and spec.versions")
	}
	var served []Kind
	for i, version := range versions {
		at := manifest.Keys("spec", "versions").Item(i, version)
		k := Kind{GVK: kind.WithVersion(manifest.Get[string](version, "name")), source: crd.Pos.String()}
		if k.GVK.Version == "" {
			return nil, faultAt(at, "a version needs a name")
		}
		if manifest.Get[any](version, "served") == false {
			continue
		}
		schema, at := manifest.Get[any](version, "schema", "openAPIV3Schema"), at.Key("schema", "openAPIV3Schema")
		if schema == nil {
			schema, at = manifest.Get[any](spec, "validation", "openAPIV3Schema"), manifest.Keys("spec", "validation", "openAPIV3Schema")
		}
		p := &parser{refs: map[string]manifest.Path{}}
		d, root := &document{}, p.node(schema, at)
		if d.checkRefs(p); p.err != nil {
			return nil, p.err
		}
		var err error
		if k.Kind, err = b.learn(d, root); err != nil {
			return nil, err
		}
		k.ClusterScoped = spec["scope"] == "Cluster"
		for _, holder := range []any{spec, version} {
			scale := strings.ReplaceAll(manifest.Get[string](holder, "subresources", "scale", "specReplicasPath"), ".", "/")
			if strings.HasPrefix(scale, "/spec/") && kinds.IsPath(scale[1:]) {
				k.Replicas = []string{scale[1:]}
			}
		}
		served = append(served, k)
	}
	return served, nil
}
