package validate

import (
	"fmt"
	"strings"
	"testing"

	"kmt/internal/manifest"
)

// object reads the entries of a flow mapping, and names the object if they do not.
func object(t *testing.T, entries string) *manifest.Object {
	t.Helper()
	data, err := manifest.Whole("test", []byte("{"+entries+"}")).Decode()
	if err != nil {
		t.Fatalf("%s: %v", entries, err)
	}
	o := manifest.New(data.(manifest.Fields))
	if o.GetName() == "" {
		o.SetName("web")
	}
	return o
}

// summary lists faults as "path code, path code".
func summary(faults []Fault) string {
	var items []string
	for _, f := range faults {
		items = append(items, fmt.Sprint(f.Path, " ", f.Code))
	}
	return strings.Join(items, ", ")
}

// A table holds what goes in place of the %s of a template, and the faults wanted.
type table []struct{ entries, want string }

// check puts prefix before each wanted path.
func (tests table) check(t *testing.T, template, prefix string) {
	t.Helper()
	for _, test := range tests {
		faults, known := Builtin(object(t, fmt.Sprintf(template, test.entries)), LatestMinor)
		want := test.want
		if want != "" {
			want = prefix + strings.ReplaceAll(want, ", ", ", "+prefix)
		}
		if got := summary(faults); !known || got != want {
			t.Errorf(template+"\ngot  %s\nwant %s", test.entries, got, want)
		}
	}
}

const (
	pod        = "apiVersion: v1, kind: Pod, "
	containers = "containers: [{name: a, image: app}]"
	container  = pod + "spec: {volumes: [{name: v}], containers: [{name: a, image: app, %s}]}"
	inA        = "spec.containers[name=a]."
)

func TestContainers(t *testing.T) {
	table{
		{"ports: [{name: http, containerPort: 80}], volumeMounts: [{name: v, mountPath: /v}]", ""},
		{"imagePullPolicy: always", "imagePullPolicy invalid-value"},
		{"ports: [{containerPort: 65535}, {containerPort: 65536}]", "ports[1].containerPort invalid-value"},
		{"ports: [{name: prometheus-metrics, containerPort: 80}]", "ports[name=prometheus-metrics].name invalid-value"},
		{"volumeMounts: [{name: w, mountPath: /v}]", "volumeMounts[name=w].name missing-volume"},
		{"volumeMounts: [{name: v, mountPath: /v, subPath: ../a}]", "volumeMounts[name=v].subPath invalid-value"},
		{`env: [{name: A, value: "", valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}]`, ""},
		{"env: [{name: A, value: b, valueFrom: {secretKeyRef: {name: s, key: k}}}]", "env[name=A].valueFrom invalid-value"},
		{"env: [{name: A, valueFrom: {secretKeyRef: {name: s}}}]", "env[name=A].valueFrom.secretKeyRef.key missing-field"},
		{"livenessProbe: {periodSeconds: 5}", "livenessProbe missing-field"},
		{"livenessProbe: {tcpSocket: {port: 80}, successThreshold: 2}", "livenessProbe.successThreshold invalid-value"},
		{"readinessProbe: {tcpSocket: {port: http}, successThreshold: 2}", ""},
		{"readinessProbe: {httpGet: {port: '80'}}", "readinessProbe.httpGet.port invalid-value"},
		{"securityContext: {privileged: true, allowPrivilegeEscalation: false}",
			"securityContext.allowPrivilegeEscalation invalid-value"},
	}.check(t, container, inA)
}

func TestResources(t *testing.T) {
	table{
		{"requests: {cpu: 0.5, memory: 1G}, limits: {cpu: 500m, memory: 1Gi, example.com/gpu: 1}", ""},
		{"requests: {memory: 1Gi}, limits: {memory: 1G}", "requests.memory invalid-value"},
		{"requests: {cpu: 0.0009}, limits: {cpu: 0.0001}", ""},
		{"requests: {cpu: -1}", "requests.cpu invalid-value"},
		{"limits: {memory: 1GB}", "limits.memory invalid-value"},
		{"limits: {gpu: 1}", "limits.gpu unknown-field"},
	}.check(t, fmt.Sprintf(container, "resources: {%s}"), inA+"resources.")
}

