package pipeline

import (
	"slices"

	"sigs.k8s.io/kustomize/api/builtins"
	"sigs.k8s.io/kustomize/api/filters/namespace"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kmt/internal/history"
)

// An action is one step, ready to run.
type action func(*set) error

// A transformer is what krusty counts as one, which shows in the annotations of buildMetadata.
type transformer struct {
	origin  *resource.Origin
	actions []action
}

// transform configures all the transformers, and then runs them.
func (d *directory) transform(into *accumulation) error {
	transformers, err := d.ownTransformers(into.config)
	if err != nil {
		return err
	}
	plugins, err := d.readPlugins("transformers", d.k.Transformers)
	if err != nil {
		return err
	}
	for _, p := range plugins {
		actions, err := d.actionsOf(p)
		if err != nil {
			return err
		}
		transformers = append(transformers, transformer{p.origin, actions})
	}
	if err := into.followSchema(); err != nil {
		return err
	}
	for _, t := range transformers {
		for _, act := range t.actions {
			if err := act(into.set); err != nil {
				return err
			}
		}
		if err := d.markTransformed(into.set, t.origin); err != nil {
			return err
		}
	}
	return nil
}

// ownTransformers returns those that the kustomization's fields stand for, in the order that they run.
//
//nolint:staticcheck // kustomize still reads the deprecated fields
func (d *directory) ownTransformers(fields *config) (transformers []transformer, failure error) {
	k := d.k
	add := func(kind string, actions ...action) {
		transformers = append(transformers, transformer{d.builtinOrigin(kind), actions})
	}
	load := func(kind string, configure func() ([]action, error)) {
		if failure == nil { // after an error, krusty reads no further file
			var actions []action
			actions, failure = configure()
			add(kind, actions...)
		}
	}
	if len(k.PatchesStrategicMerge) > 0 {
		load("PatchStrategicMergeTransformer", func() ([]action, error) {
			settings := &builtins.PatchStrategicMergeTransformerPlugin{Paths: k.PatchesStrategicMerge}
			return d.oldMergePatches(d.entry("patchesStrategicMerge"), history.Entry{}, settings)
		})
	}
	for i, p := range k.Patches {
		load("PatchTransformer", func() ([]action, error) {
			settings := &builtins.PatchTransformerPlugin{Path: p.Path, Patch: p.Patch, Target: p.Target, Options: p.Options}
			return d.patch(d.entry("patches").Item(i), settings)
		})
	}
	if k.Namespace != "" {
		add("NamespaceTransformer", d.forAll(history.Namespace, d.entry("namespace"), &builtins.NamespaceTransformerPlugin{
			ObjectMeta: types.ObjectMeta{Namespace: k.Namespace}, FieldSpecs: fields.Namespace,
			SetRoleBindingSubjects: namespace.DefaultSubjectsOnly,
		}))
	}
	if k.NamePrefix != "" {
		add("PrefixTransformer", d.forAll(history.Prefix, d.entry("namePrefix"),
			&builtins.PrefixTransformerPlugin{Prefix: k.NamePrefix, FieldSpecs: fields.NamePrefix}))
	}
	if k.NameSuffix != "" {
		add("SuffixTransformer", d.forAll(history.Suffix, d.entry("nameSuffix"),
			&builtins.SuffixTransformerPlugin{Suffix: k.NameSuffix, FieldSpecs: fields.NameSuffix}))
	}
	for i, labels := range k.Labels {
		load("LabelTransformer", func() ([]action, error) {
			where, err := labelFields(labels, fields)
			return d.setLabels(d.entry("labels").Item(i).Key("pairs"), labels.Pairs, where), err
		})
	}
	if len(k.Labels)+len(k.CommonLabels) > 0 {
		add("LabelTransformer", d.setLabels(d.entry("commonLabels"), k.CommonLabels, fields.CommonLabels)...)
	}
	if len(k.CommonAnnotations) > 0 {
		add("AnnotationsTransformer", d.forAll(history.Annotations, d.entry("commonAnnotations"),
			&builtins.AnnotationsTransformerPlugin{Annotations: k.CommonAnnotations, FieldSpecs: fields.CommonAnnotations}))
	}
	for i, p := range k.PatchesJson6902 {
		load("PatchJson6902Transformer", func() ([]action, error) {
			settings := &builtins.PatchJson6902TransformerPlugin{Path: p.Path, JsonOp: p.Patch, Target: p.Target}
			return d.oldJSONPatch(d.entry("patchesJson6902").Item(i), "patch", settings)
		})
	}
	for i, replicas := range k.Replicas {
		add("ReplicaCountTransformer", d.setReplicas(d.entry("replicas").Item(i),
			&builtins.ReplicaCountTransformerPlugin{Replica: replicas, FieldSpecs: fields.Replicas}))
	}
	for i, image := range k.Images {
		add("ImageTagTransformer", d.setImage(d.foldedEntry(i, "images", len(d.written.Images), "imageTags"),
			&builtins.ImageTagTransformerPlugin{ImageTag: image, FieldSpecs: fields.Images}))
	}
	if len(k.Replacements) > 0 {
		load("ReplacementTransformer", func() ([]action, error) {
			return d.replacements(d.entry("replacements"), k.Replacements)
		})
	}
	return transformers, failure
}

