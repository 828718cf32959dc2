package pipeline

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// With any buildMetadata, krusty writes both of these annotations, and at the end removes those not asked for.
const (
	originAnnotation       = "config.kubernetes.io/origin"
	transformersAnnotation = "alpha.config.kubernetes.io/transformations"
)

// unlisted stands in for a list of transformers that will be removed. The real one gains an item in every object
// at every step.
const unlisted = "[] # kmt lists no transformers"

// builtinOrigin returns the origin of what a field of the kustomization does, or nil.
func (d *directory) builtinOrigin(kind string) *resource.Origin {
	if d.origin == nil {
		return nil
	}
	return &resource.Origin{
		Repo: d.origin.Repo, Ref: d.origin.Ref, ConfiguredIn: filepath.Join(d.origin.Path, d.fileName),
		ConfiguredBy: yaml.ResourceIdentifier{
			TypeMeta: yaml.TypeMeta{APIVersion: konfig.BuiltinPluginApiVersion, Kind: kind},
		},
	}
}

// markOrigin annotates the objects that were read from target.
func (d *directory) markOrigin(s *set, objects []*object, target string, isInline bool) error {
	if d.origin == nil {
		return nil
	}
	origin := d.origin.Append(target)
	text, err := origin.String()
	if err != nil {
		return err
	}
	return s.change(d.metadataStep, objects, func(o *object) error {
		if isInline {
			return o.SetOrigin(origin)
		}
		return d.factory.FromResource(o.Resource).AnnotateAll(originAnnotation, text)
	})
}

// markTransformed annotates every object after a transformer has run. origin may be nil.
func (b *build) markTransformed(s *set, origin *resource.Origin) error {
	if origin == nil {
		return nil
	}
	annotate := func(o *object) error { return b.factory.FromResource(o.Resource).AddTransformerAnnotation(origin) }
	if b.keeps(types.TransformerAnnotations) {
		return s.change(b.metadataStep, s.all(), annotate)
	}
	// Annotating also gives an origin to an object that has lost its own, and rewrites the other annotations as
	// strings. Neither happens a second time unless the object changes.
	var unfinished []*object
	err := s.change(b.metadataStep, inOrder(slices.Clone(s.changes[s.annotated:])), func(o *object) error {
		if err := annotate(o); err != nil {
			return err
		}
		annotations := o.GetAnnotations()
		if _, listed := annotations[transformersAnnotation]; !listed {
			unfinished = append(unfinished, o)
			return nil
		}
		annotations[transformersAnnotation] = unlisted
		return o.SetAnnotations(annotations)
	})
	s.annotated, s.changes = len(s.changes), append(s.changes, unfinished...)
	return err
}

// holdsUnlisted reports whether a patch or a replacement has copied the stand-in to where it would be printed.
func holdsUnlisted(node *yaml.Node) bool {
	return strings.Contains(node.Value, unlisted) || slices.ContainsFunc(node.Content, holdsUnlisted)
}
