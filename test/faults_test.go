package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/creack/pty"

	"kmt/internal/testenv"
)

func isList(r *http.Request) bool  { return r.URL.Query().Has("limit") }
func isWrite(r *http.Request) bool { return r.Method != http.MethodGet }
func isAboutObjects(r *http.Request) bool {
	return strings.Contains(r.URL.Path, "/namespaces/")
}

// when answers the first times requests that match, or all of them if times is 0.
func when(matches func(*http.Request) bool, times int64, answer func(http.ResponseWriter)) fault {
	var count atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !matches(r) || times > 0 && count.Add(1) > times {
			return false
		}
		answer(w)
		return true
	}
}

func status(code int) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) {
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		http.Error(w, http.StatusText(code), code)
	}
}

func hangUp(http.ResponseWriter) { panic(http.ErrAbortHandler) }

func halfAnswer(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", "1000")
	fmt.Fprint(w, `{"metadata":{},"items":[`)
}

func loginPage(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprint(w, "<html>Sign in</html>")
}

func TestAFaultIsOutlastedOrReported(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.kubectl(t, configMaps(10, "old"), "apply", "-f", "-")
	anything := func(*http.Request) bool { return true }
	for name, test := range map[string]struct {
		fault fault
		code  int
	}{
		"429 with Retry-After":      {when(isAboutObjects, 1, status(429)), 1},
		"503 twice":                 {when(isWrite, 2, status(503)), 1},
		"503 on every dry run":      {when(isWrite, 0, status(503)), 2},
		"500 on every read":         {when(isAboutObjects, 0, status(500)), 2},
		"connection dropped once":   {when(isWrite, 1, hangUp), 1},
		"every dry run dropped":     {when(isWrite, 0, hangUp), 2},
		"lists cut short":           {when(isList, 0, halfAnswer), 1},
		"no list permission":        {when(isList, 0, status(403)), 1},
		"a login page for objects":  {when(isAboutObjects, 0, loginPage), 2},
		"a login page for anything": {when(anything, 0, loginPage), 2},
		"credentials refused":       {when(anything, 0, status(401)), 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := l.diff(t, configMaps(10, "new"), "--server", newProxy(t, test.fault).url)
			if got.code != test.code || got.code == 1 && (got.Counts["changed"] != 1 || got.Counts["unchanged"] != 9) {
				t.Errorf("exit code %d, want %d\n%s", got.code, test.code, got.stderr)
			}
		})
	}
}

// No server is newer than kmt's types, so the proxy adds fields to the real one's answer.
func TestAReadOnlyDiffAcceptsFieldsOfANewerServer(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {%s
		selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
		spec: {containers: [{name: c, image: "web:%d", resources: {limits: {cpu: 0.5}}}]}}}}`
	manifest := func(extra string, tag int) string {
		return "---\n" + strings.ReplaceAll(fmt.Sprintf(deployment, extra, tag), "\t", " ")
	}
	l.kubectl(t, manifest("", 1), "apply", "-f", "-")
	live := strings.NewReplacer(`"status": {`, `"status": {"next": 1`, `"replicas": 1,`, `"replicas": 1, "next": true,`).
		Replace(l.kubectl(t, "", "get", "deployment", "web", "-o", "json"))
	newer := newProxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case strings.HasSuffix(r.URL.Path, "/selfsubjectaccessreviews"):
			fmt.Fprint(w, `{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "status": {}}`)
		case isWrite(r):
			status(http.StatusForbidden)(w)
		case strings.HasSuffix(r.URL.Path, "/deployments/web"):
			fmt.Fprint(w, live)
		default:
			w.Header().Del("Content-Type")
			return false
		}
		return true
	})
	diff := func(text string) outcome {
		return run(t, text, kmtPath, "diff", "-", "-o", "summary", "--kubeconfig", l.kubeconfig, "--server", newer.url)
	}
	got := diff(manifest("", 2))
	if got.code != 1 || strings.Count(live, `"next"`) != 2 || !strings.Contains(got.stdout, "not validated") ||
		!strings.Contains(got.stdout, "Deployment/web: spec.template.spec.containers[name=c].image\n") {
		t.Errorf("exit code %d, want 1 and only the image\n%s%s", got.code, got.stdout, got.stderr)
	}
	got = diff(manifest("replcas: 0,", 2))
	if got.code != 2 || !strings.Contains(got.stdout, "spec.replcas: unknown") || strings.Contains(got.stdout, "next") {
		t.Errorf("exit code %d, want 2 and only the misspelt field\n%s%s", got.code, got.stdout, got.stderr)
	}
}

func TestAPasswordInTheServersURLIsNotPrinted(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	servers := []string{newProxy(t, nil).url, newProxy(t, when(isWrite, 0, hangUp)).url, closed.URL}
	for _, server := range servers {
		address := strings.TrimPrefix(server, "http://")
		for _, form := range []string{
			"http://ci:hunter2@", "ci:hunter2@", "http://hunter2@", "http://ci:%zz/hunter2@", "http://ci:a b hunter2@",
		} {
			for _, format := range []string{"json", "markdown", "plan"} {
				got := run(t, configMaps(1, "v"), kmtPath, "diff", "-", "-o", format, "--kubeconfig", l.kubeconfig, "--server",
					form+address)
				if all := got.stdout + got.stderr; strings.Contains(all, "hunter2") || strings.Contains(all, "%zz") ||
					!strings.Contains(all, address) {
					t.Errorf("--server %s gives:\n%s", form+address, all)
				}
			}
		}
	}
}

func TestAStatusIsNoEmptyList(t *testing.T) {
	t.Parallel()
	p := newProxy(t, when(isList, 0, func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Success"}`)
	}))
	got := newLab(t).diff(t, configMaps(1, "v"), "--server", p.url, "--prune", "-l", "!absent")
	if got.code != 2 || !strings.Contains(got.stderr, "would be pruned: the server's answer is not a list") {
		t.Errorf("exit code %d\n%s", got.code, got.stderr)
	}
}

