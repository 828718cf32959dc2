package predict

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// kubectl's field managers.
const (
	kubectlClientSide = "kubectl-client-side-apply"
	kubectlServerSide = "kubectl"
)

// MethodFlags override what is detected. ServerSide is nil if the flag was not given.
type MethodFlags struct {
	ServerSide *bool
	Manager    string
	Force      bool
}

// chooseMethods takes each object's method from its live counterpart. A new object goes the way that most others do.
func (p *predictor) chooseMethods() {
	counts := map[diff.Method]int{}
	pending := p.pending()
	for _, it := range pending {
		if method, applied := detectMethod(it.liveOrPrevious(), it.Desired); applied {
			it.Method = method
			counts[method]++
		}
	}
	usual := diff.Method{Manager: kubectlClientSide}
	if len(counts) > 0 {
		usual = slices.MaxFunc(slices.Collect(maps.Keys(counts)), func(a, b diff.Method) int {
			return cmp.Or(counts[a]-counts[b], cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Mode(), b.Mode()))
		})
	}
	for _, it := range pending {
		detected := it.Method
		it.Method = p.opts.Method.override(cmp.Or(detected, usual))
		if tool := cmp.Or(detected.Tool(), it.Method.Tool()); tool != "" {
			it.Desired = withTracking(it.Desired, it.liveOrPrevious(), tool)
		}
		if detected == (diff.Method{}) && p.opts.Method.Manager == "" {
			it.noteOtherAppliers()
		}
	}
}

// liveOrPrevious returns the live object that shows how this one gets applied, or nil.
func (it *item) liveOrPrevious() *manifest.Object { return cmp.Or(it.Live, it.Match.Old) }

// override reads the flags as a kubectl command line, except that naming the detected manager keeps its mode.
func (f MethodFlags) override(detected diff.Method) diff.Method {
	method := detected
	switch {
	case f.ServerSide != nil && *f.ServerSide:
		method = diff.Method{ServerSide: true, Manager: cmp.Or(f.Manager, kubectlServerSide)}
	case f.ServerSide != nil, f.Manager != "" && f.Manager != detected.Manager:
		method = diff.Method{Manager: cmp.Or(f.Manager, kubectlClientSide)}
	}
	method.Force = method.ServerSide && (method.Force || f.Force)
	return method
}

// detectMethod tells from managedFields how a live object was last applied, if it was. desired may be nil.
func detectMethod(live, desired *manifest.Object) (method diff.Method, applied bool) {
	if live == nil {
		return diff.Method{}, false
	}
	entries := slices.DeleteFunc(ownerEntries(live), func(entry ownerEntry) bool { return entry.subresource != "" })
	var clientSide ownerEntry
	for _, entry := range entries {
		// A GitOps controller overrides any other applier, and takes the fields that it needs.
		if method := (diff.Method{ServerSide: true, Manager: entry.manager, Force: true}); entry.isApply() &&
			method.Tool() != "" {
			return method, true
		}
		if !entry.isApply() && manifest.Get[any](entry.fields, "f:metadata", "f:annotations",
			"f:"+manifest.LastApplied) != nil {
			clientSide = entry
		}
	}
	serverSide := mainApplier(entries, desired)
	if serverSide.manager != "" && serverSide.time > clientSide.time {
		return diff.Method{ServerSide: true, Manager: serverSide.manager}, true
	}
	if live.Annotation(manifest.LastApplied) == "" {
		return diff.Method{}, false
	}
	if strings.HasPrefix(clientSide.manager, "kubectl-") { // kubectl create --save-config and kubectl edit write it too
		clientSide.manager = ""
	}
	return diff.Method{Manager: cmp.Or(clientSide.manager, kubectlClientSide)}, true
}

// mainApplier returns the server-side applier of the manifest, or the zero entry. Controllers apply fields
// of objects that are not theirs, so one other than kubectl counts only if it owns much of what the manifest sets.
func mainApplier(entries []ownerEntry, desired *manifest.Object) (main ownerEntry) {
	if !slices.ContainsFunc(entries, ownerEntry.isApply) {
		return main
	}
	shares := make([]int, len(entries))
	for i := range entries {
		if desired != nil {
			shares[i] = countShared(entries[i].fields, desired.Object)
		}
	}
	most, best := slices.Max(shares), 0
	largest := slices.MaxFunc(entries, func(a, b ownerEntry) int { return a.size() - b.size() })
	for i, entry := range entries {
		counts := entry.manager == kubectlServerSide || most > 0 && 2*shares[i] >= most ||
			most == 0 && entry.manager == largest.manager && main.manager != kubectlServerSide
		if entry.isApply() && counts && cmp.Or(shares[i]-best, cmp.Compare(entry.time, main.time)) >= 0 {
			main, best = entry, shares[i]
		}
	}
	return main
}

// clientSideManagers returns the managers whose fields kubectl apply --server-side takes over.
func clientSideManagers(o *manifest.Object) []string {
	annotation := fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", manifest.LastApplied))
	var managers []string
	for _, entry := range csaupgrade.FindFieldsOwners(o.GetManagedFields(), metav1.ManagedFieldsOperationUpdate,
		annotation) {
		managers = append(managers, entry.Manager)
	}
	return managers
}
