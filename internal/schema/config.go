package schema

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// The sections of a transformer configuration that kmt generates.
const (
	commonLabels      = "commonLabels"
	templateLabels    = "templateLabels"
	commonAnnotations = "commonAnnotations"
	nameReference     = "nameReference"
	varReference      = "varReference"
	images            = "images"
	replicas          = "replicas"
)

// sectionNamed returns a section's usual spelling, or "". kustomize matches keys without regard to case.
func sectionNamed(key string) string {
	for _, section := range []string{
		commonLabels, templateLabels, commonAnnotations, nameReference, varReference, images, replicas,
		"namePrefix", "nameSuffix", "namespace", "labels", "volumeClaimTemplateLabels",
	} {
		if strings.EqualFold(key, section) {
			return section
		}
	}
	return ""
}

// A Config is a transformer configuration: what a kustomization's configurations field names.
type Config []rule

type rule struct {
	section string
	target  resid.Gvk // of a name reference
	types.FieldSpec
}

// An entry is an item of a section: a field spec or, under nameReference, a target with its field specs.
type entry struct {
	types.FieldSpec
	FieldSpecs []types.FieldSpec `json:"fieldSpecs,omitempty"`
}

// isConfig tells a configuration from other files that have its keys, such as a chart's values.
func isConfig(fields manifest.Fields) bool {
	for key, section := range fields {
		entries, _ := section.([]any)
		if sectionNamed(key) != "" && slices.ContainsFunc(entries, func(entry any) bool {
			return manifest.Get[any](entry, "path") != nil || manifest.Get[any](entry, "fieldSpecs") != nil
		}) {
			return fields["kind"] == nil
		}
	}
	return false
}

// IsEmptyConfig reports whether data is a transformer configuration with no rules.
func IsEmptyConfig(data []byte) bool {
	config, err := parseConfig(data)
	return err == nil && len(config) == 0
}

func parseConfig(data []byte) (Config, error) {
	var sections map[string][]entry
	if err := yaml.UnmarshalStrict(data, &sections); err != nil {
		return nil, err
	}
	var config Config
	for _, key := range slices.Sorted(maps.Keys(sections)) {
		section := sectionNamed(key)
		if section == "" {
			return nil, faultAt(manifest.Keys(key), "no such section")
		}
		for i, e := range sections[key] {
			if section != nameReference && e.Path == "" || slices.ContainsFunc(e.FieldSpecs, func(spec types.FieldSpec) bool {
				return spec.Path == ""
			}) {
				return nil, faultAt(manifest.Keys(key).Item(i, nil), "a field spec needs a path")
			}
			if section != nameReference {
				config = append(config, rule{section: section, FieldSpec: e.FieldSpec})
			}
			if section != nameReference && e.FieldSpecs != nil {
				return nil, faultAt(manifest.Keys(key).Item(i, nil), "only %s takes fieldSpecs", nameReference)
			}
			for _, spec := range e.FieldSpecs {
				config = append(config, rule{section: section, target: e.Gvk, FieldSpec: spec})
			}
		}
	}
	return config, nil
}

// YAML returns c as kustomize reads it.
func (c Config) YAML() ([]byte, error) {
	sections := map[string][]entry{}
	for _, r := range c {
		entries := sections[r.section]
		if r.section != nameReference {
			sections[r.section] = append(entries, entry{FieldSpec: r.FieldSpec})
			continue
		}
		i := slices.IndexFunc(entries, func(e entry) bool { return e.Gvk == r.target })
		if i < 0 {
			i, entries = len(entries), append(entries, entry{FieldSpec: types.FieldSpec{Gvk: r.target}})
		}
		entries[i].FieldSpecs = append(entries[i].FieldSpecs, r.FieldSpec)
		sections[r.section] = entries
	}
	return yaml.Marshal(sections)
}

// then returns c followed by later, which wins where kustomize would call two rules a conflict.
func (c Config) then(later Config) Config {
	both := slices.Clone(c)
	for _, r := range later {
		both = append(slices.DeleteFunc(both, func(earlier rule) bool {
			earlier.CreateIfNotPresent = r.CreateIfNotPresent
			return earlier == r
		}), r)
	}
	return both
}

// A claim is a field of one kind that kmt's rules see to.
type claim struct {
	section, target, path string
	gvk                   GVK
}

func (r rule) claim(gvk GVK) claim {
	return claim{r.section, r.target.Kind, strings.ReplaceAll(strings.TrimPrefix(r.Path, "/"), "[]", ""), gvk}
}

// withoutOverridden drops the rules of c that would act only on fields that kmt's rules for all see to.
// Left in, they would rename a reference twice, or create what kmt takes care not to.
// others are kinds that c may also be meant for.
func (c Config) withoutOverridden(all []Kind, others []GVK) Config {
	if len(c) == 0 {
		return nil
	}
	claims, byName := map[claim]bool{}, map[string][]GVK{}
	for _, k := range all {
		k.NoSelectors = false
		for _, r := range k.config(func(bool) bool { return true }) {
			claims[r.claim(k.GVK)] = true
		}
		others = append(slices.Clip(others), k.GVK)
	}
	for _, gvk := range slices.AppendSeq(slices.Clip(others), maps.Keys(kinds.Types().AllKnownTypes())) {
		byName[gvk.Kind] = append(byName[gvk.Kind], gvk)
	}
	return slices.DeleteFunc(slices.Clone(c), func(r rule) (claimed bool) {
		for _, gvk := range byName[r.Kind] {
			if resourceID(gvk).IsSelected(&r.Gvk) {
				claimed = claims[r.claim(gvk)]
				if !claimed {
					break
				}
			}
		}
		return claimed
	})
}

func resourceID(gvk GVK) resid.Gvk {
	return resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}
}