func TestAnUnreachableServerGetsOneMessage(t *testing.T) {
	t.Parallel()
	closed := httptest.NewServer(nil)
	closed.Close()
	got := newLab(t).diff(t, configMaps(3, "v"), "--server", closed.URL)
	if got.code != 2 || strings.Count(got.stderr, "\n") != 1 ||
		!strings.Contains(got.stderr, "cannot reach the API server at "+closed.URL) {
		t.Errorf("exit code %d\n%s", got.code, got.stderr)
	}
}

func TestABrokenAggregatedAPITroublesOnlyItsOwnObjects(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	broken := func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/apis/metrics.example.com") }
	url := newProxy(t, when(broken, 0, status(503))).url
	if got := l.diff(t, configMaps(1, "v"), "--server", url); got.code != 1 {
		t.Errorf("exit code %d\n%s", got.code, got.stderr)
	}
	got := l.diff(t, configMaps(1, "v")+"---\n{apiVersion: metrics.example.com/v1, kind: Meter, metadata: {name: m}}",
		"--server", url)
	if got.code != 2 || got.Counts["created"] != 1 ||
		!strings.Contains(got.stderr, "Meter/m: discovering metrics.example.com/v1") {
		t.Errorf("exit code %d\n%s", got.code, got.stderr)
	}
}

func TestAnotherWritersChangeIsNotShownAsOurs(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.kubectl(t, configMaps(1, "old"), "apply", "-f", "-")
	var once sync.Once
	p := newProxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if isWrite(r) {
			once.Do(func() { l.kubectl(t, "", "label", "configmap", "c-0000", "theirs=yes") })
		}
		return false
	})
	got := l.diff(t, configMaps(1, "new"), "--server", p.url)
	if got.code != 1 || strings.Join(got.Objects[0].Fields, " ") != "data.k" {
		t.Errorf("exit code %d\n%s", got.code, got.stdout)
	}
}

// kubectl cannot play the controller, as its server-side apply takes over from its client-side one.
func TestAControllerThatAppliesOneFieldIsNotTheApplier(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const ours = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: map}, data: {a: x, b: x, c: x}}"
	l.kubectl(t, ours, "apply", "-f", "-")
	time.Sleep(time.Second) // managedFields count in seconds
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPatch,
		newProxy(t, nil).url+"/api/v1/namespaces/"+l.namespace+"/configmaps/map?force=true&fieldManager=injector",
		strings.NewReader(`{"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "theirs"}}`))
	must(t, err)
	request.Header.Set("Content-Type", "application/apply-patch+yaml")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	must(t, response.Body.Close())
	got := l.diff(t, ours)
	if got.code != 1 || !strings.Contains(got.stdout, "data.a was set by injector") ||
		!strings.Contains(got.stdout, `"fieldManager": "kubectl-client-side-apply"`) {
		t.Errorf("exit code %d\n%s", got.code, got.stdout)
	}
}

func TestAnExpiredListIsStartedAgain(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.kubectl(t, configMaps(520, "v"), "create", "--save-config", "--validate=false", "-f", "-")
	p := newProxy(t, when(func(r *http.Request) bool { return r.URL.Query().Has("continue") }, 1, status(http.StatusGone)))
	got := l.diff(t, configMaps(1, "same"), "--server", p.url, "--prune", "-l", "!absent",
		"--prune-allowlist", "core/v1/ConfigMap") // other tests have Namespaces
	if got.code != 1 || got.Counts["pruned"] != 519 {
		t.Errorf("exit code %d, %v\n%s", got.code, got.Counts, got.stderr)
	}
}

