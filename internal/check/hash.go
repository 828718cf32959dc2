package check

import "slices"

// missedHashes finds references that name a generator, but were not given its hash.
func missedHashes(in *checkedInput) {
	r := in.renames()
	if r == nil || !slices.ContainsFunc(r.objects, func(l *lineage) bool { return l.isHashed }) {
		return
	}
	for _, s := range r.stale(r.known) {
		if s.missesHash() {
			s.by.report(s.path, "%q did not become %q: %s", s.name, s.target.shownName(), s.cure())
		}
	}
}

// missesHash tells the findings of missed-hash from those of stale-name.
func (s staleMention) missesHash() bool {
	return s.evidence == knownField && s.target.isHashed && s.isRenamed()
}
