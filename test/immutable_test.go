package test

import (
	"fmt"
	"strings"
	"testing"
)

// A review has no server to ask. Each edit here is made in a repository and on a real one, and the verdicts must agree.
func TestReviewKnowsWhichUpdatesTheServerRefuses(t *testing.T) {
	t.Parallel()
	const (
		pods       = "template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: m, image: i}]}}"
		deployment = "apps/v1 Deployment spec: {" + pods + ", %s}"
		set        = "apps/v1 StatefulSet spec: {selector: {matchLabels: {a: b}}, " + pods + ", %s}"
		job        = "batch/v1 Job spec: {template: {spec: {restartPolicy: Never, containers: [{name: m, %s}]}}}"
		service    = "v1 Service spec: {ports: [{port: 80}], %s}"
		size       = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
		claim      = "v1 PersistentVolumeClaim spec: {" + size + ", %s}"
		volume     = "v1 PersistentVolume spec: {accessModes: [ReadWriteOnce], %s}"
		class      = "storage.k8s.io/v1 StorageClass provisioner: example.com/p, %s"
		templates  = "volumeClaimTemplates: [{metadata: {name: d}, spec: {" + size
		nfs        = "nfs: {server: s, path: /a}, capacity: {storage: 1Gi}"
	)
	cases := [][3]string{
		{deployment, "selector: {matchLabels: {a: b}}", "selector: {matchLabels: {a: b, c: d}}"},
		{deployment, "selector: {matchLabels: {a: b}}", "selector: {matchLabels: {a: b}, matchExpressions: []}"},
		{deployment, "selector: {matchLabels: {a: b}}", "selector: {matchLabels: {a: b}}, replicas: 3"},
		{set, "serviceName: a", "serviceName: b"},
		{set, "", "serviceName: b"},
		{set, "", "podManagementPolicy: OrderedReady"},
		{set, "", "podManagementPolicy: Parallel"},
		{set, "", templates + "}}]"},
		{set, templates + "}}]", ""},
		{set, templates + "}}]", templates + ", volumeMode: Filesystem}, apiVersion: v1, kind: PersistentVolumeClaim}]"},
		{set, templates + "}}]", strings.Replace(templates, "1Gi", "1024Mi", 1) + "}}]"},
		{set, templates + "}}]", strings.Replace(templates, "1Gi", "2Gi", 1) + "}}]"},
		{set, templates + "}}]", templates + ", storageClassName: fast}}]"},
		{job, "image: 'i:1'", "image: 'i:2'"},
		{job, "image: 'i:1'", "image: 'i:1', imagePullPolicy: IfNotPresent, resources: {}"},
		{job, "image: 'i:1'", "image: 'i:1', args: [a]"},
		{job, "image: i, resources: {limits: {cpu: 500m}}", "image: i, resources: {limits: {cpu: 0.5}}"},
		{service, "", "clusterIP: None"},
		{service, "clusterIP: None", ""},
		{service, "", "type: NodePort"},
		{service, "type: ExternalName, externalName: a.example", "clusterIP: None"},
		{claim, "storageClassName: a", "storageClassName: b"},
		{claim, "", "volumeMode: Filesystem"},
		{claim, "", "volumeMode: Block"},
		{claim, "", "volumeName: v"},
		{claim, "volumeName: v", "volumeName: w"},
		{claim, "", "dataSourceRef: {apiGroup: example.com, kind: Restore, name: r}"},
		{claim, "", "selector: {matchLabels: {a: b}}"},
		{"v1 PersistentVolumeClaim spec: {%s}", size, strings.Replace(size, "1Gi", "1Mi", 1)},
		{volume, nfs, strings.Replace(nfs, "/a", "/b", 1)},
		{volume, nfs, strings.Replace(nfs, "1Gi", "2Gi", 1) + ", volumeMode: Filesystem"},
		{class, "", "parameters: {a: b}"},
		{class, "", "reclaimPolicy: Retain"},
		{class, "", "reclaimPolicy: Delete, volumeBindingMode: Immediate, allowVolumeExpansion: true"},
		{"v1 ConfigMap %s", "immutable: true, data: {a: b}", "immutable: true, data: {a: c}"},
		{"v1 ConfigMap %s", "data: {a: b}", "immutable: true, data: {a: c}"},
		{"v1 Secret %s", "immutable: true, stringData: {a: b}", "immutable: true, data: {a: Yg==}"},
		{"v1 Secret %s", "immutable: true, stringData: {a: b}", "immutable: true, stringData: {a: c}"},
		{"v1 Secret %s", "", "type: Opaque"},
		{"v1 Secret %s", "", "type: example.com/own"},
		{"rbac.authorization.k8s.io/v1 RoleBinding roleRef: {kind: Role, %s}", "name: a", "name: b"},
		{"rbac.authorization.k8s.io/v1 RoleBinding roleRef: {kind: Role, %s}", "name: a",
			"name: a, apiGroup: rbac.authorization.k8s.io"},
		{"rbac.authorization.k8s.io/v1 RoleBinding roleRef: {kind: Role, %s}", "name: a, apiGroup: ''",
			"name: a, apiGroup: rbac.authorization.k8s.io"},
		{"discovery.k8s.io/v1 EndpointSlice endpoints: [], %s", "addressType: IPv4", "addressType: IPv6"},
		{"v1 ResourceQuota spec: {hard: {pods: 99}, %s}", "", "scopes: [BestEffort]"},
		{"networking.k8s.io/v1 IngressClass spec: {%s}", "controller: example.com/a", "controller: example.com/b"},
		{"node.k8s.io/v1 RuntimeClass %s", "handler: a", "handler: b"},
		{"scheduling.k8s.io/v1 PriorityClass %s", "value: 1", "value: 2"},
	}
	l := newLab(t)
	nameOf := func(i int) string { return fmt.Sprintf("%s-%02d", l.namespace, i) }
	var sides [2]string
	for i, one := range cases {
		for side := range sides {
			parts := strings.SplitN(fmt.Sprintf(one[0], one[1+side]), " ", 3)
			sides[side] += fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", parts[0], parts[1],
				nameOf(i), parts[2])
		}
	}
	l.kubectl(t, sides[0], "apply", "-f", "-")
	accepted := l.tryKubectl(t, sides[1], "apply", "-f", "-", "-o", "name").stdout

	c := newCheckout(t, "all.yaml", sides[0])
	c.write("all.yaml", sides[1])
	review := run(t, "", kmtPath, "diff", c.dir, "--base", "HEAD", "-o", "summary").stdout
	refused := 0
	for i, one := range cases {
		isRefused := !strings.Contains(accepted, "/"+nameOf(i))
		if isRefused != strings.Contains(review, nameOf(i)+": apply will fail: needs a replace") {
			t.Errorf("%s\nfrom %q to %q: the server refuses it: %v, and kmt says otherwise", one[0], one[1], one[2], isRefused)
		}
		refused += count(isRefused)
	}
	if refused < len(cases)/3 || refused > len(cases)*2/3 {
		t.Errorf("the server refuses %d of %d", refused, len(cases))
	}
}
