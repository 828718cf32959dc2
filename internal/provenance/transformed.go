package provenance

import (
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// transformed looks for the field of a kustomization that gave the object this value.
func (o *Object) transformed(path manifest.Path, value any) (diag.Position, bool) {
	origin := o.Origin()
	for _, k := range o.Kustomizations {
		if len(path) < 2 || origin != nil && !k.Reaches(origin.In) {
			continue
		}
		if field := setter(k, path, value); field != nil {
			return k.Pos(field), true
		}
	}
	return diag.Position{}, false
}

func setter(k *Kustomization, path manifest.Path, value any) manifest.Path {
	parent, key := path[len(path)-2].Key, path[len(path)-1].Key
	item := func(list string, i int) manifest.Path { return manifest.Keys(list).Item(i, nil) }
	holds := func(pairs map[string]string) bool {
		text, ok := pairs[key]
		return ok && text == value
	}
	switch {
	case slices.Contains([]string{"labels", "matchLabels", "selector"}, parent):
		for i, labels := range k.Labels {
			if holds(labels.Pairs) {
				return item("labels", i).Key("pairs", key)
			}
		}
		if holds(k.CommonLabels) { //nolint:staticcheck // kustomize still reads it
			return manifest.Keys("commonLabels", key)
		}
	case parent == "annotations" && holds(k.CommonAnnotations):
		return manifest.Keys("commonAnnotations", key)
	case key == "namespace" && value == k.Namespace:
		return manifest.Keys("namespace")
	case key == "replicas":
		for i, replicas := range k.Replicas {
			if value == replicas.Count {
				return item("replicas", i).Key("count")
			}
		}
	case parent == "metadata" && key == "name":
		// Only where the affix is itself at fault: otherwise the name's own line says more.
		isBad := func(affix string) bool { return strings.Trim(affix, "abcdefghijklmnopqrstuvwxyz0123456789-.") != "" }
		if isBad(k.NamePrefix) {
			return manifest.Keys("namePrefix")
		}
		if isBad(k.NameSuffix) {
			return manifest.Keys("nameSuffix")
		}
	}
	return nil
}
