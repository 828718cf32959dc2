package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"kmt/internal/testenv"
)

// A deployed fleet is built manifests, applied to a namespace of their own.
type deployed struct {
	namespace, kubeconfig, kubectlPath string
	overlay                            string // what was built
	flag, file                         string // the input of each command
}

// deployFleet builds 200 apps of five objects, and creates as many renamed copies of the result as asked for.
// All but one of the diffs are timed on that output, so that they measure the diff and not the build.
func deployFleet(b *testing.B, server *testenv.Server, copies int) deployed {
	b.Helper()
	dir := b.TempDir()
	d := deployed{
		namespace: fmt.Sprint("fleet-", copies), kubectlPath: testenv.Tool(b, "kubectl"),
		kubeconfig: filepath.Join(dir, "kubeconfig"), overlay: newFleet(b, smallFleet).writeEnvironment(0),
		flag: "-f", file: filepath.Join(dir, "fleet.yaml"),
	}
	built, err := exec.Command(kmt().args[0], "build", d.overlay).Output()
	if err != nil {
		b.Fatal(err)
	}
	var all []string
	for i := range copies {
		all = append(all, strings.NewReplacer("namespace: env0", "namespace: "+d.namespace, "name: app",
			"name: c"+strconv.Itoa(i)+"-app").Replace(string(built)))
	}
	d.write(b, strings.Join(all, "---\n"))
	if err := server.Namespace(d.namespace, d.kubeconfig); err != nil {
		b.Fatal(err)
	}
	d.kubectl("create", "--save-config", "--validate=false").run(b)
	return d
}

func (d deployed) write(b *testing.B, manifests string) {
	if err := os.WriteFile(d.file, []byte(manifests), 0o600); err != nil {
		b.Fatal(err)
	}
}

// edited returns the fleet with other manifests in its file.
func (d deployed) edited(b *testing.B, edit func(documents []string) []string) deployed {
	text, err := os.ReadFile(d.file)
	if err != nil {
		b.Fatal(err)
	}
	d.file = filepath.Join(b.TempDir(), "edited.yaml")
	d.write(b, strings.Join(edit(strings.Split(string(text), "---\n")), "---\n"))
	return d
}

func (d deployed) kubectl(args ...string) command {
	cache := filepath.Join(filepath.Dir(d.kubeconfig), "cache")
	return command{args: append([]string{d.kubectlPath, "--kubeconfig", d.kubeconfig, "--cache-dir", cache},
		append(args, d.flag, d.file)...)}
}

func (d deployed) kmt(args ...string) command {
	return kmt(append(args, "--kubeconfig", d.kubeconfig, d.flag, d.file)...)
}

func changeATenth(documents []string) []string {
	for i := 0; i < len(documents); i += 10 {
		documents[i] = strings.Replace(documents[i], "    env: env0\n", "    env: edited\n", 1)
	}
	return documents
}

// firstApp keeps one app's ConfigMap, Service and Deployment.
func firstApp(documents []string) (kept []string) {
	for _, document := range documents {
		if !strings.Contains(document, "ServiceAccount\n") &&
			(strings.Contains(document, "\n  name: c0-app0\n") || strings.Contains(document, "\n  name: c0-app0-conf-")) {
			kept = append(kept, document)
		}
	}
	return kept
}

func BenchmarkDiff(b *testing.B) {
	server, err := testenv.StartServer()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Stop() })
	fleet := deployFleet(b, server, 1)
	b.Run("unchanged", func(b *testing.B) { compare(b, 1, fleet.kmt("diff"), fleet.kubectl("diff")) })
	b.Run("tenth-changed", func(b *testing.B) {
		edited := fleet.edited(b, changeATenth)
		compare(b, 1, edited.kmt("diff").finding(), edited.kubectl("diff").finding())
	})
	// Target: 60 times as fast.
	b.Run("unchanged-with-the-build", func(b *testing.B) {
		overlay := fleet
		overlay.kubeconfig, overlay.flag, overlay.file = filepath.Join(b.TempDir(), "kubeconfig"), "-k", fleet.overlay
		if err := server.Namespace("env0", overlay.kubeconfig); err != nil {
			b.Fatal(err)
		}
		overlay.kubectl("create", "--save-config", "--validate=false").run(b)
		compare(b, 1, overlay.kmt("diff"), overlay.kubectl("diff"))
	})
	// Here the peer is kmt itself, on the smaller input or namespace.
	b.Run("scale", func(b *testing.B) {
		small, large := fleet, deployFleet(b, server, 10)
		b.Run("ten-times-the-objects", func(b *testing.B) { compare(b, 3, large.kmt("diff"), small.kmt("diff")) })
		b.Run("three-objects-among-10000", func(b *testing.B) {
			compare(b, 9, large.edited(b, firstApp).kmt("diff"), small.edited(b, firstApp).kmt("diff"))
		})
	})
	// Target: twice as fast.
	b.Run("moving-to-server-side", func(b *testing.B) {
		edited := fleet.edited(b, changeATenth)
		compare(b, 3, edited.kmt("diff", "--server-side").finding(), edited.kubectl("diff", "--server-side").finding())
	})
	b.Run("server-side", func(b *testing.B) {
		fleet.kubectl("apply", "--server-side", "--force-conflicts", "--validate=false").run(b)
		compare(b, 3, fleet.kmt("diff", "--server-side"), fleet.kubectl("diff", "--server-side"))
	})
	// Target: three times as fast.
	b.Run("applied-by-flux", func(b *testing.B) {
		oracle := filepath.Join(b.TempDir(), "flux")
		if err := testenv.BuildFluxOracle(oracle); err != nil {
			b.Fatal(err)
		}
		command{args: []string{"env", "KUBECONFIG=" + fleet.kubeconfig, oracle, "apply", fleet.file}}.run(b)
		compare(b, 3, fleet.kmt("diff"), fleet.kubectl("diff", "--server-side"))
	})
}