func TestPods(t *testing.T) {
	const probed = "name: b, image: app, startupProbe: {tcpSocket: {port: 80}}"
	table{
		{"tolerations: [{operator: Exists}], volumes: [{name: v, emptyDir: {}}]", ""},
		{"initContainers: [{name: a, image: app}]", "initContainers[name=a].name invalid-value"},
		{"initContainers: [{name: b}]", "initContainers[name=b].image missing-field"},
		{"initContainers: [{" + probed + "}]", "initContainers[name=b].startupProbe invalid-value"},
		{"initContainers: [{" + probed + ", restartPolicy: Always}]", ""},
		{"dnsPolicy: None, dnsConfig: {}", "dnsConfig.nameservers missing-field"},
		{"tolerations: [{key: a, operator: Exists, value: b}]", "tolerations[0].value invalid-value"},
		{"volumes: [{name: v, emptyDir: {}, hostPath: {path: /a}}]", "volumes[name=v].hostPath invalid-value"},
		{"volumes: [{name: v, secret: {secretName: s, defaultMode: 0644}}]", ""},
		{"volumes: [{name: v, secret: {secretName: s, defaultMode: 644}}]",
			"volumes[name=v].secret.defaultMode invalid-value"},
	}.check(t, pod+"spec: {"+containers+", %s}", "spec.")
	table{
		{"accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}", ""},
		{"resources: {requests: {storage: 0}}", "accessModes missing-field, resources.requests.storage invalid-value"},
	}.check(t, "apiVersion: v1, kind: PersistentVolumeClaim, spec: {%s}", "spec.")
}

func TestWorkloads(t *testing.T) {
	template := func(spec string) string { return "template: {metadata: {labels: {app: a}}, spec: {" + spec + "}}" }
	const selector = "selector: {matchLabels: {app: a}}, "
	plain, once := template(containers), template(containers+", restartPolicy: Never")
	mounted := selector + template("containers: [{name: a, image: app, volumeMounts: [{name: v, mountPath: /v}]}]")
	table{
		{selector + plain + ", replicas: 0", ""},
		{selector + plain + ", replicas: -1", "replicas invalid-value"},
		{plain, "selector missing-field"},
		{"selector: {matchLabels: {app: b}}, " + plain, "selector.matchLabels.app selector-mismatch"},
		{"selector: {matchExpressions: [{key: app, operator: Exists}]}, " + plain, ""},
		{selector + once, "template.spec.restartPolicy invalid-value"},
		{selector + plain + ", strategy: {type: Recreate, rollingUpdate: {}}", "strategy.rollingUpdate invalid-value"},
		{selector + plain + ", strategy: {rollingUpdate: {maxUnavailable: 0}}", ""},
		{selector + plain + ", strategy: {rollingUpdate: {maxSurge: 0%, maxUnavailable: 0}}",
			"strategy.rollingUpdate.maxUnavailable invalid-value"},
	}.check(t, "apiVersion: apps/v1, kind: Deployment, spec: {%s}", "spec.")
	table{
		{mounted, "template.spec.containers[name=a].volumeMounts[name=v].name missing-volume"},
		{mounted + ", volumeClaimTemplates: [{metadata: {name: v}, " +
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]", ""},
	}.check(t, "apiVersion: apps/v1, kind: StatefulSet, spec: {%s}", "spec.")
	table{
		{"schedule: '0 * * * *', jobTemplate: {spec: {" + once + "}}", ""},
		{"schedule: '0 0 * * * *', jobTemplate: {spec: {" + once + "}}", "schedule invalid-value"},
		{"schedule: '@daily', jobTemplate: {spec: {" + plain + "}}",
			"jobTemplate.spec.template.spec.restartPolicy missing-field"},
	}.check(t, "apiVersion: batch/v1, kind: CronJob, spec: {%s}", "spec.")
	table{
		{"minReplicas: 2, maxReplicas: 2", ""},
		{"minReplicas: 3, maxReplicas: 2", "maxReplicas invalid-value"},
	}.check(t, "apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, "+
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, %s}", "spec.")
}

