package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// appObjects are four of an app's five objects. The fifth is a generated ConfigMap.
const appObjects = `apiVersion: v1
kind: ServiceAccount
metadata:
  name: APP
---
apiVersion: v1
kind: Service
metadata:
  name: APP
spec:
  selector:
    app: APP
  ports:
  - port: 80
    targetPort: 8080
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: APP
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- kind: ServiceAccount
  name: APP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: APP
spec:
  selector:
    matchLabels:
      app: APP
  template:
    metadata:
      labels:
        app: APP
    spec:
      serviceAccountName: APP
      containers:
      - name: main
        image: example.test/APP:1.0
        env:
        - name: MODE
          value: base
        volumeMounts:
        - {name: conf, mountPath: /etc/app}
      volumes:
      - name: conf
        configMap:
          name: APP-conf
`

const appKustomization = `resources:
- objects.yaml
configMapGenerator:
- name: APP-conf
  files:
  - app.conf
  options:
    labels:
      realname-diff/realname: APP-conf
`

// A fleet is a tree of apps, named app0, app1 and so on. Each is in apps/, base/ lists them all, and
// each directory in overlays/ includes base/.
type fleet struct {
	b    *testing.B
	dir  string
	apps int
}

// newFleet writes the plain fleet, and returns it with no overlay.
func newFleet(b *testing.B, apps int) fleet {
	f := fleet{b: b, dir: b.TempDir(), apps: apps}
	for i := range apps {
		name := fmt.Sprint("app", i)
		f.writeApp("apps/"+name, name, "", "")
	}
	f.writeBase()
	return f
}

func (f fleet) write(path, text string) {
	f.b.Helper()
	path = filepath.Join(f.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		f.b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		f.b.Fatal(err)
	}
}

// each writes a template once for each app, with its name for APP.
func (f fleet) each(template string) string {
	return repeat(f.apps, 0, strings.ReplaceAll(template, "APP", "appNUMBER"))
}

// writeApp writes an app with some more objects, and some more fields in its kustomization.
func (f fleet) writeApp(dir, name, objects, fields string) {
	f.write(dir+"/app.conf", repeat(20, 0, "keyNUMBER = valueNUMBER\n"))
	f.write(dir+"/objects.yaml", strings.ReplaceAll(appObjects+objects, "APP", name))
	f.write(dir+"/kustomization.yaml", strings.ReplaceAll(appKustomization+fields, "APP", name))
}

func (f fleet) writeBase() {
	f.write("base/kustomization.yaml", "resources:\n"+f.each("- ../apps/APP\n"))
}

// writeOverlay writes overlays/NAME, which labels the apps, and returns its directory.
func (f fleet) writeOverlay(name, fields string) string {
	f.write("overlays/"+name+"/kustomization.yaml",
		"resources:\n- ../../base\nlabels:\n- pairs:\n    env: "+name+"\n"+fields)
	return filepath.Join(f.dir, "overlays", name)
}

// writeEnvironment writes the usual overlay. It sets the namespace, and one app's image and replicas.
func (f fleet) writeEnvironment(number int) string {
	return f.writeOverlay(fmt.Sprint("env", number), environmentFields(number))
}

func environmentFields(number int) string {
	return fmt.Sprintf(`namespace: env%[1]d
images:
- name: example.test/app0
  newTag: '2.%[1]d'
patches:
- patch: |-
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: app0
    spec:
      replicas: %[2]d
`, number, number+2)
}