// No server of today takes such a webhook, so the proxy gives the answer.
func TestAWebhookThatTakesNoDryRunIsNoFailure(t *testing.T) {
	t.Parallel()
	p := newProxy(t, when(isWrite, 0, func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "BadRequest", "code": 400,
			"message": "admission webhook \"old\" does not support dry run"}`)
	}))
	got := newLab(t).diff(t, configMaps(1, "v"), "--server", p.url)
	if got.code != 1 || !strings.Contains(got.stdout, "an admission webhook does not support dry runs") {
		t.Errorf("exit code %d\n%s", got.code, got.stdout)
	}
}

func TestRequestsFollowTheInputAndNotTheNamespace(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.kubectl(t, configMaps(520, "old"), "create", "--save-config", "--validate=false", "-f", "-")

	p := newProxy(t, nil)
	got := l.diff(t, configMaps(520, "new"), "--server", p.url)
	if got.Counts["changed"] != 1 || got.Counts["unchanged"] != 519 {
		t.Errorf("the change on the last page was missed: %v", got.Counts)
	}
	forUsers := 0
	for _, r := range p.seen() {
		forUsers += count(strings.HasPrefix(r.URL.Path, "/apis"))
	}
	if n := len(p.seen()) - forUsers; n > 6 {
		t.Errorf("%d requests for 520 objects, want a few pages and one dry run", n)
	}
	if forUsers > 5 {
		t.Errorf("%d requests for the users of the changed one, want discovery and three kinds of workload", forUsers)
	}

	p = newProxy(t, nil)
	l.diff(t, configMaps(3, "same"), "--server", p.url)
	for _, r := range p.seen() {
		if isList(r) {
			t.Errorf("three objects made kmt list %s", r.URL)
		}
	}
}

func TestNoRequestCanWrite(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	build := func(dir string) string {
		return run(t, "", kmtPath, "build", filepath.Join(testenv.Root(), "examples", "nginx", dir)).stdout
	}
	l.kubectl(t, build("before"), "apply", "-f", "-")
	state := func() string { return l.kubectl(t, "", "get", "configmaps,deployments", "-o", "json") }
	before, p := state(), newProxy(t, nil)
	for _, manifests := range []string{
		build("after"), strings.ReplaceAll(build("after"), "app: nginx", "app: immutable"),
	} {
		for _, flags := range []string{
			"--server-side=false", "--server-side", "--prune -l !absent --prune-allowlist core/v1/ConfigMap", "--as viewer",
		} {
			l.diff(t, manifests, append(strings.Fields(flags), "--server", p.url)...)
		}
	}
	writes := 0
	for _, r := range p.seen() {
		if isWrite(r) {
			writes++
			if r.URL.Query().Get("dryRun") != "All" || r.Method != http.MethodPost && r.Method != http.MethodPatch {
				t.Errorf("%s %s", r.Method, r.URL)
			}
		}
	}
	if writes == 0 || state() != before {
		t.Errorf("after %d dry runs the namespace is\n%s", writes, state())
	}
}

func TestALongRunShowsProgressAndStopsOnCtrlC(t *testing.T) {
	t.Parallel()
	l, temporary := newLab(t), t.TempDir()
	var writes atomic.Int64
	p := newProxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if isWrite(r) && writes.Add(1) > 1 {
			_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that leaves
			<-r.Context().Done()
			return true
		} else if isWrite(r) {
			time.Sleep(time.Second)
		}
		return false
	})
	terminal, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	cmd := exec.CommandContext(t.Context(), kmtPath, "diff", "-", "--concurrency=1", "--kubeconfig", l.kubeconfig,
		"--server", p.url)
	var stdout strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(configMaps(2, "v")), &stdout, tty
	cmd.Env = append(os.Environ(), "TMPDIR="+temporary)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	tty.Close()
	shown := make([]byte, len("\r\x1b[Kcomparing 1/2"))
	if _, err := io.ReadFull(terminal, shown); err != nil || !strings.HasSuffix(string(shown), "comparing 1/2") {
		t.Fatalf("the terminal shows %q: %v", shown, err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	left, _ := os.ReadDir(temporary)
	if cmd.ProcessState.ExitCode() != 130 || stdout.Len() > 0 || len(left) > 0 {
		t.Errorf("%v, with output %q and temporary files %v", cmd.ProcessState, &stdout, left)
	}
}