// forAll is the action of a transformer that treats each object by itself.
func (d *directory) forAll(kind history.Kind, entry history.Entry, t resmap.Transformer) action {
	return func(s *set) error { return s.transform(d.step(kind, entry), s.all(), t) }
}

func (d *directory) setLabels(entry history.Entry, pairs map[string]string, fields types.FsSlice) []action {
	if len(pairs) == 0 {
		return nil
	}
	return []action{d.forAll(history.Labels, entry, &builtins.LabelTransformerPlugin{Labels: pairs, FieldSpecs: fields})}
}

// labelFields returns where an item of labels writes.
func labelFields(labels types.Label, fields *config) (_ types.FsSlice, err error) {
	lists := []types.FsSlice{fields.Labels, fields.CommonLabels}
	if !labels.IncludeSelectors {
		lists = lists[:1]
		if labels.IncludeTemplates {
			lists = append(lists, fields.TemplateLabels)
		}
		if labels.IncludeVolumeClaimTemplates {
			lists = append(lists, fields.VolumeClaimTemplateLabels)
		}
		lists = append(lists, types.FsSlice{{Path: "metadata/labels", CreateIfNotPresent: true}})
	}
	return types.FsSlice(slices.Clip(labels.FieldSpecs)).MergeAll(slices.Concat(lists...))
}

func (d *directory) setReplicas(entry history.Entry, t *builtins.ReplicaCountTransformerPlugin) action {
	return func(s *set) error {
		workloads := s.withID(exactly(t.Replica.Name, ""), func(id resid.ResId) bool {
			hasField := func(field types.FieldSpec) bool { return id.IsSelected(&field.Gvk) }
			return id.Name == t.Replica.Name && slices.ContainsFunc(t.FieldSpecs, hasField)
		})
		if len(workloads) == 0 {
			return errRefused
		}
		step := d.step(history.Replicas, entry.Key("count"))
		s.recordMatch(history.Match{Entry: entry, Step: step}, true)
		return s.transform(step, workloads, t)
	}
}

func (d *directory) addHashes(s *set) error {
	generated := slices.DeleteFunc(s.all(), func(o *object) bool { return !o.NeedHashSuffix() })
	for _, o := range generated {
		// The hash of any other kind takes in the lines and columns of its YAML.
		if kind := o.id().Kind; kind != "ConfigMap" && kind != "Secret" {
			return unsupportedf("a hash suffix on an object that is no ConfigMap or Secret")
		}
	}
	t := &builtins.HashTransformerPlugin{}
	if err := t.Config(d.helpers(), nil); err != nil {
		return err
	}
	return s.transform(d.step(history.Hash, history.Entry{In: d.file}), generated, t)
}
