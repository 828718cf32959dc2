package listmerge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A comparison gathers what one version of a list has and a later one lacks.
type comparison struct {
	lost []missing
	// keys are those of the lists that a merge could reach.
	keys map[string]string
	// isMistake says that the later version reads as an edit, whose author expects the rest to stay.
	isMistake bool
}

// A missing is an item or a field. keyless is the outermost list around it that cannot be merged, if there is one.
type missing struct{ name, keyless string }

func (p patched) compare(key string, now *yaml.Node) *comparison {
	c := &comparison{keys: map[string]string{}}
	c.items("", p.inPatch.Keys(), key, p.before, now)
	return c
}

// items compares a list that is called name, "" for the outermost, and that fields lead to.
func (c *comparison) items(name string, fields []string, key string, before []*yaml.Node, now *yaml.Node) {
	field, after := fields[len(fields)-1], mappings(now)
	ofReferences := HoldsReferences(field, func(key string) bool { return valueOf(before[0], key) != nil })
	// To name another Gateway or Secret is to edit the item. A list of sources is there to add up.
	pairs := pair(key, before, after, ofReferences && !kinds.EndsInWord(field, "from") && len(before) == len(after))
	inner, hasEdit := &comparison{keys: map[string]string{}}, false
	for i, item := range before {
		label := fmt.Sprintf("%s[%d]", name, i)
		if key != "" {
			label = strings.TrimPrefix(name+"."+manifest.Scalar(item, key), ".")
		}
		j, isKept := pairs[i]
		if !isKept {
			inner.lost = append(inner.lost, missing{name: label})
		} else if directive(after[j]) != "delete" {
			inner.fields(label, fields, item, after[j])
		}
		hasEdit = hasEdit || isKept && !equal(item, after[j])
	}
	// A list that only repeats what it keeps is there to remove the rest, and one that keeps nothing may be a swap.
	_, _, namesOthers := kinds.ByShape(fields) // as imagePullSecrets does
	isEdit := hasEdit || len(pairs) == 0 && (len(after) < len(before) || key == CoreKey(field) && !namesOthers)
	if key != "" && !ofReferences && canMerge(now) {
		c.keys[manifest.Pattern(fields...)] = key
		maps.Copy(c.keys, inner.keys)
		c.isMistake = c.isMistake || inner.isMistake || len(pairs) < len(before) && isEdit
	} else {
		for i := range inner.lost {
			inner.lost[i].keyless = cmp.Or(name, field)
		}
	}
	c.lost = append(c.lost, inner.lost...)
}

// fields compares two mappings.
func (c *comparison) fields(name string, fields []string, before, after *yaml.Node) {
	for _, key := range keysOf(before) {
		old, now, below := valueOf(before, key), valueOf(after, key), append(slices.Clip(fields), key)
		switch {
		case now == nil && old.Tag != "!!null" && !hasAlternative(fields[len(fields)-1], key, before, after):
			c.lost, c.isMistake = append(c.lost, missing{name: name + "." + key}), true
		case isMapping(old) && isMapping(now):
			c.fields(name+"."+key, below, old, now)
		case mappings(old) != nil && mappings(now) != nil:
			c.items(name+"."+key, below, Key(key, mappings(old), mappings(now)), mappings(old), now)
		}
	}
}

// hasAlternative reports whether a field has given way to one that cannot stand beside it: value to valueFrom, or one
// source of a volume to another.
func hasAlternative(holder, field string, before, after *yaml.Node) bool {
	return slices.ContainsFunc(keysOf(after), func(other string) bool {
		return valueOf(before, other) == nil &&
			(holder == "volumes" || holder == "valueFrom" || other == field+"From" || field == other+"From")
	})
}
