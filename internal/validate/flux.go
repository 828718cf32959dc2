package validate

//nolint:staticcheck // repositories still have the deprecated versions
import (
	"reflect"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmv2beta1 "github.com/fluxcd/helm-controller/api/v2beta1"
	helmv2beta2 "github.com/fluxcd/helm-controller/api/v2beta2"
	automationv1 "github.com/fluxcd/image-automation-controller/api/v1"
	automationv1beta1 "github.com/fluxcd/image-automation-controller/api/v1beta1"
	automationv1beta2 "github.com/fluxcd/image-automation-controller/api/v1beta2"
	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	reflectorv1beta2 "github.com/fluxcd/image-reflector-controller/api/v1beta2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	kustomizev1beta2 "github.com/fluxcd/kustomize-controller/api/v1beta2"
	notificationv1 "github.com/fluxcd/notification-controller/api/v1"
	notificationv1beta2 "github.com/fluxcd/notification-controller/api/v1beta2"
	notificationv1beta3 "github.com/fluxcd/notification-controller/api/v1beta3"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	sourcev1beta2 "github.com/fluxcd/source-controller/api/v1beta2"
	watcherv1beta1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"kmt/internal/manifest"
	"kmt/internal/suggest"
)

// fluxTypes has each version that a release of Flux 2.0 or later has served.
var fluxTypes = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		helmv2.AddToScheme, helmv2beta1.AddToScheme, helmv2beta2.AddToScheme,
		automationv1.AddToScheme, automationv1beta1.AddToScheme, automationv1beta2.AddToScheme,
		reflectorv1.AddToScheme, reflectorv1beta2.AddToScheme,
		kustomizev1.AddToScheme, kustomizev1beta2.AddToScheme,
		notificationv1.AddToScheme, notificationv1beta2.AddToScheme, notificationv1beta3.AddToScheme,
		sourcev1.AddToScheme, sourcev1beta2.AddToScheme, watcherv1beta1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme.AllKnownTypes()
})

// fluxType returns the Go type that the CRD of one of Flux's own objects is made from, or nil.
func fluxType(o *manifest.Object) reflect.Type {
	if gvk := o.GroupVersionKind(); strings.HasSuffix(gvk.Group, ".fluxcd.io") {
		return fluxTypes()[gvk]
	}
	return nil
}

// misnamedFlux finds only a near miss, since a later release of Flux may have more kinds.
func misnamedFlux(gvk schema.GroupVersionKind) []Fault {
	if !strings.HasSuffix(gvk.Group, ".fluxcd.io") {
		return nil
	}
	var names []string
	for known := range fluxTypes() {
		if known.Group == gvk.Group {
			names = append(names, known.Kind)
		}
	}
	n := node{report: &report{}}
	if hint := suggest.Hint(gvk.Kind, names); hint != "" {
		n.at("kind").invalid("%s has no kind %s%s", gvk.Group, gvk.Kind, hint)
	}
	return n.faults
}