func TestNetwork(t *testing.T) {
	table{
		{"ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP, targetPort: dns}]", ""},
		{"ports: [{name: a, port: 53}, {name: b, port: 53, protocol: TCP}]", "ports[name=b].port invalid-value"},
		{"ports: [{name: a, port: 80}, {port: 81}]", "ports[1].name missing-field"},
		{"ports: [{port: 80, nodePort: 30080}]", "ports[0].nodePort invalid-value"},
		{"ports: [{port: 80, nodePort: 30080}], type: NodePort", ""},
		{"ports: [{port: 80}], clusterIP: None, type: NodePort", "clusterIP invalid-value"},
		{"clusterIP: None", ""},
		{"type: ClusterIP", "ports missing-field"},
		{"type: ExternalName", "externalName missing-field"},
	}.check(t, "apiVersion: v1, kind: Service, spec: {%s}", "spec.")
	table{
		{"path: /, pathType: Prefix", ""},
		{"pathType: ImplementationSpecific", ""},
		{"path: /", "pathType missing-field"},
		{"path: api, pathType: Exact", "path invalid-value"},
	}.check(t, "apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{host: '*.example.com', "+
		"http: {paths: [{backend: {service: {name: web, port: {number: 80}}}, %s}]}}]}", "spec.rules[0].http.paths[0].")
	table{
		{"podSelector: {}, namespaceSelector: {}", ""},
		{"podSelector: {}, ipBlock: {cidr: 10.0.0.0/8}", "ipBlock invalid-value"},
		{"ipBlock: {cidr: 10.0.0.1}", "ipBlock.cidr invalid-value"},
	}.check(t, "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{from: [{%s}]}]}",
		"spec.ingress[0].from[0].")
}

func TestConfig(t *testing.T) {
	const tls = "kind: Secret, type: kubernetes.io/tls, data: {tls.crt: YQ==}"
	table{
		{"kind: ConfigMap, data: {app.conf: a}, binaryData: {b: YQ==}", ""},
		{"kind: ConfigMap, data: {a/b: c}", `data["a/b"] invalid-value`},
		{"kind: ConfigMap, data: {a: b}, binaryData: {a: YQ==}", "binaryData.a invalid-value"},
		{"kind: Secret, data: {a: 'not base64'}", "data.a invalid-value"},
		{tls, "type missing-field"},
		{tls + ", stringData: {tls.key: a}", ""},
		{"kind: Secret, type: kubernetes.io/basic-auth, stringData: {password: a}", ""},
		{"kind: Secret, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e30=}", ""},
		{"kind: Secret, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: YQ==}", "type invalid-value"},
	}.check(t, "apiVersion: v1, %s", "")
}

func TestAccess(t *testing.T) {
	const view, account = "roleRef: {kind: ClusterRole, name: view}, ", "subjects: [{kind: ServiceAccount, name: a}]"
	table{
		{"kind: Role, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]", ""},
		{"kind: Role, rules: [{resources: [pods]}]", "rules[0].apiGroups missing-field, rules[0].verbs missing-field"},
		{"kind: Role, rules: [{nonResourceURLs: [/a], verbs: [get]}]", "rules[0].nonResourceURLs invalid-value"},
		{"kind: ClusterRole, rules: [{nonResourceURLs: [/a], verbs: [get]}]", ""},
		{"kind: RoleBinding, " + view + account, ""},
		{"kind: ClusterRoleBinding, " + view + account, "subjects[name=a].namespace missing-field"},
		{"kind: ClusterRoleBinding, roleRef: {kind: Role, name: a}", "roleRef.kind invalid-value"},
	}.check(t, "apiVersion: rbac.authorization.k8s.io/v1, %s", "")
	table{
		{"sideEffects: None, clientConfig: {service: {name: a, namespace: b}}", ""},
		{"sideEffects: Some, clientConfig: {url: 'http://example.com'}",
			"clientConfig.url invalid-value, sideEffects invalid-value"},
	}.check(t, "apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, "+
		"webhooks: [{name: a.example.com, admissionReviewVersions: [v1], %s}]", "webhooks[name=a.example.com].")
}

