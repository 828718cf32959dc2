package bench

import (
	"fmt"
	"strings"
)

// A shape is a way to write a fleet. In its texts, APP stands for the name of an app.
type shape struct {
	name    string
	objects string // more objects for each app
	fields  string // more fields for each app's kustomization

	// If instance is set, the apps share one base, and these fields tell them apart.
	instance string

	overlay   string // the overlay's fields, which may end with the key of a list
	entry     string // each app's item in that list
	component string // each app's Component, in components/APP
}

const (
	inNamespace = "namespace: env0\n"
	imageEntry  = "- name: example.test/APP\n  newTag: '2.0'\n"
	replicas    = "  patch: |-\n    apiVersion: apps/v1\n    kind: Deployment\n    metadata:\n      name: APP\n" +
		"    spec:\n      replicas: 2\n"
	byName = "- target:\n    kind: Deployment\n    name: APP\n"

	clusterAccess = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: APP
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- kind: ServiceAccount
  name: APP
  namespace: default
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: APP
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: APP-own
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: APP}
subjects:
- kind: ServiceAccount
  name: APP
`
	monitor = `---
apiVersion: example.test/v1
kind: Monitor
metadata:
  name: APP
spec:
  service: APP
  interval: 60s
`
	monitorPatch = `- target: {kind: Monitor, name: APP}
  patch: |-
    apiVersion: example.test/v1
    kind: Monitor
    metadata:
      name: APP
    spec:
      paths: [/metrics]
`
	replacement = `- source:
    kind: Service
    name: APP
  targets:
  - select:
      kind: Deployment
      name: APP
    fieldPaths:
    - spec.template.spec.containers.[name=main].env.[name=MODE].value
`
)

func shapes() []shape {
	const patches, images = inNamespace + "patches:\n", inNamespace + "images:\n"
	return []shape{
		{name: "Plain", overlay: environmentFields(0)},
		{name: "Images", overlay: images, entry: imageEntry},
		{name: "MergePatches", overlay: patches, entry: byName + replicas},
		{
			name: "JSONPatches", overlay: patches,
			entry: byName + "  patch: |-\n    - op: add\n      path: /spec/replicas\n      value: 2\n",
		},
		{
			name: "PatchesByLabel", fields: "labels:\n- pairs:\n    app: APP\n", overlay: patches,
			entry: "- target:\n    kind: Deployment\n    labelSelector: app=APP\n" + replicas,
		},
		{name: "Replacements", overlay: inNamespace + "replacements:\n", entry: replacement},
		{
			name: "Components", overlay: inNamespace + "components:\n", entry: "- ../../components/APP\n",
			component: "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nimages:\n" + imageEntry,
		},
		{name: "Prefixes", instance: "namePrefix: APP-\n", overlay: inNamespace + "namePrefix: prod-\n"},
		{name: "Namespaces", instance: "namespace: APP\n"},
		{name: "PrefixesAndNamespaces", objects: clusterAccess, instance: "namePrefix: APP-\nnamespace: APP\n"},
		{name: "CustomResources", objects: monitor, overlay: patches, entry: monitorPatch},
		{name: "OriginAnnotations", overlay: "buildMetadata: [originAnnotations]\n" + images, entry: imageEntry},
	}
}

// write fills the directory of a fleet, and returns the overlay to build.
func (s shape) write(f fleet) string {
	if s.instance != "" {
		f.writeApp("shared", "web", s.objects, s.fields)
	}
	for i := range f.apps {
		name := fmt.Sprint("app", i)
		if s.instance == "" {
			f.writeApp("apps/"+name, name, s.objects, s.fields)
		} else {
			f.write("apps/"+name+"/kustomization.yaml",
				"resources:\n- ../../shared\n"+strings.ReplaceAll(s.instance, "APP", name))
		}
		if s.component != "" {
			f.write("components/"+name+"/kustomization.yaml", strings.ReplaceAll(s.component, "APP", name))
		}
	}
	f.writeBase()
	return f.writeOverlay("env0", s.overlay+f.each(s.entry))
}
