package predict

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// An apply can fail to do what a manifest says in two ways. The result lacks something that the manifest has, or it
// keeps something that the manifest no longer has. Both are found by comparison, whatever the cause.

const sharedKeyAdvice = "; a client-side apply takes items that share a key for one, so apply with --server-side"

// noteUnmet warns of the first way.
func (p *predictor) noteUnmet(it *item) {
	var lost, altered []manifest.Path
	for _, at := range it.unmetIn(it.After) {
		switch {
		case p.opts.Hides(it.ID, at) || it.ignores(at):
		case at.Counterpart(it.After.Object) == nil || at[len(at)-1].InList:
			lost = append(lost, at)
		default:
			altered = append(altered, at)
		}
	}
	advice := ""
	if !it.Method.ServerSide && !it.Method.Replace && it.Live != nil && len(lost) > 0 &&
		isListOrItem(lost[0], it.written) {
		advice = sharedKeyAdvice
	}
	if lost != nil {
		it.Note(diff.Warning, lost[0], "the apply drops %s, which the manifest has%s", p.fieldNames(it, lost), advice)
	}
	if altered != nil {
		it.Note(diff.Warning, altered[0], "the apply does not set %s as the manifest says", p.fieldNames(it, altered))
	}
}

func isListOrItem(at manifest.Path, o *manifest.Object) bool {
	return at[len(at)-1].InList || manifest.Get[[]any](at.Counterpart(o.Object)) != nil
}

// unmetIn returns the fields of the manifest that a result lacks, or has otherwise.
func (it *item) unmetIn(result *manifest.Object) []manifest.Path {
	return slices.DeleteFunc(unmet(nil, mask.MergeStringData(it.written).Object, result.Object), isTheServers)
}

// isTheServers reports whether a field is not a manifest's to set.
func isTheServers(at manifest.Path) bool {
	return len(at) == 0 || isBookkeeping(at) || at[0].Key == "apiVersion" || at[0].Key == "metadata" && len(at) > 1 &&
		!slices.Contains([]string{"labels", "annotations", "finalizers", "ownerReferences"}, at[1].Key)
}

func unmet(at manifest.Path, want, have any) (paths []manifest.Path) {
	switch want := want.(type) {
	case manifest.Fields:
		if have == nil && !isEmpty(want) && len(at) > 0 {
			return []manifest.Path{at}
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			paths = append(paths, unmet(at.Key(key), want[key], manifest.Get[any](have, key))...)
		}
	case []any:
		// The result may have more items, and in another order.
		free := slices.Clone(manifest.Get[[]any](have))
		var left []int
		for i, item := range want {
			if j := slices.IndexFunc(free, func(other any) bool { return unmet(at, item, other) == nil }); j >= 0 {
				free = slices.Delete(free, j, j+1)
			} else if item != nil {
				left = append(left, i)
			}
		}
		for _, i := range left {
			path := at.Item(i, want[i])
			if other := path[len(at)].Counterpart(free); other != nil && path[len(at)].Name != "" {
				paths = append(paths, unmet(path, want[i], other)...)
			} else {
				paths = append(paths, path)
			}
		}
	default:
		// Storage does not tell a zero from none, and puts a default in its place.
		if !isSameValue(want, have) && !isEmpty(want) {
			return []manifest.Path{at}
		}
	}
	return paths
}

// isEmpty reports whether a value holds nothing but zeros.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case manifest.Fields:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(child any) bool { return !isEmpty(child) })
	case []any:
		return len(value) == 0
	}
	return value == nil || reflect.ValueOf(value).IsZero()
}

// isSameValue allows for the spellings that the server changes: those of a quantity, and lines in base64.
func isSameValue(a, b any) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	spell := func(value any) string {
		if number, is := value.(float64); is {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
		return strings.Join(strings.Fields(fmt.Sprint(value)), "")
	}
	x, y := spell(a), spell(b)
	const longest = 24 // a huge exponent is slow to compare
	if x == y || max(len(x), len(y)) > longest || strings.ContainsAny(x+y, "eE") && max(len(x), len(y)) > longest/3 {
		return x == y
	}
	p, err1 := resource.ParseQuantity(x)
	q, err2 := resource.ParseQuantity(y)
	return err1 == nil && err2 == nil && p.MilliValue() == q.MilliValue() // a request is rounded up to that
}

// withBothForms returns an object's fields. A Secret has all its keys under both data and stringData.
func withBothForms(o *manifest.Object) manifest.Fields {
	if !o.Is(kinds.Secret) {
		return o.Object
	}
	fields := mask.MergeStringData(o).Object
	fields["stringData"] = fields["data"]
	return fields
}

// noteLingering warns of the second way.
func (p *predictor) noteLingering(ctx context.Context, it *item) {
	stays := slices.DeleteFunc(it.lingering(), func(at manifest.Path) bool {
		return isTheServers(at) || p.opts.Hides(it.ID, at) || it.ignores(at)
	})
	if len(stays) == 0 {
		return
	}
	// What a new object would have too is a default.
	if fresh, _, err := p.asNew(ctx, it); err == nil {
		stays = slices.DeleteFunc(stays, func(at manifest.Path) bool {
			return reflect.DeepEqual(at.Counterpart(fresh.Object), at.Counterpart(it.After.Object))
		})
	}
	if len(stays) > 0 {
		it.Note(diff.Warning, stays[0], "the manifest no longer has %s, but the apply leaves that; remove it with "+
			"kubectl patch", p.fieldNames(it, stays))
	}
}

// lingering returns the fields that the last apply had and this one lacks, and that stay as they are.
func (it *item) lingering() (paths []manifest.Path) {
	wanted, live, after := withBothForms(it.Desired), withBothForms(it.Live), withBothForms(it.After)
	add := func(at manifest.Path) {
		if it.Desired.Is(kinds.Secret) && at[0].Key == "stringData" {
			at = slices.Concat(manifest.Keys("data"), at[1:])
		}
		paths = append(paths, at)
	}
	for _, entry := range ownerEntries(it.Live) {
		if entry.isApply() && it.Method.ServerSide && it.isOurs(entry) {
			entry.walk(func(f ownedField) bool {
				isDropped := (f.isLeaf || f.isItem) && f.in[1] == nil
				if isDropped && !isEmpty(f.in[0]) && reflect.DeepEqual(f.in[0], f.in[2]) {
					add(f.at)
				}
				return !isDropped
			}, live, wanted, after)
			return paths
		}
	}
	previous := it.previous()
	if previous == nil {
		return nil
	}
	manifest.Walk(mask.MergeStringData(previous).Object, nil, func(at manifest.Path, value any) bool {
		_, isMapping := value.(manifest.Fields)
		_, isList := value.([]any)
		// An item with no name cannot be followed from one version to the next.
		if len(at) > 0 && at[len(at)-1].InList && at[len(at)-1].Name == "" {
			return false
		}
		isItem := len(at) > 0 && at[len(at)-1].InList
		isDropped := (isItem || !isMapping) && at.Counterpart(wanted) == nil
		if isDropped && !isEmpty(value) && unmet(at, value, at.Counterpart(after)) == nil {
			add(at)
		}
		return !isDropped && (isMapping || isList)
	})
	return paths
}
