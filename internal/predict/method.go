package predict

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kmt/internal/manifest"
)

// The field managers of the tools that apply manifests.
const (
	kubectlClientSide = "kubectl-client-side-apply"
	kubectlServerSide = "kubectl"
	flux              = "kustomize-controller"
	argoCD            = "argocd-controller"
)

// A Method is a way to apply an object.
type Method struct {
	ServerSide bool
	Manager    string
	Force      bool
}

// Mode returns "client-side" or "server-side".
func (m Method) Mode() string {
	if m.ServerSide {
		return "server-side"
	}
	return "client-side"
}

// Tool returns the name of the GitOps tool that applies this way, or "".
func (m Method) Tool() string {
	switch m.Manager {
	case flux:
		return "Flux"
	case argoCD, "argocd-application-controller":
		return "Argo CD"
	}
	return ""
}

// MethodFlags override what is detected. ServerSide is nil if the flag was not given.
type MethodFlags struct {
	ServerSide *bool
	Manager    string
	Force      bool
}

// chooseMethods takes each object's method from its live counterpart. A new object goes the way that most others do.
func (p *predictor) chooseMethods() {
	counts := map[Method]int{}
	pending := p.pending()
	for _, it := range pending {
		if method, applied := detectMethod(it.precedent()); applied {
			it.Method = method
			counts[method]++
		}
	}
	usual := Method{Manager: kubectlClientSide}
	if len(counts) > 0 {
		usual = slices.MaxFunc(slices.Collect(maps.Keys(counts)), func(a, b Method) int {
			return cmp.Or(counts[a]-counts[b], cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Mode(), b.Mode()))
		})
	}
	for _, it := range pending {
		it.Method = p.opts.Method.override(cmp.Or(it.Method, usual))
	}
}

// precedent returns the live object that shows how this one gets applied, or nil.
func (it *item) precedent() *manifest.Object { return cmp.Or(it.Live, it.Match.Old) }

// override reads the flags as a kubectl command line, except that naming the detected manager keeps its mode.
func (f MethodFlags) override(detected Method) Method {
	method := detected
	switch {
	case f.ServerSide != nil && *f.ServerSide:
		method = Method{ServerSide: true, Manager: cmp.Or(f.Manager, kubectlServerSide)}
	case f.ServerSide != nil, f.Manager != "" && f.Manager != detected.Manager:
		method = Method{Manager: cmp.Or(f.Manager, kubectlClientSide)}
	}
	method.Force = method.ServerSide && (method.Force || f.Force)
	return method
}

// detectMethod tells from managedFields how a live object was last applied, if it was.
func detectMethod(live *manifest.Object) (method Method, applied bool) {
	if live == nil {
		return Method{}, false
	}
	var appliers []ownerEntry
	var largest, clientSide ownerEntry
	for _, entry := range ownerEntries(live) {
		if entry.subresource != "" {
			continue
		}
		if entry.operation == metav1.ManagedFieldsOperationApply {
			appliers = append(appliers, entry)
		} else if manifest.Get[any](entry.fields, "f:metadata", "f:annotations", "f:"+manifest.LastApplied) != nil {
			clientSide = entry
		}
		if entry.size() > largest.size() {
			largest = entry
		}
	}
	// A GitOps controller has the last word whoever else has applied, and takes the fields that it needs.
	for _, entry := range appliers {
		if method := (Method{ServerSide: true, Manager: entry.manager, Force: true}); method.Tool() != "" {
			return method, true
		}
	}
	// Other controllers apply a few fields of objects that are not theirs, so a stranger counts only as the main owner.
	var serverSide ownerEntry
	for _, entry := range appliers {
		if (entry.manager == kubectlServerSide || entry.manager == largest.manager) && entry.time >= serverSide.time {
			serverSide = entry
		}
	}
	if serverSide.manager != "" && serverSide.time > clientSide.time {
		return Method{ServerSide: true, Manager: serverSide.manager}, true
	}
	if live.Annotation(manifest.LastApplied) == "" {
		return Method{}, false
	}
	if strings.HasPrefix(clientSide.manager, "kubectl-") { // kubectl create --save-config and kubectl edit write it too
		clientSide.manager = ""
	}
	return Method{Manager: cmp.Or(clientSide.manager, kubectlClientSide)}, true
}

// clientSideManagers returns the managers whose fields kubectl apply --server-side takes over.
func clientSideManagers(o *manifest.Object) []string {
	annotation := fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", manifest.LastApplied))
	var managers []string
	for _, entry := range csaupgrade.FindFieldsOwners(o.GetManagedFields(), metav1.ManagedFieldsOperationUpdate, annotation) {
		managers = append(managers, entry.Manager)
	}
	return managers
}

// withTracking adds to desired what Flux or Argo CD adds to it before applying.
func withTracking(desired, live *manifest.Object) *manifest.Object {
	if live == nil {
		return desired
	}
	marks := [][2]string{
		{"labels", "kustomize.toolkit.fluxcd.io/name"}, {"labels", "kustomize.toolkit.fluxcd.io/namespace"},
		{"labels", "argocd.argoproj.io/instance"},
		{"annotations", "argocd.argoproj.io/tracking-id"}, {"annotations", "argocd.argoproj.io/installation-id"},
	}
	// Argo CD's older way of tracking uses a label that anyone may set, and so may mean to remove.
	const instance = "app.kubernetes.io/instance"
	if live.Label(instance) != "" && live.Annotation("argocd.argoproj.io/tracking-id") == "" {
		if method, _ := detectMethod(live); method.Tool() == "Argo CD" {
			marks = append(marks, [2]string{"labels", instance})
		}
	}
	for _, mark := range marks {
		value := manifest.Get[string](live.Object, "metadata", mark[0], mark[1])
		if value != "" && manifest.Get[any](desired.Object, "metadata", mark[0], mark[1]) == nil {
			desired = desired.WithOwnMetadata()
			if manifest.Get[any](desired.Object, "metadata", mark[0]) == nil {
				unstructured.RemoveNestedField(desired.Object, "metadata", mark[0])
			}
			_ = unstructured.SetNestedField(desired.Object, value, "metadata", mark[0], mark[1]) // the server refuses labels that are no mapping
		}
	}
	return desired
}
