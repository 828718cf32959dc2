package manifest

import "slices"

// Remove takes out of an object all that p selects, and the mappings and lists that this leaves empty.
func (p Path) Remove(root Fields) { without(root, p) }

// without removes what path selects, and reports whether that left nothing of value.
// A mapping that held only the ignored field would otherwise differ from none.
func without(value any, path Path) (rest any, gone bool) {
	if len(path) == 0 {
		return nil, true
	}
	switch value := value.(type) {
	case Fields:
		key := path[0].Key
		if child, ok := value[key]; ok && !path[0].InList {
			value[key], gone = without(child, path[1:])
			if gone {
				delete(value, key)
			}
			return value, len(value) == 0
		}
	case []any:
		kept := []any{}
		for index, item := range value {
			gone = false
			if path[0].Selects(Path(nil).Item(index, item)[0]) {
				item, gone = without(item, path[1:])
			}
			if !gone {
				kept = append(kept, item)
			}
		}
		return kept, len(kept) == 0 && len(value) > 0
	}
	return value, false
}

// Counterpart returns the item of another version of a list that stands for the one at a step: the one of its name or,
// if it has none, the one in its place. It returns nil if there is none.
func (s Step) Counterpart(list any) any {
	items := Get[[]any](list)
	isIt := func(item any) bool { return Get[string](item, "name") == s.Name }
	if s.Index >= 0 && s.Index < len(items) && isIt(items[s.Index]) {
		return items[s.Index]
	}
	if i := slices.IndexFunc(items, isIt); i >= 0 && s.Name != "" {
		return items[i]
	}
	return nil
}

// Counterpart returns what another version of an object has at p, or nil.
func (p Path) Counterpart(value any) any {
	for _, step := range p {
		if step.InList {
			value = step.Counterpart(value)
		} else {
			value = Get[any](value, step.Key)
		}
	}
	return value
}

// MapTexts returns a copy of a value with each string replaced. Keys stay.
func MapTexts(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = MapTexts(item, replace)
		}
		return items
	case Fields:
		fields := make(Fields, len(value))
		for key, child := range value {
			fields[key] = MapTexts(child, replace)
		}
		return fields
	}
	return value
}
