package validate

import (
	"reflect"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// Builtin checks an object of a kind that Kubernetes itself serves, for release 1.minor. For any other, known is false.
func Builtin(o *manifest.Object, minor int) (faults []Fault, known bool) {
	t, known := typeOf(o.GroupVersionKind())
	if !known {
		return nil, false
	}
	n := root(o)
	n.minor = minor
	builtins().conform(n, t, true)
	checkMetadata(n, nameFormat(o.GroupVersionKind().GroupKind(), minor))
	return slices.DeleteFunc(tidy(n.faults), func(f Fault) bool { return isDiscarded(o, f) }), true
}

// isDiscarded reports whether a fault is in a field that the server drops before it validates.
func isDiscarded(o *manifest.Object, f Fault) bool {
	if f.Code != InvalidValue && f.Code != MissingField {
		return false
	}
	if kind, _ := kinds.Lookup(o.GroupVersionKind().GroupKind()); kind.ClusterScoped {
		return manifest.Keys("metadata", "namespace").Covers(f.Path)
	}
	// A StatefulSet's claim template takes the place of the volume of its name.
	for _, claim := range manifest.Find[string](o.Object, nil, "spec/volumeClaimTemplates/metadata/name") {
		if manifest.Keys("spec", "template", "spec", "volumes").Item(0,
			manifest.Fields{"name": claim}).Key("persistentVolumeClaim").Covers(f.Path) {
			return true
		}
	}
	return false
}

func root(o *manifest.Object) node {
	return node{value: o.Object, report: &report{secret: mask.IsSecret(o)}}
}

// typeOf adds to client-go's scheme the two kinds that the server's extensions serve.
func typeOf(gvk schema.GroupVersionKind) (reflect.Type, bool) {
	switch gvk {
	case kinds.CRD.WithVersion("v1"):
		return reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](), true
	case schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}:
		return reflect.TypeFor[apiService](), true
	}
	t, ok := kinds.Types().AllKnownTypes()[gvk]
	return t, ok
}

// apiService mirrors the type in k8s.io/kube-aggregator, a module too large to import for one struct.
type apiService struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		Service struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
			Port      int32  `json:"port"`
		} `json:"service"`
		Group                 string `json:"group"`
		Version               string `json:"version"`
		InsecureSkipTLSVerify bool   `json:"insecureSkipTLSVerify"`
		CABundle              []byte `json:"caBundle"`
		GroupPriorityMinimum  int32  `json:"groupPriorityMinimum"`
		VersionPriority       int32  `json:"versionPriority"`
	} `json:"spec"`
	Status any `json:"status"`
}

// A ruleSet holds the rules that the server has beyond its types. They live in k8s.io/kubernetes,
// which cannot be imported. A rule belongs to a Go type, and so holds wherever that type is used.
type ruleSet struct {
	rules  map[reflect.Type]func(node)
	fields memo.Map[reflect.Type, map[string]reflect.Type]
}

// builtins is made on first use, so that commands that validate nothing do not pay for it.
var builtins = sync.OnceValue(func() *ruleSet {
	c := &ruleSet{rules: map[reflect.Type]func(node){}}
	for _, add := range []func(*ruleSet){
		metaRules, containerRules, podRules, workloadRules, networkRules, configRules, accessRules, definitionRules,
	} {
		add(c)
	}
	return c
})

func on[T any](c *ruleSet, rule func(node)) { c.rules[reflect.TypeFor[T]()] = rule }

func required[T any](c *ruleSet, keys ...string) { on[T](c, func(n node) { n.require(keys...) }) }

func enum[T ~string](c *ruleSet, values ...string) { on[T](c, func(n node) { n.oneOf(values...) }) }

func (c *ruleSet) apply(n node, t reflect.Type) {
	if rule := c.rules[t]; rule != nil {
		rule(n)
	}
}

func (c *ruleSet) fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields, _ := c.fields.Get(t, func() (map[string]reflect.Type, error) { return jsonFields(t), nil })
	return fields
}

// Shape returns the unknown fields and wrong types that keep a decoded document from being a T. It quotes no value.
func Shape[T any](document any) []Fault {
	n := node{value: document, report: &report{secret: true}}
	builtins().conform(n, reflect.TypeFor[T](), false)
	return tidy(n.faults)
}
