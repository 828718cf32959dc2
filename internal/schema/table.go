package schema

import "kmt/internal/kinds"

// Table returns what s knows of each custom kind, in any of its versions. A nil Set adds nothing to kmt's own table.
func (s *Set) Table() kinds.Table {
	if s == nil {
		return nil
	}
	table := kinds.Table{}
	for _, k := range s.kinds() {
		name := k.GVK.GroupKind()
		if isBuiltin(name.Group) {
			continue
		}
		// A build has no use for the rules on updates, so refine leaves them out.
		all, given := refine(table[name], k.Kind), s.rules[name]
		own, _ := kinds.Lookup(name)
		all.Restarts = own.Restarts || given.Restarts
		all.RestartsOn, all.Immutable = union(own.RestartsOn, given.RestartsOn), union(own.Immutable, given.Immutable)
		table[name] = all
	}
	return table
}