func TestMetadata(t *testing.T) {
	table{
		{"name: a.b, labels: {example.com/a: ''}, annotations: {Example.com/a: any text}", ""},
		{"name: Web", "name invalid-value"},
		{"namespace: a.b", "namespace invalid-value"},
		{"labels: {a: " + strings.Repeat("x", 63) + ", b: " + strings.Repeat("x", 64) + "}", "labels.b invalid-value"},
		{"ownerReferences: [{apiVersion: v1, kind: Pod, name: a}]", "ownerReferences[name=a].uid missing-field"},
	}.check(t, "apiVersion: v1, kind: ConfigMap, metadata: {%s}", "metadata.")
	table{
		{"v1, kind: Namespace, metadata: {name: a.b}", "metadata.name invalid-value"},
		{"v1, kind: Namespace, metadata: {namespace: Not_Used}", ""},
		{"rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'system:Web'}", ""},
	}.check(t, "apiVersion: %s", "")
}

func TestDefinitions(t *testing.T) {
	const name, schema = "metadata: {name: widgets.example.com}, ", "schema: {openAPIV3Schema: {type: object}}"
	spec := func(version string) string {
		return "spec: {group: example.com, scope: Cluster, names: {plural: widgets, kind: Widget}, " +
			"versions: [{name: v1, served: true, " + version + "}]}"
	}
	table{
		{name + spec("storage: true, "+schema), ""},
		{spec("storage: true, " + schema), "metadata.name invalid-value"},
		{name + spec(schema), "spec.versions invalid-value"},
		{name + spec("storage: true"), "spec.versions[name=v1].schema.openAPIV3Schema missing-field"},
		{name + spec("storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {}}}}"),
			"spec.versions[name=v1].schema.openAPIV3Schema.properties.a.type missing-field"},
	}.check(t, "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, %s", "")
}

func TestShape(t *testing.T) {
	table{
		{"args: null, resources: {}", ""},
		{"Args: [a]", "Args unknown-field"},
		{"args: a, tty: 'true'", "args wrong-type, tty wrong-type"},
		{"env: [{name: A, value: yes}]", "env[name=A].value wrong-type"},
		{"ports: [{containerPort: '80'}]", "ports[0].containerPort wrong-type"},
		{"ports: [{containerPort: 4294967376}]", "ports[0].containerPort wrong-type"},
		{"ports: [{containerPrt: 80}]", "ports[0].containerPrt unknown-field"}, // and not missing as well
		{"ports: [null]", "ports[0].containerPort missing-field"},
	}.check(t, container, inA)
	table{
		{"conditions: [{}], podIP: unknown", ""},
		{"phase: 1", "phase wrong-type"},
	}.check(t, pod+"spec: {"+containers+"}, status: {%s}", "status.")
}

func TestServiceNameMayStartWithADigitInNewReleases(t *testing.T) {
	service := object(t, "apiVersion: v1, kind: Service, metadata: {name: 1abc}, spec: {ports: [{port: 80}]}")
	for minor, want := range map[int]string{30: "metadata.name invalid-value", LatestMinor: ""} {
		if faults, _ := Builtin(service, minor); summary(faults) != want {
			t.Errorf("1.%d: got %q, want %q", minor, summary(faults), want)
		}
	}
}

func TestCustomKindIsNotBuiltin(t *testing.T) {
	if faults, known := Builtin(object(t, "apiVersion: example.com/v1, kind: Pod"), LatestMinor); known || faults != nil {
		t.Errorf("got %v, %t", faults, known)
	}
}
