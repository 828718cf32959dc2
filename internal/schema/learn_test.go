package schema

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"kmt/internal/kinds"
)

var testBase = sync.OnceValues(func() (*Base, error) {
	return NewBase(openapi.Schema().Definitions, func(GVK) bool { return false })
})

func newSet(t *testing.T) *Set {
	t.Helper()
	base, err := testBase()
	if err != nil {
		t.Fatal(err)
	}
	return New(base)
}

// swaggerOf returns a document for one kind, in which CONTAINER and TEMPLATE stand for those schemas.
func swaggerOf(spec string) []byte {
	return []byte(strings.NewReplacer(
		"TEMPLATE", "{$ref: '#/definitions/io.k8s.api.core.v1.PodTemplateSpec'}",
		"CONTAINER", "{required: [name], properties: {name: {}, image: {}, args: {}, command: {}, env: {}, envFrom: {}, "+
			"ports: {}, tty: {}}}", "SELECTOR", "{properties: {matchLabels: {}}}",
	).Replace("definitions:\n a:\n  x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: A}]\n" +
		"  properties:\n   spec: " + spec))
}

func TestLearn(t *testing.T) {
	const keyed = "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: "
	name, template := kinds.List{Keys: []string{"name"}}, []string{"spec/template"}
	for _, test := range []struct {
		name, spec string
		want       kinds.Kind
	}{
		{"a workload", "{required: [template], properties: {template: TEMPLATE, selector: SELECTOR, replicas: {type: " +
			"integer}}}",
			kinds.Kind{PodTemplates: template, Selectors: []string{"spec/selector"}, Replicas: []string{"spec/replicas"}}},
		{"a job", "{properties: {template: TEMPLATE, selector: SELECTOR, backoffLimit: {}}}",
			kinds.Kind{PodTemplates: template, OptionalTemplate: true, JobSelectors: []string{"spec/selector"}}},
		{"a part of a workload, whose operator has its own selector",
			"{properties: {override: {properties: {template: TEMPLATE, selector: SELECTOR}}}}",
			kinds.Kind{PodTemplates: []string{"spec/override/template"}, JobSelectors: []string{"spec/override/selector"}}},
		{"a whole workload inside another kind",
			"{properties: {inner: {required: [selector], properties: {template: TEMPLATE, selector: SELECTOR}}}}",
			kinds.Kind{PodTemplates: []string{"spec/inner/template"}, Selectors: []string{"spec/inner/selector"}}},
		{"a selector of other objects", "{properties: {selector: SELECTOR, replicas: {type: integer}}}", kinds.Kind{}},
		{"an opaque template", "{properties: {selector: SELECTOR, template: {x-kubernetes-preserve-unknown-fields: true}}}",
			kinds.Kind{}},
		{"templates in a mapping", "{properties: {roles: {additionalProperties: TEMPLATE}}}",
			kinds.Kind{PodTemplates: []string{"spec/roles/*"}}},
		{"a pod spec with a field of another shape",
			"{properties: {containers: {items: CONTAINER}, imagePullSecrets: {items: {type: string}}, volumes: {type: object}}}",
			kinds.Kind{PodSpecs: []string{"spec"}, Except: []string{"spec/imagePullSecrets", "spec/volumes"},
				References: []kinds.ReferenceGroup{{To: []string{"Secret"}, Paths: []string{"spec/imagePullSecrets"}}}}},
		{"containers that need no name", "{properties: {pod: {properties: {spec: {properties: {containers: {items: " +
			"{properties: {name: {}, image: {}}}}}}}}}}",
			kinds.Kind{PodTemplates: []string{"spec/pod"},
				Lists: lists{"spec/pod/spec/containers": {Keys: name.Keys, Optional: true}}}},
		{"containers outside a pod",
			"{properties: {sidecars: {items: CONTAINER}, steps: {x-kubernetes-list-type: atomic, items: CONTAINER}}}",
			kinds.Kind{Containers: []string{"spec/sidecars", "spec/steps"}, Lists: lists{"spec/sidecars": name}}},
		{"a name and an image alone", "{properties: {containers: {items: {properties: {name: {}, image: {}}}}}}",
			kinds.Kind{}},
		{"keyed lists", "{properties: {a: {" + keyed + "[zone, name], items: {required: [name]}}, b: {" + keyed +
			"[name], items: {}}}}",
			kinds.Kind{Lists: lists{"spec/a": {Keys: []string{"name", "zone"}}, "spec/b": {Keys: name.Keys, Optional: true}}}},
		{"sets, unmarked lists and what is inside them",
			"{properties: {a: {x-kubernetes-list-type: set, items: {}}, b: {items: {properties: {name: {}, c: {" + keyed +
				"[name], items: {required: [name]}}}}}}}",
			kinds.Kind{}},
		{"a recursive type", "{properties: {child: {$ref: '#/definitions/a'}}}", kinds.Kind{}},
	} {
		t.Run(test.name, func(t *testing.T) {
			set := newSet(t)
			if _, err := set.Add("a.yaml", swaggerOf(test.spec)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, set.kinds()[0].Kind, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestBadInputNamesItsFile(t *testing.T) {
	doubling := string(swaggerOf("{$ref: '#/definitions/d0'}"))
	for i := range 40 {
		doubling += fmt.Sprintf("\n d%d: {properties: {a: {$ref: '#/definitions/d%d'}, b: {$ref: '#/definitions/d%[2]d'}}}",
			i, i+1)
	}
	const rules = "apiVersion: kmt/v1\nkind: KindRules\nmetadata: {name: A.example.com}\n"
	for text, want := range map[string]string{
		"definitions: []":                                          "definitions: expected a mapping",
		"definitions: {a: {properties: {b: 1}}}":                   "definitions.a.properties.b: expected a schema",
		"definitions: {a: {x-kubernetes-list-map-keys: [1]}}":      "expected a list of names",
		"definitions: {a: {x-kubernetes-patch-strategy: [merge]}}": "expected a string",
		"definitions: {a: {$ref: '#/definitions/a'}}":              "defined as itself",
		"definitions: {a: {$ref: 'other.json#/definitions/a'}}":    "not defined",
		doubling + "\n d40: {}":                                    "more than the limit",
		"images: [{path: a, knd: A}]":                              `unknown field "knd"`,
		"images: [{path: a}]\nimage: []":                           "image: no such section",
		"images:\n- {path: a}\n- {kind: A}": "bad.yaml:3: not a valid transformer configuration: " +
			"images[1]: a field spec needs a path",
		"images: [{path: a, fieldSpecs: [{path: b}]}]":      "only nameReference takes fieldSpecs",
		strings.Replace(rules, "KindRules", "kindRules", 1): "bad.yaml:2: kind: expected KindRules",
		"{apiVersion: apiextensions.k8s.io/v1, spec: {}}":   "kind: expected CustomResourceDefinition",
		rules: "list its versions",
		rules + "versions: [v1]\npodTemplate: [spec/pod]": `unknown field "podTemplate"`,
		rules + "versions: [v1]\npodTemplates: spec/pod": "bad.yaml:5: KindRules/A.example.com: podTemplates: " +
			"a value has the wrong type",
		rules + "versions: [v1]\npodTemplates: [spec.pod]":            "not a path",
		rules + "versions: [v1]\nreferences: [{paths: [spec/a]}]":     "needs one kind",
		strings.Replace(rules, "kmt/v1", "kmt/v2", 1):                 "not kmt/v2",
		strings.Replace(rules, "A.example.com", "Deployment.apps", 1): "must be a custom kind",
	} {
		_, err := newSet(t).Add("bad.yaml", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "bad.yaml") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want an error in bad.yaml with %q", text, err, want)
		}
	}
}

func learnt(t *testing.T, set *Set, properties string) Kind {
	t.Helper()
	text := strings.NewReplacer("NAMED", "{properties: {name: {type: string}}}", "TEXT", "{type: string}").
		Replace(properties)
	if _, err := set.Add("a.yaml", swaggerOf("{properties: {"+text+"}}")); err != nil {
		t.Fatal(err)
	}
	return set.kinds()[0]
}

func TestLearnNames(t *testing.T) {
	for properties, want := range map[string]string{
		"a: {items: {properties: {secretKeyRef: NAMED, configMapRef: NAMED}}}": "ConfigMap spec/a/configMapRef/name, " +
			"Secret spec/a/secretKeyRef/name",
		"adminSecret: NAMED, caConfigMap: NAMED, cluster: NAMED": "Secret spec/adminSecret/name, " +
			"ConfigMap spec/caConfigMap/name",
		"serviceAccountName: TEXT, data: {properties: {claimName: TEXT}}": "ServiceAccount spec/serviceAccountName, " +
			"PersistentVolumeClaim spec/data/claimName",
		"tokenSecretRef: {properties: {name: TEXT, namespace: TEXT}}": "qualified Secret spec/tokenSecretRef/name",
		"a: {$ref: '#/definitions/io.k8s.api.core.v1.SecretKeySelector'}, " +
			"b: {$ref: '#/definitions/io.k8s.api.core.v1.ConfigMapKeySelector'}": "Secret spec/a/name, ConfigMap spec/b/name",
		"image: TEXT, imageName: TEXT, initImage: TEXT": "image spec/image, image spec/imageName, image spec/initImage",
		// These name what the operator writes, what lies in a vault, and no image.
		"secretName: TEXT, secret: {properties: {name: TEXT, version: TEXT}}, secrets: {items: NAMED}": "",
		"image: NAMED, imagePullPolicy: TEXT, containers: {items: {properties: {image: TEXT}}}":        "",
	} {
		k := learnt(t, newSet(t), properties)
		var got []string
		for _, group := range k.References {
			for _, at := range group.Paths {
				got = append(got, map[bool]string{true: "qualified "}[group.Qualified]+group.To[0]+" "+at)
			}
		}
		for _, at := range k.Images {
			got = append(got, "image "+at)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", properties, got, want)
		}
	}
}

func TestLearnIdentities(t *testing.T) {
	by := func(key string) kinds.List { return kinds.List{Keys: []string{key}} }
	optional := kinds.List{Keys: []string{"name"}, Optional: true}
	for properties, want := range map[string]lists{
		"a: {x-kubernetes-list-type: atomic, items: {required: [name, b], properties: {name: TEXT, b: TEXT}}}": {
			"spec/a": by("name"),
		},
		"a: {items: {required: [size, zone], properties: {size: {type: integer}, zone: TEXT, b: {items: NAMED}}}}": {
			"spec/a": by("zone"), "spec/a/b": optional,
		},
		"volumeMounts: {items: {required: [name, mountPath], properties: {name: TEXT, mountPath: TEXT}}}": {
			"spec/volumeMounts": by("mountPath"),
		},
		"a: {items: {required: [b, c], properties: {b: TEXT, c: TEXT, d: {items: NAMED}}}}":    nil,
		"a: {items: {required: [b], properties: {b: {type: string, enum: [x]}}}}":              nil,
		"a: {items: {required: [image], properties: {image: TEXT}}}, b: {items: TEXT}":         nil,
		"parentRefs: {items: NAMED}, sources: {items: {properties: {name: TEXT, kind: TEXT}}}": nil,
		"template: TEMPLATE": nil,
	} {
		set := newSet(t)
		if got := learnt(t, set, properties).Lists; len(got) > 0 {
			t.Errorf("%s: %v merge without the flag", properties, got)
		}
		set.MergeLists = true
		if diff := cmp.Diff(want, set.kinds()[0].Lists, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: (-want +got):\n%s", properties, diff)
		}
	}
}
