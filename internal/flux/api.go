// Package flux finds what Flux deploys from a repository, and renders it as kustomize-controller does.
//
// It goes down from each entry point through rendered output, since parents patch their children, and a file that
// nothing includes is not deployed.
package flux

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"kmt/internal/app"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/validate"
)

const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	operatorGroup  = "fluxcd.controlplane.io"
	// systemName is what bootstrap calls its namespace, its source and its Kustomization.
	systemName = "flux-system"
)

// The labels that name the Kustomization or the HelmRelease of an object.
const (
	OwnerName             = kustomizeGroup + "/name"
	OwnerNamespace        = kustomizeGroup + "/namespace"
	ReleaseOwnerName      = helmGroup + "/name"
	ReleaseOwnerNamespace = helmGroup + "/namespace"
)

// The kinds of app that kmt renders.
var (
	KustomizationKind = schema.GroupKind{Group: kustomizeGroup, Kind: "Kustomization"}
	HelmReleaseKind   = schema.GroupKind{Group: helmGroup, Kind: "HelmRelease"}
)

var (
	generatorKind   = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
	instanceKind    = schema.GroupKind{Group: operatorGroup, Kind: "FluxInstance"}
	resourceSetKind = schema.GroupKind{Group: operatorGroup, Kind: "ResourceSet"}
)

// The kinds of source.
const (
	gitRepository    = "GitRepository"
	ociRepository    = "OCIRepository"
	externalArtifact = "ExternalArtifact"
)

// A spec is what kmt needs of a Kustomization, in any of its API versions.
type spec struct {
	SourceRef reference `json:"sourceRef"`
	Path      string    `json:"path"`

	TargetNamespace         string        `json:"targetNamespace"`
	NamePrefix              string        `json:"namePrefix"`
	NameSuffix              string        `json:"nameSuffix"`
	Patches                 []patch       `json:"patches"`
	PatchesStrategicMerge   []any         `json:"patchesStrategicMerge"`
	PatchesJSON6902         []jsonPatch   `json:"patchesJson6902"`
	Images                  []types.Image `json:"images"`
	Components              []string      `json:"components"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents"`
	BuildMetadata           []string      `json:"buildMetadata"`

	Decryption     *struct{}      `json:"decryption"`
	PostBuild      *postBuild     `json:"postBuild"`
	CommonMetadata commonMetadata `json:"commonMetadata"`

	Prune          bool   `json:"prune"`
	Force          bool   `json:"force"`
	DeletionPolicy string `json:"deletionPolicy"`
	Suspend        bool   `json:"suspend"`
}

type commonMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type patch struct {
	Patch  string          `json:"patch"`
	Target *types.Selector `json:"target"`
}

type jsonPatch struct {
	Patch  []any          `json:"patch"`
	Target types.Selector `json:"target"`
}

type postBuild struct {
	Substitute     map[string]string `json:"substitute"`
	SubstituteFrom []struct {
		Kind     string `json:"kind"`
		Name     string `json:"name"`
		Optional bool   `json:"optional"`
	} `json:"substituteFrom"`
	SubstituteStrategy string `json:"substituteStrategy"`
}

// A reference names a source. Its namespace defaults to that of the object that has it.
type reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (r reference) in(namespace string) manifest.ID {
	return manifest.ID{Group: sourceGroup, Kind: r.Kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

func referenceAt(value any) reference {
	get := func(key string) string { return manifest.Get[string](value, key) }
	return reference{Kind: get("kind"), Name: get("name"), Namespace: get("namespace")}
}

// An object is one that a cluster has, and the way to the lines that made it.
type object struct {
	*manifest.Object
	// traced is called only once the app that renders the object is finished.
	traced func() *provenance.Object
	// impliedBy is set for an object that is in no file. traced is then what stands for it, and this its spec there.
	impliedBy manifest.Path
	owner     *node // nil for one that no app renders
	// isUnowned is set for a hook or a CRD of a chart, which any number of releases may have.
	isUnowned bool
}

// field returns where a field of the object is written.
func (o *object) field(path manifest.Path) provenance.Source {
	if o.impliedBy != nil {
		path = slices.Concat(o.impliedBy, path[min(len(path), 1):])
	}
	return provenance.Source{Object: o.traced(), Path: path}
}

func (o *object) spec(keys ...string) any { return manifest.Get[any](o.Object.Object["spec"], keys...) }

func (o *object) text(keys ...string) string { return manifest.Get[string](o.spec(keys...)) }

func inSpec(keys ...string) manifest.Path { return manifest.Keys("spec").Key(keys...) }

// decodeInto reads an object's spec. It passes over unknown fields, which kmt check reports.
func decodeInto[T any](o *object, spec *T) *fault {
	if wrong := validate.Decode(o.spec(), spec); wrong != nil {
		return o.faultf(slices.Concat(inSpec(), wrong.Path), "%s", wrong.Message)
	}
	return nil
}

// fingerprint is app.Fingerprint, in which the metadata of an object does not count.
func fingerprint(values ...any) string {
	values = slices.Clone(values)
	for i, value := range values {
		if o, isObject := value.(*object); isObject && o != nil {
			fields := maps.Clone(o.Object.Object)
			delete(fields, "metadata")
			values[i] = fields
		}
	}
	return app.Fingerprint(values...)
}

// HasMark looks for one of the marks of kustomize-controller, which may be a label or an annotation.
func HasMark(o *manifest.Object, key, value string) bool {
	key = kustomizeGroup + "/" + key
	return strings.EqualFold(o.Label(key), value) || strings.EqualFold(o.Annotation(key), value)
}

// IsEncrypted reports whether SOPS has encrypted a manifest.
func IsEncrypted(o *manifest.Object) bool { return manifest.Get[any](o.Object, "sops", "mac") != nil }
