package predict

import (
	"reflect"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// isOurs reports whether an entry is that of the apply.
func (it *item) isOurs(entry ownerEntry) bool {
	isSameWay := entry.isApply() == it.Method.ServerSide || it.Method.Tool != ""
	return entry.manager == it.Method.Manager && entry.subresource == "" && isSameWay
}

// noteOtherOwners names the manager of each field that the apply would take from it, as from an autoscaler.
func (p *predictor) noteOtherOwners(it *item) {
	isForced := p.opts.Method.Force && it.Method.Force
	for _, entry := range ownerEntries(it.Live) {
		// These made the object, and its next apply is meant to change their fields, unless that takes force.
		isFormer := entry.manager == kubectlClientSide || entry.manager == "before-first-apply" ||
			it.Method.Tool == diff.ArgoCD && strings.HasPrefix(entry.manager, "argocd") && entry.manager != "argocd-server"
		if it.isOurs(entry) || entry.subresource == "status" || isFormer && !isForced {
			continue
		}
		owner := entry.manager
		if entry.subresource != "" {
			owner += " (through " + entry.subresource + ")"
		}
		entry.walk(func(f ownedField) bool {
			if isBookkeeping(f.at) || reflect.DeepEqual(f.in[0], f.in[1]) {
				return false
			}
			isWhole := f.isLeaf || f.isItem && f.in[1] == nil
			if isWhole {
				it.Note(diff.OtherOwner, f.at, "%s was set by %s", f.at, owner)
			}
			return !isWhole
		}, it.Live.Object, it.After.Object)
	}
}

func isBookkeeping(at manifest.Path) bool {
	return manifest.Keys("status").Covers(at) || manifest.Keys("metadata", "annotations", manifest.LastApplied).Covers(at)
}

// isByHand reports whether a field manager is a program with which people edit live objects. The commands that create
// an object are not: they own all its defaults.
func isByHand(manager string) bool {
	if command, isKubectl := strings.CutPrefix(manager, "kubectl"); isKubectl {
		return !slices.Contains([]string{"-create", "-run", "-expose", "-autoscale", "-last-applied"}, command)
	}
	return slices.Contains([]string{
		"argocd-server", "dashboard", "flux", "flux-client-side-apply", "headlamp", "k9s", "oc",
		"Mozilla", "node-fetch", // a console in a browser, and Lens
	}, manager)
}

// noteSetByHand names the fields that someone has added to the live object, and that the apply leaves.
func (p *predictor) noteSetByHand(it *item) {
	var fields []manifest.Path
	var managers []string
	for _, entry := range ownerEntries(it.Live) {
		if it.isOurs(entry) || entry.subresource == "status" || !isByHand(entry.manager) {
			continue
		}
		// A client-side apply owns the defaults too, and what it has set is in its annotation.
		meant := it.Live.Object
		if entry.manager == kubectlClientSide {
			meant = lastApplied(it.Live)
		}
		entry.walk(func(f ownedField) bool {
			if isBookkeeping(f.at) || f.in[1] == nil || f.in[3] == nil || isKubectlsRemark(f.at) {
				return false
			}
			isAdded := (f.isLeaf && !isEmpty(f.in[1]) || f.isItem) && f.in[2] == nil
			if isAdded && !p.opts.Hides(it.ID, f.at) && !it.ignores(f.at) {
				fields, managers = append(fields, f.at), append(managers, entry.manager)
			}
			return !isAdded
		}, it.Live.Object, it.After.Object, withBothForms(it.Desired), meant)
	}
	if fields != nil {
		it.Note(diff.SetByHand, nil, "set by hand (%s), and left by the apply: %s",
			strings.Join(distinct(managers), ", "), p.fieldNames(it, fields))
	}
}

// isKubectlsRemark reports whether a field only records what kubectl has done.
func isKubectlsRemark(at manifest.Path) bool {
	key := at[len(at)-1].Key
	return key == "kubectl.kubernetes.io/restartedAt" || key == "kubernetes.io/change-cause" ||
		strings.HasPrefix(key, "reconcile.fluxcd.io/") || key == "argocd.argoproj.io/refresh" ||
		key == "deployment.kubernetes.io/revision"
}
