package predict

import (
	"strings"
	"testing"

	"kmt/internal/predict/stored"
)

const (
	configMap  = "apiVersion: v1, kind: ConfigMap, "
	deployment = "apiVersion: apps/v1, kind: Deployment, "
	job        = "apiVersion: batch/v1, kind: Job, "
	pod        = "apiVersion: v1, kind: Pod, "
	secret     = "apiVersion: v1, kind: Secret, "
	service    = "apiVersion: v1, kind: Service, "
	widget     = "apiVersion: example.com/v1, kind: Widget, "
)

func TestChangedImmutable(t *testing.T) {
	const binding = "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, "
	const frozen, selector = "immutable: true, ", "spec: {selector: {matchLabels: {app: a}}}"
	for name, test := range map[string]struct{ kind, live, after, want string }{
		"selector":            {deployment, selector, "spec: {selector: {matchLabels: {app: b}}}", "spec.selector"},
		"same selector":       {deployment, selector, selector, ""},
		"replicas":            {deployment, "spec: {replicas: 1}", "spec: {replicas: 2}", ""},
		"cluster IP":          {service, "spec: {clusterIP: 10.0.0.1}", "spec: {clusterIP: None}", "spec.clusterIP"},
		"cluster IP left out": {service, "spec: {clusterIP: 10.0.0.1}", "spec: {}", ""},
		"role":                {binding, "roleRef: {name: a}", "roleRef: {name: b}", "roleRef"},
		"type of Secret":      {secret, "type: Opaque", "type: kubernetes.io/tls", "type"},
		"data":                {configMap, "data: {a: b}", "data: {a: c}", ""},
		"becomes immutable":   {configMap, "data: {a: b}", frozen + "data: {a: c}", ""},
		"immutable ConfigMap": {configMap + frozen, "data: {a: b}", "data: {a: c}", "data"},
		"immutable Secret":    {secret + frozen, "data: {a: YQ==}", "data: {a: Yg==}", "data"},
		"labels of immutable": {configMap + frozen, "metadata: {}", "metadata: {labels: {a: b}}", ""},
		"becomes mutable":     {configMap, frozen, "immutable: false", "immutable"},
		"a Job's pods":        {job, "spec: {template: {}}", "spec: {template: {spec: {a: b}}}", "spec.template"},
		"a suspended Job's":   {job, "spec: {suspend: true}", "spec: {template: {spec: {a: b}}}", ""},
		"completions":         {job, "spec: {}", "spec: {completions: 1}", "spec.completions"},
		"indexed completions": {job + "spec: {completionMode: Indexed", "}", ", completions: 2}", ""},
		"custom kind":         {widget + frozen, "data: {a: b}", "data: {a: c}", ""},
	} {
		got := stored.ChangedImmutable(nil, object(t, test.kind+test.live), object(t, test.kind+test.after)).String()
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	if got := stored.ChangedImmutable(nil, nil, object(t, deployment+selector)); got != nil {
		t.Errorf("new object: got %q", got)
	}
}

func TestAddedFaultsLeaveOutWhatTheServerHasAccepted(t *testing.T) {
	const future = configMap + "future: 1, "
	for name, test := range map[string]struct {
		live, after, want string
		builtin           bool
	}{
		"valid":              {configMap, configMap + "data: {a: b}", "", true},
		"unknown in both":    {future, future, "", true},
		"unknown, new value": {future, configMap + "future: 2", "", true},
		"unknown in merged":  {configMap, future, "future", true},
		"unknown in live":    {future, configMap, "", true},
		"new object":         {"", future, "future", true},
		"one old, one added": {future, future + "data: {a: 1}", "data.a", true},
		"another bad value":  {secret + "immutable: 1", secret + "immutable: x", "immutable", true},
		"custom kind":        {"", widget + "future: 1", "", false},
	} {
		faults, builtin := addedFaults(object(t, test.after), object(t, test.live))
		var paths []string
		for _, fault := range faults {
			paths = append(paths, fault.Path.String())
		}
		if strings.Join(paths, " ") != test.want || builtin != test.builtin {
			t.Errorf("%s: got %v, %t, want %q, %t", name, paths, builtin, test.want, test.builtin)
		}
	}
}
