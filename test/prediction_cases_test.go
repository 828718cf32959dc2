package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

const thingCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.prediction.example.com}
spec:
  group: prediction.example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, default: 3}
              tags: {type: array, items: {type: string}}
              settings: {type: object, additionalProperties: {type: string}}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, value: {type: string}}}
`

// A caseMaker draws from few keys and values, so that two objects of a kind have some fields in common.
type caseMaker struct{ *rand.Rand }

func pick[T any](g caseMaker, values ...T) T { return values[g.IntN(len(values))] }

// mostly returns the first value, for a field that cannot be updated.
func mostly[T any](g caseMaker, usual, rare T) T {
	return pick(g, usual, usual, usual, usual, usual, usual, usual, rare)
}

func (g caseMaker) word() string { return pick(g, "a", "b", "c") }

// names returns one to three different words.
func (g caseMaker) names() (names []string) {
	for _, i := range g.Perm(3)[:1+g.IntN(3)] {
		names = append(names, string(rune('a'+i)))
	}
	return names
}

func (g caseMaker) words(value func() string) manifest.Fields {
	fields := manifest.Fields{}
	for _, name := range g.names()[g.IntN(2):] {
		fields[name] = value()
	}
	return fields
}

func (g caseMaker) named(item func(name string) manifest.Fields) (items []manifest.Fields) {
	for _, name := range g.names() {
		items = append(items, item(name))
	}
	return items
}

// some returns the fields, with those whose key ends in ? left to chance.
func (g caseMaker) some(pairs ...any) manifest.Fields {
	fields := manifest.Fields{}
	for i := 0; i < len(pairs); i += 2 {
		if key, optional := strings.CutSuffix(pairs[i].(string), "?"); !optional || g.IntN(2) == 0 {
			fields[key] = pairs[i+1]
		}
	}
	return fields
}

func (g caseMaker) variables() []manifest.Fields {
	return g.named(func(name string) manifest.Fields { return g.some("name", name, "value?", g.word()) })
}

func (g caseMaker) podSpec() manifest.Fields {
	containers := g.named(func(name string) manifest.Fields {
		probe := pick(g, mapping("grpc", mapping("port", 9)), mapping("httpGet", mapping("port", 80)))
		own := mapping("name", "POD", "valueFrom", mapping("fieldRef", mapping("fieldPath", "metadata.name")))
		env := mostly(g, g.variables(), append(g.variables(), own))
		return g.some("name", name, "image", "app:"+pick(g, "a", "b", "latest"), "env?", env, "args?", g.names(),
			"resources?", mapping("requests", mapping("cpu", pick[any](g, 0.5, "500m", 1))), "imagePullPolicy?", "Always",
			"ports?", []any{g.some("containerPort", 80+g.IntN(2), "name?", "http")}, "readinessProbe?", probe)
	})
	volume := pick(g, mapping("name", "v", "configMap", mapping("name", "c")), mapping("name", "v", "emptyDir", mapping()))
	return g.some("containers", containers, "nodeSelector?", g.words(g.word), "serviceAccountName?", g.word(),
		"volumes?", []any{volume}, "tolerations?", []any{mapping("key", g.word(), "operator", "Exists")})
}

func (g caseMaker) workload(more ...any) manifest.Fields {
	app := mapping("app", mostly(g, "x", "y"))
	template := mapping("metadata", g.some("labels", app, "annotations?", g.words(g.word)), "spec", g.podSpec())
	return mapping("spec", g.some(append(more, "selector", mapping("matchLabels", app), "template", template)...))
}

func (g caseMaker) jobSpec(pod manifest.Fields) manifest.Fields {
	pod["restartPolicy"] = "Never"
	return g.some("template", mapping("spec", pod), "parallelism?", 1+g.IntN(2), "activeDeadlineSeconds?", 60)
}

func (g caseMaker) claimSpec() manifest.Fields {
	return mapping("accessModes", []any{mostly(g, "ReadWriteOnce", "ReadOnlyMany")},
		"resources", mapping("requests", mapping("storage", mostly(g, pick(g, "2Gi", "2048Mi"), pick(g, "1Gi", "3Gi")))))
}

const rbac = "rbac.authorization.k8s.io"

// bodies make all but the metadata of each kind.
var bodies = map[string]func(g caseMaker) manifest.Fields{
	"v1 ConfigMap": func(g caseMaker) manifest.Fields { return mapping("data", g.words(g.word)) },
	"v1 Secret": func(g caseMaker) manifest.Fields {
		return g.some("stringData?", g.words(g.word), "data?", g.words(func() string { return pick(g, "eA==", "eQ==") }))
	},
	"v1 Service": func(g caseMaker) manifest.Fields {
		ports := g.named(func(name string) manifest.Fields {
			return g.some("name", name, "port", int(name[0]), "targetPort?", 1+g.IntN(3))
		})
		return mapping("spec", g.some("ports", ports, "selector?", g.words(g.word), "sessionAffinity?", "ClientIP"))
	},
	"v1 PersistentVolumeClaim": func(g caseMaker) manifest.Fields { return mapping("spec", g.claimSpec()) },
	"apps/v1 Deployment": func(g caseMaker) manifest.Fields {
		return g.workload("replicas?", g.IntN(4), "strategy?", mapping("type", mostly(g, "RollingUpdate", "Recreate")))
	},
	"apps/v1 DaemonSet": func(g caseMaker) manifest.Fields {
		return g.workload("updateStrategy?", mapping("type", pick(g, "OnDelete", "RollingUpdate")))
	},
	"apps/v1 StatefulSet": func(g caseMaker) manifest.Fields {
		claim := mapping("metadata", mapping("name", "data"), "spec", g.claimSpec())
		return g.workload("replicas?", g.IntN(4), "serviceName", "s", "volumeClaimTemplates", []any{claim},
			"updateStrategy?", mapping("rollingUpdate", mapping("partition", g.IntN(3))))
	},
	"batch/v1 Job": func(g caseMaker) manifest.Fields {
		pod := mapping("containers", []any{mapping("name", "a", "image", "app:a")})
		return mapping("spec", g.jobSpec(mostly(g, pod, g.podSpec())))
	},
	"batch/v1 CronJob": func(g caseMaker) manifest.Fields {
		return mapping("spec", g.some("schedule", pick(g, "@daily", "@hourly"), "suspend?", g.IntN(2) == 0,
			"jobTemplate", mapping("spec", g.jobSpec(g.podSpec()))))
	},
	"networking.k8s.io/v1 Ingress": func(g caseMaker) manifest.Fields {
		rules := g.named(func(name string) manifest.Fields {
			backend := mapping("service", mapping("name", g.word(), "port", mapping("number", 80)))
			return mapping("host", name+".example", "http",
				mapping("paths", []any{mapping("path", "/", "pathType", "Prefix", "backend", backend)}))
		})
		return mapping("spec", g.some("rules", rules, "ingressClassName?", g.word(),
			"tls?", []any{mapping("hosts", g.names())}))
	},
	rbac + "/v1 Role": func(g caseMaker) manifest.Fields {
		return g.some("rules?", g.named(func(name string) manifest.Fields {
			return mapping("apiGroups", []any{""}, "resources", []any{name}, "verbs", g.names())
		}))
	},
	rbac + "/v1 RoleBinding": func(g caseMaker) manifest.Fields {
		subjects := g.named(func(name string) manifest.Fields {
			return g.some("kind", "User", "name", name, "apiGroup?", rbac)
		})
		return g.some("subjects?", subjects,
			"roleRef", mapping("apiGroup", rbac, "kind", "Role", "name", mostly(g, "a", "b")))
	},
	"prediction.example.com/v1 Thing": func(g caseMaker) manifest.Fields {
		return mapping("spec", g.some("size?", 1+g.IntN(3), "tags?", g.names(), "settings?", g.words(g.word),
			"parts?", g.variables()))
	},
}

// cases returns two versions of count objects of each kind. One in four stays the same. marks are annotations, of which
// each object may get one.
func (g caseMaker) cases(count int, marks ...manifest.Fields) (before, after []*manifest.Object) {
	for _, kind := range slices.Sorted(maps.Keys(bodies)) {
		for range count {
			name, mark := fmt.Sprintf("case-%04d", len(before)), pick(g, append(marks, nil, nil)...)
			if kind == "v1 PersistentVolumeClaim" { // a forced replace would wait for a controller to remove its finalizer
				mark = nil
			}
			version := func() *manifest.Object {
				fields, annotations := bodies[kind](g), g.words(g.word)
				maps.Copy(annotations, mark)
				fields["apiVersion"], fields["kind"], _ = strings.Cut(kind, " ")
				fields["metadata"] = g.some("name", name, "labels?", g.words(g.word), "annotations", annotations)
				o := manifest.New(nil)
				if err := json.Unmarshal([]byte(asJSON(fields)), &o.Object); err != nil {
					panic(err)
				}
				return o
			}
			old := version()
			before, after = append(before, old), append(after, pick(g, old, version(), version(), version()))
		}
	}
	return before, after
}

// editByHand changes a live object as a person might.
func (g caseMaker) editByHand(o *manifest.Object) {
	set := func(fields manifest.Fields, key, inner string, value any) {
		fields[key] = maps.Collect(maps.All(manifest.Get[manifest.Fields](fields, key)))
		manifest.Get[manifest.Fields](fields, key)[inner] = value
	}
	key, spec := pick(g, "a", "hand"), manifest.Get[manifest.Fields](o.Object, "spec")
	switch kind := o.GetKind(); {
	case g.IntN(3) == 0:
		set(manifest.Get[manifest.Fields](o.Object, "metadata"), pick(g, "labels", "annotations"), key, "edited")
	case kind == "ConfigMap" || kind == "Secret":
		set(o.Object, "data", key, "ZWRpdGVk")
	case kind == "Thing":
		set(spec, "settings", key, "edited")
	case kind == "CronJob":
		spec["suspend"] = true
	case kind == "Service":
		set(spec, "selector", key, "edited")
	case spec["replicas"] != nil && g.IntN(2) == 0:
		spec["replicas"] = int64(7)
	case o.GroupVersionKind().Group == "apps":
		container := manifest.Get[[]any](spec, "template", "spec", "containers")[0].(manifest.Fields)
		container["env"] = append(manifest.Get[[]any](container, "env"), mapping("name", "HAND", "value", "1"))
	}
}
