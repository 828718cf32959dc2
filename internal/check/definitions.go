package check

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/crd"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/validate"
)

// A definition is a CRD, whose schemas are prepared when first needed.
type definition struct {
	*crd.Definition
	schemas memo.Map[string, *validate.Schema]
}

type definitions map[schema.GroupKind]*definition

func definitionsIn(objects []*manifest.Object) definitions {
	found := definitions{}
	for _, o := range objects {
		if o.GroupVersionKind() == kinds.CRD.WithVersion("v1") {
			if d := (&definition{Definition: crd.Read(o)}); d.servedVersions() != "" {
				found[d.Kind] = d
			}
		}
	}
	return found
}

// pooled returns the definitions of all sets, but for kinds on which the sets disagree.
func pooled(sets []definitions) definitions {
	pool := definitions{}
	for _, set := range sets {
		for kind, d := range set {
			if first, seen := pool[kind]; !seen {
				pool[kind] = d
			} else if first != nil && !reflect.DeepEqual(first.Versions, d.Versions) {
				pool[kind] = nil
			}
		}
	}
	return pool
}

func (d *definition) servedVersions() string {
	var names []string
	for _, version := range d.Versions {
		if version.Served {
			names = append(names, d.Kind.Group+"/"+version.Name)
		}
	}
	return strings.Join(names, " or ")
}

// schema takes a served version. It returns nil if its schema is absent or unusable.
func (d *definition) schema(version string) *validate.Schema {
	prepared, _ := d.schemas.Get(version, func() (*validate.Schema, error) {
		props, err := d.Served(version).Props()
		if err != nil {
			return nil, err
		}
		return validate.NewSchema(props)
	})
	return prepared
}
