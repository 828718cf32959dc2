package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// NotASchema returns the error for an input in which Add found nothing.
func NotASchema(name string) error {
	return diag.Position{File: name}.Errorf(
		"no schema here: expected a CRD, an OpenAPI document with %s, a transformer configuration or %s", gvkKey,
		kinds.RulesKind)
}

// Add reads a file of schemas in any mix, passing over other objects, and reports whether it held any.
// Where it defines a kind that s has, it wins.
func (s *Set) Add(file string, data []byte) (found bool, err error) {
	values, err := decode(file, data)
	if err != nil {
		return false, err
	}
	for _, value := range values {
		some, err := s.addValue(value)
		if err != nil {
			return false, err
		}
		found = found || some
	}
	return found, nil
}

func decode(file string, data []byte) ([]manifest.Value, error) {
	text, err := manifest.Text(file, data)
	if err != nil {
		return nil, err
	}
	chunks := manifest.Split(file, text)
	if err := manifest.CheckLimits(chunks...); err != nil {
		return nil, err
	}
	var all []manifest.Value
	for _, chunk := range chunks {
		values, err := chunk.Values()
		if err != nil {
			return nil, err
		}
		all = append(all, values...)
	}
	return slices.DeleteFunc(all, func(value manifest.Value) bool { return value.Data == nil }), nil
}

func (s *Set) addValue(value manifest.Value) (found bool, err error) {
	fields := manifest.Get[manifest.Fields](value.Data)
	switch apiVersion, kind := manifest.Get[string](fields, "apiVersion"), manifest.Get[string](fields, "kind"); {
	case isDocument(fields):
		found, err = s.addDocument(value.Pos.File, fields)
		return found, locate(value.Chunk, err)
	case isConfig(fields):
		config, err := parseConfig([]byte(value.Text))
		if err != nil {
			return false, locate(value.Chunk, fmt.Errorf("not a valid transformer configuration: %w", err))
		}
		s.config = s.config.then(config)
		return true, nil
	case kind == kinds.CRD.Kind || kind == kinds.RulesKind || strings.HasSuffix(kind, "List"):
		docs, err := value.Documents()
		if err != nil {
			return false, err
		}
		for _, doc := range docs {
			some, err := s.AddObjects(manifest.Objects([]manifest.Document{doc}))
			if err != nil {
				return false, locate(doc.Chunk, err)
			}
			found = found || some
		}
	// These two groups have one kind each, so any other is a slip, and not an object to pass over.
	case apiVersion == kinds.RulesVersion:
		return false, locate(value.Chunk, faultAt(manifest.Keys("kind"), "expected %s", kinds.RulesKind))
	case strings.HasPrefix(apiVersion, kinds.CRD.Group+"/") && fields["spec"] != nil:
		return false, locate(value.Chunk, faultAt(manifest.Keys("kind"), "expected %s", kinds.CRD.Kind))
	}
	return found, nil
}

// AddObjects adds the CRDs and KindRules among objects, and reports whether there were any.
func (s *Set) AddObjects(objects []*manifest.Object) (found bool, err error) {
	for _, o := range objects {
		switch {
		case o.Is(kinds.CRD):
			err = s.addCRD(o)
		case o.GetKind() == kinds.RulesKind:
			err = s.addRules(o)
		default:
			continue
		}
		found = true
		if err != nil {
			return false, err
		}
	}
	return found, nil
}

func (s *Set) addRules(o *manifest.Object) error {
	rules, err := kinds.ParseRules(o)
	if err != nil {
		return err
	}
	kind := k8s.ParseGroupKind(o.GetName())
	if known, _ := kinds.Lookup(kind); rules.Versions == nil && !s.hasShape(kind) {
		if known.Versions == nil {
			return o.Pos.Errorf("%s: list its versions, or give its CRD first", o.ID())
		}
		s.known[kind] = true
	}
	k := Kind{GVK: kind.WithVersion(""), Kind: rules, source: o.Pos}
	if earlier, taken := s.rules[kind]; taken {
		s.overrides(k, earlier)
	}
	s.rules[kind] = k
	return nil
}

func (s *Set) hasShape(kind k8s.GroupKind) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.shapes)), func(gvk GVK) bool { return gvk.GroupKind() == kind })
}

func (s *Set) addDocument(file string, fields manifest.Fields) (found bool, err error) {
	d, err := parseDocument(fields, s.base.definitions)
	if err != nil {
		return false, err
	}
	defined := map[GVK]bool{}
	for _, name := range slices.Sorted(maps.Keys(d.definitions)) {
		definition := d.definitions[name]
		for _, stated := range definition.Kinds {
			k := Kind{GVK: GVK(stated), source: diag.Position{File: file}, definition: name}
			defined[k.GVK] = true
			switch {
			case strings.HasPrefix(name, "io.k8s.apimachinery."), strings.HasSuffix(k.GVK.Kind, "List") &&
				definition.has("items"):
				continue // these are never in a build
			case definition.Rules != nil:
				k.Kind, k.generated = *definition.Rules, true
			case isBuiltin(k.GVK.Group):
				k.Lists, err = d.statedLists(definition)
			default:
				err = s.base.learn(&k, d, definition)
			}
			if err != nil {
				return false, faultAt(manifest.Keys("definitions", name), "%w", err)
			}
			k.ClusterScoped = k.ClusterScoped || d.clusterScoped[k.GVK]
			s.addShape(k)
		}
	}
	for gvk, clusterScoped := range d.clusterScoped {
		if k := s.shapes[gvk]; clusterScoped && !defined[gvk] {
			k.GVK, k.ClusterScoped, k.source = gvk, true, cmp.Or(k.source, diag.Position{File: file})
			s.shapes[gvk] = k
		}
	}
	return len(defined)+len(d.clusterScoped) > 0, nil
}
