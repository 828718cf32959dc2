package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// An ArgoCD is the real repo server and both controllers, with an API server and a garbage collector of their own.
type ArgoCD struct {
	*Server
	t       *testing.T
	dir     string
	kubectl string
}

// Its CRDs come with no program, so these take any field.
const argoCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {%[3]s}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---`

const argoSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: test}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// StartArgoCD starts one in the namespace argocd, until the test ends.
func StartArgoCD(t *testing.T) *ArgoCD {
	server, err := StartServer()
	if err != nil {
		t.Fatal(err)
	}
	a := &ArgoCD{Server: server, t: t, dir: t.TempDir(), kubectl: Tool(t, "kubectl")}
	t.Cleanup(func() { _ = server.Stop() }) // its data goes in any case
	if err := server.Namespace("argocd", a.Kubeconfig()); err != nil {
		t.Fatal(err)
	}
	a.Kubectl(fmt.Sprintf(argoCRD, "Application", "applications", "")+
		fmt.Sprintf(argoCRD, "AppProject", "appprojects", "")+
		fmt.Sprintf(argoCRD, "ApplicationSet", "applicationsets", "status: {}"), "apply", "-f", "-")
	a.Kubectl("", "wait", "--for=condition=Established", "crd", "--all")
	a.Kubectl(argoSettings, "apply", "-f", "-")

	const host = "127.0.0.1"
	argocd, redisPort, repoPort := Tool(t, "argocd"), freePort(t), freePort(t)
	redis, repoServer := net.JoinHostPort(host, redisPort), net.JoinHostPort(host, repoPort)
	a.start(Tool(t, "kube-controller-manager"), "garbage-collector", "", "--kubeconfig", a.Kubeconfig(),
		"--controllers", "garbagecollector", "--secure-port", "0", "--leader-elect=false")
	a.start(Tool(t, "redis-server"), "redis", redis, "--bind", host, "--port", redisPort, "--save", "")
	a.start(argocd, "argocd-repo-server", repoServer, "--redis", redis, "--address", host, "--port", repoPort,
		"--metrics-address", host, "--metrics-port", "0", "--disable-tls")
	a.start(argocd, "argocd-applicationset-controller", "", "--argocd-repo-server", repoServer, "--repo-server-plaintext",
		"--metrics-addr", "0", "--probe-addr", "0", "--webhook-addr", host+":0", "--enable-scm-providers=false")
	a.start(argocd, "argocd-application-controller", "", "--redis", redis, "--repo-server", repoServer,
		"--repo-server-plaintext", "--metrics-port", "0", "--repo-error-grace-period-seconds", "0")
	return a
}

// In returns the same Argo CD, for a subtest.
func (a *ArgoCD) In(t *testing.T) *ArgoCD { return &ArgoCD{a.Server, t, a.dir, a.kubectl} }

// Kubeconfig returns the path of one for its server, as Server.Namespace writes it.
func (a *ArgoCD) Kubeconfig() string { return filepath.Join(a.dir, "kubeconfig") }

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }() // it has served its purpose
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// start runs a program under one of its names and, given an address, waits until it listens there.
func (a *ArgoCD) start(program, name, address string, args ...string) {
	log, err := os.Create(filepath.Join(a.dir, name+".log"))
	if err != nil {
		a.t.Fatal(err)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = a.dir, log, log
	cmd.Env = []string{
		"PATH=" + strings.Join([]string{
			filepath.Dir(Tool(a.t, "kustomize")), filepath.Dir(Tool(a.t, "helm")), os.Getenv("PATH"),
		}, string(filepath.ListSeparator)),
		"HOME=" + a.dir, "TMPDIR=" + a.dir, "KUBECONFIG=" + a.Kubeconfig(), "ARGOCD_BINARY_NAME=" + name,
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_PLUGINSOCKFILEPATH=" + a.dir,
		"ARGOCD_ASK_PASS_SOCK=ask.sock", "ARGOCD_SYNC_WAVE_DELAY=0", "GRPC_ENABLE_TXT_SERVICE_CONFIG=false",
	}
	if err := cmd.Start(); err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(func() {
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close() // it is meant to end badly
		if text, _ := os.ReadFile(log.Name()); a.t.Failed() {
			a.t.Logf("the end of the log of %s:\n%s", name, text[max(len(text)-1500, 0):])
		}
	})
	a.Await(func() string {
		if address == "" {
			return ""
		} else if conn, err := net.Dial("tcp", address); err == nil && conn.Close() == nil {
			return ""
		}
		return name + " to listen"
	})
}

// Panics returns the lines in which the ApplicationSet controller has logged a panic. It sets no condition then.
func (a *ArgoCD) Panics() []string {
	log, _ := os.ReadFile(filepath.Join(a.dir, "argocd-applicationset-controller.log")) // start has made it
	return slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool {
		return !strings.Contains(line, "Recovered from panic")
	})
}

// Await asks until nothing is pending.
func (a *ArgoCD) Await(pending func() string) {
	a.t.Helper()
	const patience = 8 * time.Minute
	for start, what := time.Now(), pending(); what != ""; what = pending() {
		if time.Since(start) > patience {
			a.t.Fatalf("waited %s for %s", patience, what)
		}
		time.Sleep(time.Second / 2)
	}
}

// Refresh has an Application read its source again. The controllers may delete one at any moment, which is no error.
func (a *ArgoCD) Refresh(name string) {
	a.t.Helper()
	client, err := dynamic.NewForConfig(a.Admin)
	if err != nil {
		a.t.Fatal(err)
	}
	applications := schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	_, err = client.Resource(applications).Namespace("argocd").Patch(a.t.Context(), name, types.MergePatchType,
		[]byte(`{"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}`), metav1.PatchOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		a.t.Fatal(err)
	}
}

// Kubectl returns what it prints.
func (a *ArgoCD) Kubectl(stdin string, args ...string) string {
	a.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(a.kubectl, append([]string{"--kubeconfig", a.Kubeconfig(), "--cache-dir", a.dir}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		a.t.Fatalf("kubectl %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}
