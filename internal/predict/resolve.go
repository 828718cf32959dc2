package predict

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/cluster"
	"kmt/internal/crd"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A definition is one version of a custom kind, as the input's CRD has it.
type definition struct {
	*crd.Definition
	schema *apiextensionsv1.JSONSchemaProps
}

// servedSchema returns nil for a broken CRD, which gets its error when it is predicted.
func servedSchema(d *crd.Definition, name string) *apiextensionsv1.JSONSchemaProps {
	if version := d.Served(name); version != nil {
		if props, err := version.Props(); err == nil {
			return props
		}
	}
	return nil
}

// resolve makes an item of each object, with the kind and namespace that it would be sent as.
func (p *predictor) resolve(ctx context.Context) {
	p.definitions = map[schema.GroupVersionKind]*definition{}
	var items []*item
	for _, input := range p.inputs {
		for i, o := range input.Objects {
			it := &item{input: input, template: o, Outcome: diff.Outcome{Desired: o}}
			if input.Shown != input.App {
				it.template = input.Shown.Objects[i]
				it.hasSecrets = !reflect.DeepEqual(it.template.Object, o.Object)
			}
			items = append(items, it)
			p.addDefinition(o)
		}
	}
	each(ctx, p, items, func(it *item) {
		it.Err = p.place(ctx, it)
		it.isRefused = errors.Is(it.Err, cluster.ErrNotServed)
	})
	repeats := map[*item][]*manifest.Object{}
	for _, it := range items {
		it.ID, it.written = it.Desired.ID(), it.Desired
		switch first := p.byID[it.ID]; {
		case first == nil || it.Desired.GetName() == "":
			p.byID[it.ID], it.place = it, len(p.items)
			p.items = append(p.items, it)
		case first.input != it.input:
			first.rivals = append(first.rivals, it)
		default:
			repeats[first] = append(repeats[first], it.Desired)
		}
	}
	for first, others := range repeats {
		first.Err = errors.Join(first.Err, manifest.Duplicate(slices.Insert(others, 0, first.Desired)...))
	}
}

func (p *predictor) addDefinition(o *manifest.Object) {
	if !o.Is(kinds.CRD) {
		return
	}
	d := crd.Read(o)
	for _, version := range d.Versions {
		if props := servedSchema(d, version.Name); props != nil {
			p.definitions[d.Kind.WithVersion(version.Name)] = &definition{d, props}
		}
	}
}

var errOnlyGenerateName = errors.New(
	"apply cannot take an object with only a generateName; give it a name, or use kubectl create")

func (p *predictor) place(ctx context.Context, it *item) error {
	gvk := it.Desired.GroupVersionKind()
	var err error
	it.resource, err = p.Client.Resource(ctx, gvk)
	namespaced := it.resource.Namespaced
	if errors.Is(err, cluster.ErrNotServed) {
		// The kind may be served in another version, in which the object may already exist.
		other, otherErr := p.Client.AnyVersion(ctx, gvk.GroupKind())
		switch def := p.definitions[gvk]; {
		case def != nil && (otherErr == nil || errors.Is(otherErr, cluster.ErrNotServed)):
			it.resource, err = other, nil
			namespaced = !def.ClusterScoped
		case def != nil:
			err = otherErr
		case otherErr == nil:
			err = fmt.Errorf("%w; it serves %s", err, other.GroupVersion())
		default:
			err = fmt.Errorf("%w, and no CRD in the input defines it", err)
		}
	}
	if err != nil {
		return err
	}

	namespace := it.Desired.GetNamespace()
	switch {
	case !namespaced:
		namespace = ""
	case namespace == "":
		namespace = p.Namespace
	case namespace != p.Namespace && p.NamespaceGiven:
		return fmt.Errorf("its namespace is %q, but --namespace is %q", namespace, p.Namespace)
	}
	if namespace != it.Desired.GetNamespace() {
		it.Desired, it.template = it.Desired.InNamespace(namespace), it.template.InNamespace(namespace)
	}
	return checkAnnotations(it.Desired)
}

// checkAnnotations finds what kubectl refuses before it asks the server. Making the last-applied copy would drop it.
func checkAnnotations(o *manifest.Object) error {
	at := manifest.Keys("metadata", "annotations")
	value := manifest.Get[any](o.Object, "metadata", "annotations")
	annotations, isMapping := value.(manifest.Fields)
	if !isMapping && value != nil {
		return fmt.Errorf("%s: must be a mapping", at)
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if _, isText := annotations[key].(string); !isText && annotations[key] != nil {
			return fmt.Errorf("%s: must be a string; put it in quotes", at.Key(key))
		}
	}
	return nil
}

// changedDefinition returns the item's definition if the input is about to change it,
// as the server would then validate against the old one.
func (p *predictor) changedDefinition(it *item) *definition {
	gvk := it.Desired.GroupVersionKind()
	def := p.definitions[gvk]
	if def == nil || it.resource.GroupVersionKind != gvk {
		return def
	}
	changed, _ := p.schemaChanged.Get(gvk, func() (bool, error) {
		its := p.byID[def.Object.InNamespace("").ID()]
		if its == nil || its.Err != nil || its.Live == nil || its.After == its.Live {
			return false, nil
		}
		before, after := crd.Read(its.Live), crd.Read(its.After)
		return !reflect.DeepEqual(servedSchema(before, gvk.Version), servedSchema(after, gvk.Version)), nil
	})
	if !changed {
		return nil
	}
	return def
}
