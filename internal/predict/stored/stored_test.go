package stored

import (
	"reflect"
	"testing"

	"kmt/internal/manifest"
)

func decode(t *testing.T, text string) any {
	t.Helper()
	data, err := manifest.Whole("test", []byte(text)).Decode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestNormalize(t *testing.T) {
	const (
		binding    = "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, "
		configMap  = "apiVersion: v1, kind: ConfigMap, "
		deployment = "apiVersion: apps/v1, kind: Deployment, "
		policy     = "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, "
		pod        = "apiVersion: v1, kind: Pod, "
		service    = "apiVersion: v1, kind: Service, "

		first, ports = "spec.containers[0].", "spec.ports"
		pullPolicy   = first + "imagePullPolicy"
		nodePort     = "spec: {type: NodePort, externalTrafficPolicy: Cluster, ports: [{port: 80, nodePort: 30080}]}"
		clusterIP    = "spec: {type: ClusterIP, externalTrafficPolicy: Cluster, ports: [{port: 80, nodePort: 30080}]}"
	)
	container := func(entries string) string { return "spec: {containers: [{name: a, " + entries + "}]}" }
	newer := container("future: {a: 1}, resources: {limits: {cpu: 0.5}}")
	// A want of null means that the field is absent.
	for name, test := range map[string]struct{ kind, live, after, path, want string }{
		"quantities": {pod, "", container("resources: {limits: {cpu: 0.5, memory: 1024Mi, a.io/gpu: 1}}"),
			first + "resources.limits", "{cpu: 500m, memory: 1Gi, a.io/gpu: '1'}"},
		"unknown field is kept":   {pod, "", newer, first + "future", "{a: 1}"},
		"beside an unknown field": {pod, "", newer, first + "resources.limits.cpu", "500m"},
		"wrong type":              {deployment, "", "spec: {replicas: two}", "spec", "{replicas: two}"},
		"custom kind":             {"apiVersion: a.io/v1, kind: Pod, ", "", "spec: {cpu: 0.5}", "spec", "{cpu: 0.5}"},
		"no status is made up":    {deployment, "", "spec: {}", "status", "null"},

		"replicas":      {deployment, "", "spec: {}", "spec.replicas", "1"},
		"zero replicas": {deployment, "", "spec: {replicas: 0}", "spec.replicas", "0"},
		"rolling update": {deployment, "", "spec: {strategy: {rollingUpdate: {maxSurge: 1}}}", "spec.strategy",
			"{type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 25%}}"},
		"recreate":       {deployment, "", "spec: {strategy: {type: Recreate}}", "spec.strategy", "{type: Recreate}"},
		"type of Secret": {"apiVersion: v1, kind: Secret, ", "", "", "type", "Opaque"},
		"tag":            {pod, "", container("image: 'app:1'"), pullPolicy, "IfNotPresent"},
		"latest":         {pod, "", container("image: 'app:latest'"), pullPolicy, "Always"},
		"port, no tag":   {pod, "", container("image: 'registry:5000/app'"), pullPolicy, "Always"},
		"digest": {pod, "",
			container("image: 'app@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'"),
			pullPolicy, "IfNotPresent"},
		"probe": {pod, "", container("livenessProbe: {httpGet: {port: 80}, periodSeconds: 5}"), first + "livenessProbe",
			"{httpGet: {port: 80, path: /, scheme: HTTP}, periodSeconds: 5, timeoutSeconds: 1, successThreshold: 1, " +
				"failureThreshold: 3}"},
		"file mode": {pod, "", "spec: {volumes: [{name: v, secret: {secretName: s}}]}",
			"spec.volumes[0].secret.defaultMode", "420"},

		"live default is kept": {policy, "spec: {ingress: [{ports: [{port: 80, protocol: TCP}]}]}",
			"spec: {ingress: [{ports: [{port: 81}]}]}", "spec.ingress[0].ports", "[{port: 81, protocol: TCP}]"},
		"live choice is dropped": {service, "spec: {ports: [{port: 53, protocol: UDP}]}", "spec: {ports: [{port: 53}]}",
			ports, "[{port: 53, protocol: TCP, targetPort: 53}]"},
		"items pair by name": {binding,
			"subjects: [{kind: User, name: u, apiGroup: rbac.authorization.k8s.io}, {kind: ServiceAccount, name: s}]",
			"subjects: [{kind: ServiceAccount, name: s}, {kind: User, name: u}]", "subjects",
			"[{kind: ServiceAccount, name: s}, {kind: User, name: u, apiGroup: rbac.authorization.k8s.io}]"},
		"data named protocol": {configMap, "data: {a: b, protocol: TCP}", "data: {a: b}", "data", "{a: b}"},
		"label named protocol": {configMap, "metadata: {labels: {a: b, protocol: TCP}}", "metadata: {labels: {a: b}}",
			"metadata.labels", "{a: b}"},

		"cluster IP is kept": {service, "spec: {clusterIP: 10.0.0.1}", "spec: {}", "spec.clusterIP", "10.0.0.1"},
		"node port is kept": {service, nodePort, "spec: {type: NodePort, ports: [{port: 81}]}", ports,
			"[{port: 81, protocol: TCP, targetPort: 81, nodePort: 30080}]"},
		"node port is chosen": {service, nodePort, "spec: {type: NodePort, ports: [{port: 80, nodePort: 30001}]}",
			ports + "[0].nodePort", "30001"},
		"port is renamed": {service, nodePort, "spec: {type: NodePort, ports: [{name: b, port: 80}]}",
			ports + "[0].nodePort", "null"},
		"NodePort gains a traffic policy": {service, "spec: {}", "spec: {type: NodePort}", "spec.externalTrafficPolicy",
			"Cluster"},
		"LoadBalancer gains node ports": {service, nodePort, "spec: {type: LoadBalancer}",
			"spec.allocateLoadBalancerNodePorts", "true"},
		"ClusterIP drops the node port":      {service, nodePort, clusterIP, ports + "[0].nodePort", "null"},
		"ClusterIP drops the traffic policy": {service, nodePort, clusterIP, "spec.externalTrafficPolicy", "null"},
	} {
		object := func(entries string) *manifest.Object {
			return manifest.New(decode(t, "{"+test.kind+entries+"}").(manifest.Fields))
		}
		path, err := manifest.ParsePath(test.path)
		if err != nil {
			t.Fatal(err)
		}
		got, steps := path.Lookup(Normalize(object(test.after), object(test.live)).Object)
		if steps < len(path) {
			got = nil
		}
		if steps < len(path)-1 || !reflect.DeepEqual(got, decode(t, test.want)) {
			t.Errorf("%s: %s is %v, want %s", name, test.path, got, test.want)
		}
	}
}
