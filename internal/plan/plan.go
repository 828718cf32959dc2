// Package plan turns a diff into what a person reads first: a row for each distinct edit, with its values, wherever it
// is made. It works on masked changes, and escapes nothing.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// A Row is some edits, and the objects that all get them.
type Row struct {
	Action  diff.Action
	Level   Level
	Objects []Object
	Remarks []Remark
	Edits   []Edit
	// Omitted counts the edits that there was no room for.
	Omitted int
	// Replaced says that the controller deletes the objects, and creates them again.
	Replaced bool
	// Problem is why the apply fails.
	Problem string
}

// An Object is one name, and the labels of the targets in which it gets a row's edits.
type Object struct {
	Kind, Name string
	Targets    []string
}

// A Remark is something that follows from a row's edits.
type Remark struct {
	Text  string
	Level Level
	// fields are those that cause it. It has none if the change as a whole does.
	fields []manifest.Path
}

// A Level says how much attention something needs.
type Level int

// The levels. Those from Risky up are dangerous.
const (
	Routine Level = iota
	Restarts
	Risky
	Deletes
	LosesData
	Fails
)

// Of returns the rows of a diff: the ordinary ones by their targets, and the dangerous ones with the worst first.
func Of(d *diff.Result) (ordinary, dangerous []Row) {
	rows := group(entriesOf(d))
	fit(rows)
	for _, row := range rows {
		if row.Level >= Risky {
			dangerous = append(dangerous, row)
		} else {
			ordinary = append(ordinary, row)
		}
	}
	sortRows(ordinary, func(*Row) int { return 0 })
	sortRows(dangerous, func(r *Row) int { return -int(r.Level) })
	return ordinary, dangerous
}

// sortRows keeps together the rows that have the same targets, with those in the most targets first.
func sortRows(rows []Row, rank func(*Row) int) {
	type keyed struct {
		Row
		targets []string
	}
	all := make([]keyed, len(rows))
	for i, row := range rows {
		all[i] = keyed{row, row.Targets()}
	}
	order := []diff.Action{diff.NewGeneration, diff.Changed, diff.Created, diff.Moved, diff.LeftBehind}
	slices.SortStableFunc(all, func(a, b keyed) int {
		return cmp.Or(rank(&a.Row)-rank(&b.Row), len(b.targets)-len(a.targets), slices.Compare(a.targets, b.targets),
			int(b.Level-a.Level), slices.Index(order, a.Action)-slices.Index(order, b.Action))
	})
	for i := range all {
		rows[i] = all[i].Row
	}
}

// Targets returns the labels of all in which the row happens.
func (r *Row) Targets() (targets []string) {
	for _, o := range r.Objects {
		targets = append(targets, o.Targets...)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// Title names the row's one object, or counts its many.
func (r *Row) Title() string {
	if len(r.Objects) == 1 {
		return r.Objects[0].Name
	}
	if slices.ContainsFunc(r.Objects, func(o Object) bool { return o.Kind != r.Objects[0].Kind }) {
		return fmt.Sprintf("%d objects", len(r.Objects))
	}
	return fmt.Sprintf("%d %s objects", len(r.Objects), r.Objects[0].Kind)
}

// An entry is a change that is not Unchanged.
type entry struct {
	*diff.Change
	object  Object
	remarks []Remark
	edits   []Edit
}

func entriesOf(d *diff.Result) (entries []entry) {
	for _, section := range d.Sections {
		name := section.Namer()
		for i := range section.Changes {
			c := &section.Changes[i]
			if c.Action == diff.Unchanged {
				continue
			}
			remarks, edits := remarksOn(c), editsOf(c)
			for _, object := range objectsOf(c, section.Overlays, name) {
				entries = append(entries, entry{c, object, remarks, edits})
			}
		}
	}
	return entries
}

// objectsOf has one for each name that the targets give the object of a change.
func objectsOf(c *diff.Change, targets []string, name func(manifest.ID) string) (objects []Object) {
	if c.HasNamesake {
		name = manifest.ID.Qualified
	}
	nameOf := func(id manifest.ID) string {
		if kind := id.GroupKind(); c.Old != nil && c.New != nil && (kind == kinds.ConfigMap || kind == kinds.Secret) {
			id.Name, _ = realname.Stem(id.Name)
		}
		return name(id)
	}
	if c.IDs == nil {
		return []Object{{c.ID.Kind, nameOf(c.ID), targets}}
	}
	places := map[string]int{}
	for _, target := range targets {
		own := nameOf(c.IDs[target])
		if _, exists := places[own]; !exists {
			places[own], objects = len(objects), append(objects, Object{Kind: c.ID.Kind, Name: own})
		}
		objects[places[own]].Targets = append(objects[places[own]].Targets, target)
	}
	return objects
}

func remarksOn(c *diff.Change) (remarks []Remark) {
	say := func(level Level, text string, fields ...manifest.Path) {
		remarks = append(remarks, Remark{text, level, fields})
	}
	losesData := slices.ContainsFunc(c.Consequences, func(one diff.Consequence) bool {
		return one.Kind == diff.DataLoss && one.Overlays == nil
	})
	isDeleted := (c.Action == diff.Removed || c.Action == diff.Pruned) && !losesData // which says so itself
	switch {
	case c.Action == diff.Failed:
		say(Fails, "fails")
	case c.Action == diff.NeedsReplace:
		say(Fails, "fails: needs a replace")
	case isDeleted && c.Waiting != "":
		say(Deletes, "to be deleted")
	case isDeleted:
		say(Deletes, "deleted")
	case c.Action == diff.NewGeneration && c.Guess:
		say(Routine, "new generation, compared with "+c.OldID.Name+", which is a guess")
	case c.Action == diff.NewGeneration:
		say(Routine, "new generation", manifest.Keys("data"), manifest.Keys("binaryData"))
	}
	if c.Restart != nil {
		say(Restarts, "restarts", c.RestartFields...)
	}
	levels := map[diff.ConsequenceKind]Level{diff.DataLoss: LosesData, diff.Reloaded: Restarts}
	for _, consequence := range c.Consequences {
		say(cmp.Or(levels[consequence.Kind], Risky), consequence.Phrase(), consequence.Fields...)
	}
	for _, phrase := range c.Circumstances() {
		switch {
		case phrase == c.Risk:
			say(Risky, phrase)
		case c.Recreated != "" && c.Hook == "" && strings.HasSuffix(phrase, c.Recreated):
			say(Deletes, phrase)
		default:
			say(Routine, phrase)
		}
	}
	return remarks
}
