package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/mask"
	"kmt/internal/realname"
)

// A nameNormalizer takes out of names what is particular to one overlay: its namespaces, prefixes, suffixes and hashes.
// It holds only what both sides agree on, so that a change to one of these still shows.
type nameNormalizer struct {
	namespaces, prefixes, suffixes []string
	names                          map[string]string // an object's name to its name in the base
	generated                      map[string]bool
}

func newNameNormalizer(before, after rendered) nameNormalizer {
	d := nameNormalizer{
		namespaces: common(before.Namespaces, after.Namespaces),
		prefixes:   common(before.Prefixes, after.Prefixes),
		suffixes:   common(before.Suffixes, after.Suffixes),
		names:      map[string]string{}, generated: map[string]bool{},
	}
	for _, o := range slices.Concat(before.objects, after.objects) {
		id, _ := mask.Identity(o)
		name, hash := id.Name, ""
		if stem, generated := realname.Generated(o); generated {
			d.generated[name], name, hash = true, mask.Tokens(stem), "-\x00"
		}
		d.names[id.Name] = strip(strip(name, d.prefixes, strings.CutPrefix), d.suffixes, strings.CutSuffix) + hash
	}
	return d
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return s == "" || !slices.Contains(b, s) })
}

// strip takes each affix off once. They come outermost first, as the engine reads them.
func strip(name string, affixes []string, cut func(name, affix string) (string, bool)) string {
	for _, affix := range affixes {
		if rest, _ := cut(name, affix); rest != "" {
			name = rest
		}
	}
	return name
}

// An edit is a change, and a key that it shares with the same change in other overlays.
type edit struct {
	key    [sha256.Size]byte
	change diff.Change
	// consequences has such a key for each of the change's own.
	consequences []string
}

func (d nameNormalizer) edits(changes []diff.Change) []edit {
	edits, seen := make([]edit, len(changes)), map[[sha256.Size]byte]int{}
	for i, change := range changes {
		key := d.key(&change)
		seen[key]++ // the same edit can be made to namesakes in two namespaces of one overlay
		edits[i] = edit{key: sha256.Sum256(fmt.Append(key[:], seen[key])), change: change}
		for _, c := range change.Consequences {
			edits[i].consequences = append(edits[i].consequences, string(c.Kind)+" "+d.sentence(c.Text))
		}
	}
	return edits
}

var nameInSentence = regexp.MustCompile(`[\w.-]+`)

func (d nameNormalizer) sentence(text string) string {
	return nameInSentence.ReplaceAllStringFunc(text, func(word string) string {
		if slices.Contains(d.namespaces, word) {
			return "\x00"
		}
		return cmp.Or(d.names[word], word)
	})
}

// key covers what changes and where, but not the unchanged lines around it.
func (d nameNormalizer) key(c *diff.Change) (key [sha256.Size]byte) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q\n", []string{
		string(c.Action), c.APIVersion(), c.ID.Kind, d.names[c.ID.Name], d.names[c.OldID.Name], c.Error,
	})
	fmt.Fprintln(hash, c.Restart != nil, c.Guess, c.Circumstances())
	for _, field := range c.Fields {
		fmt.Fprintf(hash, "%q\n", field.String())
	}
	for _, hunk := range c.Hunks {
		for _, line := range hunk.Lines {
			if line.Op != ' ' {
				fmt.Fprintf(hash, "%c%q\n", line.Op, d.line(line.Text))
			}
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

var plainField = regexp.MustCompile(`^[ -]*(\w+): (\S+)$`)

// line handles only the fields that the engine itself rewrites.
// A setting that happens to equal the namespace is content.
func (d nameNormalizer) line(text string) string {
	m := plainField.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	key, value := m[1], m[2]
	head := strings.TrimSuffix(text, value)
	switch {
	case key == "namespace" && slices.Contains(d.namespaces, value):
		return head + "\x00"
	case d.generated[value], d.names[value] != "" && (key == "name" || strings.HasSuffix(key, "Name")):
		return head + d.names[value]
	}
	return text
}
