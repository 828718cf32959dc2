package schema

import (
	"errors"
	"strings"

	"kmt/internal/crd"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

func (s *Set) addCRD(o *manifest.Object) error {
	versions, err := s.base.learnCRD(crd.Read(o))
	if err != nil {
		return o.Pos.Errorf("%s: %w", o.ID(), err)
	}
	for _, k := range versions {
		s.addShape(k)
	}
	s.crds = append(s.crds, o)
	return nil
}

// learnCRD returns the rules of each version that a CRD serves.
func (b *Base) learnCRD(definition *crd.Definition) (served []Kind, err error) {
	if definition.Kind.Group == "" || definition.Kind.Kind == "" || len(definition.Versions) == 0 {
		return nil, errors.New("a CRD needs spec.group, spec.names.kind and spec.versions")
	}
	for _, version := range definition.Versions {
		if version.Name == "" {
			return nil, faultAt(version.Field, "a version needs a name")
		}
		if version.Disabled {
			continue
		}
		p := &parser{refs: map[string]manifest.Path{}}
		d, root := &document{}, p.node(version.Schema, version.SchemaField)
		d.checkRefs(p)
		if p.err != nil {
			return nil, p.err
		}
		k := Kind{GVK: definition.Kind.WithVersion(version.Name), source: definition.Object.Pos}
		if err := b.learn(&k, d, root); err != nil {
			return nil, err
		}
		k.ClusterScoped = definition.ClusterScoped
		scale := strings.ReplaceAll(version.ReplicasPath, ".", "/")
		if strings.HasPrefix(scale, "/spec/") && kinds.IsPath(scale[1:]) {
			k.Replicas = []string{scale[1:]}
		}
		served = append(served, k)
	}
	return served, nil
}
