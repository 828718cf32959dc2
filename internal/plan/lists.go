package plan

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// labelKeys are the fields by which people know an item of a list.
var labelKeys = []string{"name", "alert", "record", "mountPath", "host", "path", "key", "containerPort", "port", "type"}

func labelOf(item any) string {
	for _, key := range labelKeys {
		switch value := manifest.Get[any](item, key).(type) {
		case string, int64:
			return fmt.Sprint(value)
		}
	}
	return ""
}

// isItemised reports whether a list that only one side has is shown item by item.
func isItemised(lists ...[]any) bool {
	items := slices.Concat(lists...)
	lacksLabel := func(item any) bool { return labelOf(item) == "" }
	return len(items) == 1 || len(items) > 0 && !slices.ContainsFunc(items, lacksLabel)
}

// compareLists sets aside the items that stay as they are, and pairs the rest by label or else by place.
func compareLists(at manifest.Path, before, after []any) (deltas []delta) {
	step := func(index int, item any) manifest.Path {
		if _, isMapping := item.(manifest.Fields); !isMapping { // an argument's place differs from object to object
			return at
		}
		return append(slices.Clip(at), manifest.Step{InList: true, Index: index, Name: labelOf(item)})
	}
	gaps := diff.Gaps(encodeAll(before), encodeAll(after))
	partners := pairItems(gaps, before, after)
	isTaken, last := map[int]bool{}, -1
	for _, i := range partners {
		isTaken[i] = true
	}
	for _, gap := range gaps {
		for i := gap.OldStart; i < gap.OldEnd; i++ {
			if !isTaken[i] {
				deltas = append(deltas, delta{step(i, before[i]), side{before[i], true}, side{}})
			}
		}
		for j := gap.NewStart; j < gap.NewEnd; j++ {
			path, item := step(j, after[j]), side{after[j], true}
			i, isPaired := partners[j]
			if !isPaired {
				deltas = append(deltas, delta{path, side{}, item})
				continue
			}
			if i < gap.OldStart || i >= gap.OldEnd || i < last {
				moved := append(slices.Clip(at), manifest.Step{InList: true, Index: j, Name: identityOf(after[j])})
				deltas = append(deltas, delta{moved.Key("(position)"), side{int64(i), true}, side{int64(j), true}})
			}
			deltas, last = append(deltas, compare(path, side{before[i], true}, item)...), i
		}
	}
	return deltas
}

// isReordering reports whether a value is both removed and added, which reads better as two whole lists.
func isReordering(deltas []delta) bool {
	removed := map[string]bool{}
	for _, d := range deltas {
		removed[encode(d.old.value)] = removed[encode(d.old.value)] || !d.new.exists
	}
	return slices.ContainsFunc(deltas, func(d delta) bool { return !d.old.exists && removed[encode(d.new.value)] })
}

func encodeAll(items []any) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = encode(item)
	}
	return texts
}

// pairItems returns, for each new item in a gap that continues an old one, the place of that.
func pairItems(gaps []diff.Gap, before, after []any) map[int]int {
	partners, waiting, isTaken := map[int]int{}, map[string][]int{}, map[int]bool{}
	for _, gap := range gaps {
		for i := gap.OldStart; i < gap.OldEnd; i++ {
			if label := identityOf(before[i]); label != "" {
				waiting[label] = append(waiting[label], i)
			}
		}
	}
	for _, gap := range gaps {
		for j := gap.NewStart; j < gap.NewEnd; j++ {
			if label := identityOf(after[j]); len(waiting[label]) > 0 {
				partners[j], isTaken[waiting[label][0]], waiting[label] = waiting[label][0], true, waiting[label][1:]
			}
		}
	}
	for _, gap := range gaps {
		var olds, news []int
		for i := gap.OldStart; i < gap.OldEnd; i++ {
			if !isTaken[i] && manifest.Get[string](before[i], "name") == "" {
				olds = append(olds, i)
			}
		}
		for j := gap.NewStart; j < gap.NewEnd; j++ {
			if _, isPaired := partners[j]; !isPaired && manifest.Get[string](after[j], "name") == "" {
				news = append(news, j)
			}
		}
		for n := 0; len(olds) == len(news) && n < len(news); n++ {
			// Beside one that is paired already, two arguments in different places have nothing to do with each other.
			if _, isMapping := after[news[n]].(manifest.Fields); isMapping || olds[n]-gap.OldStart == news[n]-gap.NewStart {
				partners[news[n]] = olds[n]
			}
		}
	}
	return partners
}

// identityOf also knows an argument by its flag.
func identityOf(item any) string {
	if flag, _, hasValue := strings.Cut(manifest.Get[string](item), "="); hasValue {
		return flag + "="
	}
	return labelOf(item)
}
