package predict

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/cert"

	"kmt/internal/app"
	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

const fluxManager = "kustomize-controller"

// A kustomization applies as Flux's kustomize-controller does.
type kustomization struct {
	*owner
	// substitutes is set once a live object shows that Flux has filled in a variable.
	substitutes atomic.Bool
}

func kustomizationOf(live *manifest.Object) ownerKey {
	return ownerKey{diff.Flux, app.Kustomization, live.Label(flux.OwnerNamespace), live.Label(flux.OwnerName)}
}

func newKustomization(ctx context.Context, o *owner) *kustomization {
	o.live, o.isGone = o.p.getDefinition(ctx, flux.KustomizationKind, o.namespace, o.name)
	o.define(flux.DescribeKustomization)
	return &kustomization{owner: o}
}

func (*kustomization) start(context.Context) error { return nil }

func (k *kustomization) mark(_ context.Context, it *item) {
	if k.input == it.input || k.name == "" { // a rendered app has its marks
		return
	}
	it.setMetadata("labels", map[string]string{flux.OwnerName: k.name, flux.OwnerNamespace: k.namespace})
	for _, field := range []string{"labels", "annotations"} {
		pairs := map[string]string{}
		for key, value := range manifest.Get[manifest.Fields](k.spec("commonMetadata", field)) {
			pairs[key] = manifest.Get[string](value)
		}
		it.setMetadata(field, pairs)
	}
}

func (k *kustomization) marks(context.Context) (string, bool) { return flux.OwnerName, k.name != "" }

func (k *kustomization) owns(_ context.Context, live *manifest.Object) bool {
	return kustomizationOf(live) == k.ownerKey
}

func (k *kustomization) inventory(context.Context) (ids []manifest.ID, found bool) {
	return fluxInventory(k.status("inventory"))
}

// fluxInventory reads entries such as shop_web_apps_Deployment. Two underscores in a name stand for a colon.
func fluxInventory(inventory any) (ids []manifest.ID, found bool) {
	for _, text := range manifest.Find[string](inventory, nil, "entries/id") {
		if parts := strings.Split(text, "_"); len(parts) >= 4 {
			last := len(parts) - 1
			ids = append(ids, manifest.ID{
				Namespace: parts[0], Name: strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":"),
				Group: parts[last-1], Kind: parts[last],
			})
		}
	}
	return ids, inventory != nil
}

func (k *kustomization) prepare(_ context.Context, it *item) {
	hasMark := func(key, value string) bool {
		return flux.HasMark(it.Desired, key, value) || it.Live != nil && flux.HasMark(it.Live, key, value)
	}
	it.NotApplied = flux.Skips(it.Desired, it.Live)
	if flux.IsEncrypted(it.Desired) && it.Desired.Is(kinds.Secret) && k.definition != nil && k.spec("decryption") == nil {
		it.Err = fmt.Errorf("it is encrypted, and the Kustomization %s has no spec.decryption", k.name)
		return
	}
	k.fillUnknowns(it)
	it.plan.ifRefused = flux.WhyForced(k.spec("force") == true, it.Live, it.Desired)
	if !hasMark("ssa", "merge") {
		it.plan.takesOver = isUndoneByFlux
		it.plan.removes = []manifest.Path{
			manifest.Keys("metadata", "annotations", flux.KustomizationKind.Group+"/checksum"),
			manifest.Keys("metadata", "annotations", "fluxcd.io/sync-checksum"),
			manifest.Keys("metadata", "labels", "fluxcd.io/sync-gc-mark"),
		}
	}
	it.Desired = withoutBadCABundle(it.Desired)
	it.written, it.Desired = it.Desired, normalize(it.Desired)
	// Flux applies an ignored field with its live value. So it is not hidden, and does not change.
	if ignores := fluxIgnores(k.spec("ignore"), it); ignores != nil && it.Live != nil {
		it.keepLive(ignores(it.Desired))
	}
}

