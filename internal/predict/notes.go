package predict

import (
	"cmp"
	"context"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// addNotes says what the diff of an object does not show.
func (p *predictor) addNotes(ctx context.Context, it *item) {
	if it.After == nil || it.NotApplied != "" {
		return
	}
	isUpdate, isSent := it.Live != nil && it.Recreated == "", it.After != it.Live
	if isSent && it.unfilled == nil {
		p.noteUnmet(it)
	}
	if !isUpdate {
		return
	}
	if it.Live.GetDeletionTimestamp() != nil {
		it.Note(diff.Warning, nil, "the live object is being deleted")
	}
	if isSent {
		p.noteLingering(ctx, it)
		p.noteOtherOwners(it)
	}
	if it.Err == nil {
		p.noteSetByHand(it)
	}
}

// noteOrder warns of an object that comes before a new one that it needs.
func (p *predictor) noteOrder(it *item, needed manifest.ID) {
	other := p.byID[needed]
	switch {
	case other == nil || other.input != it.input:
	case it.Method.Tool == "" && other.place > it.place:
		it.Note(diff.Warning, nil, "it comes before %s, so the first kubectl apply will refuse it; "+
			"pipe the input through kmt sort", needed)
	case it.Method.Tool == diff.ArgoCD && isAppliedLate(other.Desired, it.Desired):
		it.Note(diff.Warning, nil, "Argo CD applies it before %s, so the sync will fail; give that an earlier sync wave",
			needed)
	}
}

// name returns the object's, as it may be shown.
func (it *item) name() string { return it.shownID().String() }

func (it *item) shownID() manifest.ID {
	id, _ := mask.Identity(it.template)
	return id
}

// fieldNames lists some fields of an item, as they may be shown.
func (p *predictor) fieldNames(it *item, fields []manifest.Path) string {
	shown := func(at manifest.Path) manifest.Path { return at }
	if !p.opts.ShowSecrets {
		shown = mask.Paths(cmp.Or(it.After, it.Desired))
	}
	var names []string
	for _, at := range fields {
		if name := shown(at).String(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return diag.Some(names, 5)
}
