package predict

import (
	"reflect"
	"testing"

	"kmt/internal/manifest"
)

func TestWithoutPlaceholders(t *testing.T) {
	const (
		ip, headless = "clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ", "clusterIP: None, clusterIPs: [None]"
		port, opened = "ports: [{port: 80}]", "ports: [{port: 80, nodePort: 30080}]"
		health       = "healthCheckNodePort: 31000"
		token        = "{name: kube-api-access-x7k2p}"
		mounted      = "volumes: [" + token + "], containers: [{name: a, volumeMounts: [" + token + "]}]"
	)
	for name, test := range map[string]struct{ kind, desired, live, after, want string }{
		"new Service":      {service, port, "", ip + opened, port},
		"chosen IP":        {service, "clusterIP: 10.0.0.1", "", ip, ip},
		"chosen IPs":       {service, "clusterIPs: [10.0.0.1]", "", ip, ip},
		"headless":         {service, "clusterIP: None", "", headless, headless},
		"chosen node port": {service, opened, "", ip + opened, opened},
		"live values":      {service, port, ip + opened, ip + opened, ip + opened},
		"becomes NodePort": {service, port, ip + port, ip + opened, ip + port},
		"added port": {service, "ports: [{port: 80}, {port: 81}]", opened,
			"ports: [{port: 80, nodePort: 30080}, {port: 81, nodePort: 30081}]",
			"ports: [{port: 80, nodePort: 30080}, {port: 81}]"},
		"new health port":  {service, port, "", health, ""},
		"live health port": {service, port, health, health, health},
		"new Pod":          {pod, "", "", mounted, "containers: [{name: a}]"},
		"own volumes": {pod, "", "",
			"volumes: [{name: v}, " + token + "], initContainers: [{volumeMounts: [{name: v}, " + token + "]}]",
			"volumes: [{name: v}], initContainers: [{volumeMounts: [{name: v}]}]"},
		"live Pod":    {pod, "", mounted, mounted, mounted},
		"custom kind": {widget, port, "", ip + opened, ip + opened},
	} {
		withSpec := func(spec string) *manifest.Object { return object(t, test.kind+"spec: {"+spec+"}") }
		var live *manifest.Object
		if test.live != "" {
			live = withSpec(test.live)
		}
		got := withoutPlaceholders(withSpec(test.after), withSpec(test.desired), live)
		if !reflect.DeepEqual(got, withSpec(test.want)) {
			t.Errorf("%s: got %v, want %s", name, got.Object["spec"], test.want)
		}
	}
}
