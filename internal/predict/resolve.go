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
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// A definition is one version of a custom kind, as the input's CRD has it.
type definition struct {
	crd    *manifest.Object
	schema *apiextensionsv1.JSONSchemaProps
}

// resolve makes an item of each object, with the kind and namespace that it would be sent as.
func (p *predictor) resolve(ctx context.Context, desired []*manifest.Object) {
	p.definitions = map[schema.GroupVersionKind]*definition{}
	for _, o := range desired {
		if o.Is(kinds.CRD) {
			versions, _ := validate.CRDVersions(o) // a broken CRD gets its error when it is predicted
			for gvk, props := range versions {
				p.definitions[gvk] = &definition{crd: o, schema: props}
			}
		}
	}
	items := make([]*item, len(desired))
	for i, o := range desired {
		items[i] = &item{Outcome: Outcome{Desired: o}}
	}
	each(ctx, p, items, func(it *item) { it.Err = p.place(ctx, it) })
	repeats := map[*item][]*manifest.Object{}
	for _, it := range items {
		it.ID = it.Desired.ID()
		if first := p.byID[it.ID]; first != nil && it.Desired.GetName() != "" {
			repeats[first] = append(repeats[first], it.Desired)
			continue
		}
		p.byID[it.ID], it.place = it, len(p.items)
		p.items = append(p.items, it)
	}
	for first, others := range repeats {
		first.Err = errors.Join(first.Err, manifest.Duplicate(slices.Insert(others, 0, first.Desired)...))
	}
}

func (p *predictor) place(ctx context.Context, it *item) error {
	gvk := it.Desired.GroupVersionKind()
	var err error
	it.resource, err = p.client.Resource(ctx, gvk)
	namespaced := it.resource.Namespaced
	if errors.Is(err, cluster.ErrNotServed) {
		// The kind may be served in another version, in which the object may already exist.
		other, otherErr := p.client.AnyVersion(ctx, gvk.GroupKind())
		switch def := p.definitions[gvk]; {
		case def != nil && (otherErr == nil || errors.Is(otherErr, cluster.ErrNotServed)):
			it.resource, err = other, nil
			namespaced = manifest.Get[string](def.crd.Object, "spec", "scope") != string(apiextensionsv1.ClusterScoped)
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
		namespace = p.opts.Namespace
	case namespace != p.opts.Namespace && p.opts.OnlyNamespace:
		return fmt.Errorf("its namespace is %q, but --namespace is %q", namespace, p.opts.Namespace)
	}
	it.Desired = it.Desired.InNamespace(namespace)
	if it.Desired.GetName() == "" {
		return errors.New("apply cannot take an object with only a generateName; give it a name, or use kubectl create")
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

// newDefinition returns the item's definition if the input is about to change it,
// for then the server would judge the item by the wrong one.
func (p *predictor) newDefinition(it *item) *definition {
	gvk := it.Desired.GroupVersionKind()
	def := p.definitions[gvk]
	if def == nil || it.resource.GroupVersionKind != gvk {
		return def
	}
	changed, _ := p.schemaChanged.Get(gvk, func() (bool, error) {
		crd := p.byID[def.crd.InNamespace("").ID()]
		if crd == nil || crd.Err != nil || crd.Live == nil || crd.After == crd.Live {
			return false, nil
		}
		before, _ := validate.CRDVersions(crd.Live)
		after, _ := validate.CRDVersions(crd.After)
		return !reflect.DeepEqual(before[gvk], after[gvk]), nil
	})
	if !changed {
		return nil
	}
	return def
}
