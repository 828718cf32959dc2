package pipeline

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
)

// A pool is the objects among which prefixes and suffixes decide what a reference means. It is large where one base
// is used under many of them.
type pool struct {
	objects            []*object
	prefixes, suffixes *affixes
}

// narrowFor returns the objects whose affixes may agree with the referrer's, and two more. An object that is alone
// wins whatever its affixes are, so the filter has to see that there are others.
func (p *pool) narrowFor(referrer *object) []*object {
	const others = 2
	if len(p.objects) <= others {
		return p.objects
	}
	if p.prefixes == nil {
		p.prefixes = newAffixes(p.objects, (*resource.Resource).GetNamePrefixes)
		p.suffixes = newAffixes(p.objects, (*resource.Resource).GetNameSuffixes)
	}
	best := finding{[][]*object{p.objects}, len(p.objects)}
	for _, found := range []finding{
		p.prefixes.agreeing(referrer.GetNamePrefixes()), p.suffixes.agreeing(referrer.GetNameSuffixes()),
	} {
		if found.size < best.size {
			best = found
		}
	}
	return append(best.objects(), p.objects[:others]...)
}

// affixes indexes objects by their list of prefixes, or of suffixes. Two lists agree if one is the end of the other.
type affixes struct{ whole, ending map[string][]*object }

func newAffixes(objects []*object, of func(*resource.Resource) []string) *affixes {
	a := &affixes{map[string][]*object{}, map[string][]*object{}}
	for _, o := range objects {
		ends := endsOf(of(o.Resource))
		a.whole[ends[0]] = append(a.whole[ends[0]], o)
		for _, end := range ends {
			a.ending[end] = append(a.ending[end], o)
		}
	}
	return a
}

func (a *affixes) agreeing(list []string) finding {
	ends := endsOf(list)
	found := finding{[][]*object{a.ending[ends[0]]}, len(a.ending[ends[0]])}
	for _, end := range ends[1:] {
		found.lists, found.size = append(found.lists, a.whole[end]), found.size+len(a.whole[end])
	}
	return found
}

// endsOf returns a key for each end of a list, from all of it to none.
func endsOf(list []string) (ends []string) {
	for i := range len(list) + 1 {
		ends = append(ends, strings.Join(slices.Concat(list[i:], []string{""}), ","))
	}
	return ends
}