// isUndoneByFlux chooses kubectl, under any of its names, and what came before server-side apply.
func isUndoneByFlux(e ownerEntry) bool {
	isOld := strings.HasPrefix(e.manager, "before-first-apply") || strings.HasPrefix(e.manager, fluxManager)
	return strings.HasPrefix(e.manager, "kubectl") || isOld && !e.isApply()
}

// normalize passes a built-in object through its Go type, as Flux does. That drops unknown fields, and adds empty
// mappings, which Flux then owns. Flux's own function would bring client-go's scheme: see kinds.Types.
func normalize(o *manifest.Object) *manifest.Object {
	gvk, fields := o.GroupVersionKind(), maps.Clone(o.Object)
	if o.GetAPIVersion() == rbacV1 && strings.HasSuffix(gvk.Kind, "Role") {
		return o
	}
	typed, err := kinds.Types().New(gvk)
	if err == nil && runtime.DefaultUnstructuredConverter.FromUnstructured(mask.MergeStringData(o).Object, typed) == nil {
		if converted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err == nil {
			fields = converted
			defaultProtocols(manifest.New(fields))
		}
	}
	if !o.Is(kinds.CRD) {
		delete(fields, "status")
	}
	return o.WithFields(fields)
}

func defaultProtocols(o *manifest.Object) {
	fill := func(root any, pattern string) {
		for _, port := range manifest.Find[manifest.Fields](root, nil, pattern) {
			port["protocol"] = cmp.Or(manifest.Get[string](port, "protocol"), "TCP")
		}
	}
	if o.Is(kinds.Service) {
		fill(o.Object, "spec/ports")
	}
	for _, pod := range kinds.PodSpecs(o) {
		fill(pod.Spec, "containers/ports")
	}
}

// withoutBadCABundle removes the placeholder that many CRDs have, and that the server refuses in an update.
func withoutBadCABundle(o *manifest.Object) *manifest.Object {
	at := manifest.Keys("spec", "conversion", "webhook", "clientConfig", "caBundle")
	text := manifest.Get[string](at.Counterpart(o.Object))
	if !o.Is(kinds.CRD) || text == "" {
		return o
	}
	if pem, err := base64.StdEncoding.DecodeString(text); err == nil {
		if _, err := cert.ParseCertsPEM(pem); err == nil {
			return o
		}
	}
	o = o.Clone()
	at.Remove(o.Object)
	return o
}

// fluxStage returns in which of its three stages Flux applies a kind. It makes a dry run of a whole stage first.
func fluxStage(id manifest.ID) int {
	switch {
	case id.GroupKind() == kinds.CRD, id.GroupKind() == kinds.Namespace, id.Kind == "ClusterRole":
		return 0
	case strings.HasSuffix(id.Kind, "Class"):
		return 1
	}
	return 2
}

// cannotWaitFor returns the error for an object that the server refuses until another exists, or nil if Flux creates
// that one first.
func (k *kustomization) cannotWaitFor(it, needed *item, refusal error) error {
	// Only one who may not bind any role needs it to exist. Flux itself may, unless it acts as a service account.
	mayBind := strings.HasSuffix(needed.ID.Kind, "Role") && k.actsAsItself()
	if needed.owner != it.owner || fluxStage(needed.ID) < fluxStage(it.ID) || mayBind {
		return nil
	}
	return fmt.Errorf("%w; Flux tries it before it creates %s, so it fails each time; move that to a Kustomization "+
		"which this one depends on", refusal, needed.name())
}

// finish marks what Flux does not get to, if an object fails.
func (k *kustomization) finish() {
	failed := slices.DeleteFunc(slices.Clone(k.items), func(it *item) bool { return !it.isRefused })
	if len(failed) == 0 {
		return
	}
	first := slices.MinFunc(failed, func(a, b *item) int { return fluxStage(a.ID) - fluxStage(b.ID) })
	for _, it := range slices.Concat(k.items, k.p.gone) {
		if it.owner == k.owner && it.Err == nil && it.Kept == "" &&
			(it.Desired == nil || fluxStage(it.ID) >= fluxStage(first.ID)) {
			it.Waiting = "Flux does not get this far while " + first.name() + " fails"
		}
	}
}
