package check

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/listmerge"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// replacedLists finds lists of a custom resource from which a patch took items or fields, by replacing them.
func replacedLists(o *checkedObject) {
	for _, loss := range o.curableLosses() {
		if list, _ := loss.List.Path.Lookup(o.Fields()); !holdsDirective(list) { // leftover-directive says more of that
			o.reportLoss(loss, loss.Cure)
		}
	}
}

// curableLosses returns those of a custom resource. The check may have a CRD that the build lacked.
func (o *checkedObject) curableLosses() (losses []provenance.Loss) {
	if o.builtin || o.misnamed != nil {
		return nil
	}
	for _, loss := range o.Losses() {
		if key := o.keyInCRD(loss.List.Path); loss.List.Key() == "" && canMerge(loss.List, key) {
			loss.List.MayBeMeant = false
			loss.Cure = fmt.Sprintf("its CRD has the key %s, so give that CRD to --schema or, for stock kustomize, to "+
				"kmt schema merge", key)
		}
		if loss.Cure != "" {
			losses = append(losses, loss)
		}
	}
	return losses
}

// keyInCRD returns the key that the object's CRD gives a list, or "".
func (o *checkedObject) keyInCRD(path manifest.Path) string {
	if version := o.servedVersion(); version != nil {
		return append(version.ListKeys(path), "")[0]
	}
	return ""
}

// canMerge reports whether a merge by a key would keep more than the replacement did.
func canMerge(loss listmerge.Loss, key string) bool {
	return loss.CouldMergeBy(key) && slices.Equal(loss.Keyless, []string{loss.Path[len(loss.Path)-1].Key})
}

// lostMerges finds lists of a built-in kind that were replaced because an openapi field displaced kustomize's
// own schema.
func lostMerges(o *checkedObject) {
	if o.in.withSchema == nil || !o.builtin {
		return
	}
	for _, loss := range o.Losses() {
		object, err := kinds.Types().New(o.GroupVersionKind())
		if err == nil && listmerge.BuiltinKey(object, loss.List.Path.Keys()) != "" {
			loss.List.MayBeMeant = false // it was written for a merge
			o.reportLoss(loss, fmt.Sprintf("the openapi field at %s replaces the built-in schema, so give it the output of "+
				"kmt schema merge", o.in.withSchema.Pos(manifest.Keys("openapi"))))
		}
	}
}

func (o *checkedObject) reportLoss(loss provenance.Loss, cure string) {
	f := finding(loss.Pos, loss.List.Path, "%s", loss.List.Sentence(cure))
	f.variant = strings.Join(loss.List.Lost, " ")
	if loss.List.MayBeMeant || loss.IsRemote {
		f.Severity = diag.Warning
	}
	o.add(f)
}
