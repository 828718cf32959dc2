package test

import (
	"fmt"
	"strings"
)

// These are the cases of TestThePredictionIsWhatArgoCDDoes that random edits do not bring.

const definitionFile = "../bootstrap/app.yaml"

func annotatedMap(name, annotations, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {%s, annotations: {%s}}, %s}\n", name,
		strings.ReplaceAll(annotations, "@", "argocd.argoproj.io/"), data)
}

func argoHooks(a argoApp) {
	a.write("app/all.yaml", annotatedMap("name: plain", "", "data: {a: b}")+
		annotatedMap("name: kept", "@hook: PreSync", "immutable: true, data: {v: old}")+
		annotatedMap("generateName: made-", "@hook: PreSync", "data: {v: old}")+
		annotatedMap("name: gone", "@hook: PostSync, @hook-delete-policy: HookSucceeded", "data: {v: old}")+
		annotatedMap("name: skipped", "@hook: Skip", "data: {v: old}")+
		annotatedMap("name: test", "helm.sh/hook: test", "data: {v: old}"))
	a.syncs()
	a.edit("all.yaml", "v: old", "v: new")
	a.expect(1, "kmt diff --app hooks", "ConfigMap/kept: deleted and created again: it is a hook", "1 changed")
	a.syncs()
	a.expect(1, "kubectl get configmap gone skipped test -o name | grep .")
}

func argoOptions(a argoApp) {
	a.write("app/all.yaml", annotatedMap("name: whole", "@sync-options: Replace=true", "data: {a: b, drop: me}")+
		annotatedMap("name: slip", "", "date: {a: b}")+
		annotatedMap("name: lax", "@sync-options: Validate=false", "date: {a: b}"))
	a.syncs()
	a.expect(0, "kmt diff --app options", "ConfigMap/slip: the apply drops date", "ConfigMap/lax: the apply drops date")
	a.edit("all.yaml", ", drop: me", "")
	a.expect(1, "kmt diff app", "-  drop: me", "a replace by argocd-controller")
	a.syncs()

	a.write("app/big.yaml", annotatedMap("name: big", "a: b", "data: {a: "+strings.Repeat("x", 300_000)+"}"))
	a.expect(2, "kmt diff app -o summary", "give it the sync option ServerSideApply=true")
	a.refuses("big")
	a.edit("big.yaml", "a: b", "argocd.argoproj.io/sync-options: ServerSideApply=true")
	a.expect(1, "kmt diff app -o summary", "1 created")
	a.syncs()

	a.edit("big.yaml", "ServerSideApply=true", `"ServerSideApply=true,Force=true"`)
	a.expect(2, "kmt diff app -o summary", "Force=true cannot go with")
	a.refuses("big")
}

func (a argoApp) refuses(name string) {
	a.t.Helper()
	if refused := a.sync(); refused != name {
		a.t.Fatalf("Argo CD has refused %q, and not %s", refused, name)
	}
}

func argoIgnored(a argoApp) {
	a.write("app/all.yaml", annotatedMap("name: map", "", "data: {a: old, b: old, c: old, d: old}"))
	a.edit(definitionFile, "  project:", "  ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/a], "+
		"jqPathExpressions: [.data.b], managedFieldsManagers: [tuner]}]\n  project:")
	a.syncs()
	const tune = `kubectl patch configmap map -p '{"data": {"a": "x", "b": "x"}}' && ` +
		`kubectl patch configmap map -p '{"data": {"c": "x"}}' --field-manager tuner`
	const values = "kubectl get configmap map -o 'jsonpath={.data.*}' | tr ' ' '\\n' | sort | xargs"
	a.expect(0, tune+" && kmt diff --app ignored", "ignored: data.", "without RespectIgnoreDifferences=true still sets")
	a.edit("all.yaml", "d: old", "d: new")
	a.expect(1, "kmt diff --app ignored -o summary", "ConfigMap/map: data.d\n")
	a.syncs()
	a.expect(0, values, "new old old old")

	a.edit(definitionFile, "PruneLast=false", "RespectIgnoreDifferences=true")
	a.edit("all.yaml", "d: new", "d: newer")
	a.expect(0, tune)
	a.expect(1, "kmt diff --app ignored -o summary", "ConfigMap/map: data.d\n")
	a.syncs()
	a.expect(0, values, "newer x x x")
}

func argoDeletions(a argoApp) {
	a.write("app/all.yaml", annotatedMap("name: stays", "", "data: {}"), "app/more.yaml",
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: goes}}\n"+
			annotatedMap("name: spared", "@sync-options: Prune=false", "data: {}")+
			annotatedMap("name: hook", "@hook: PreSync", "data: {}"))
	a.edit(definitionFile, "  project:",
		"  ignoreDifferences: [{kind: ServiceAccount, name: goes, namespace: deletions, jsonPointers: [/secrets]}]\n"+
			"  project:")
	a.syncs()
	a.expect(0, "git rm -q app/more.yaml")
	// A rule to ignore an object does not use it.
	a.expect(0, `out=$(kmt diff --app '**' -o summary); [[ $out == *ServiceAccount/goes* && $out != *'in use'* ]]`)
	for _, command := range []string{"kmt diff --app deletions", "kmt diff app --prune"} {
		a.expect(1, command+" -o summary", "pruned          ServiceAccount/goes", "ConfigMap/spared: left behind", "1 pruned")
	}
	a.syncs()
	a.expect(0, "kubectl get configmap spared hook && ! kubectl get serviceaccount goes")
}

func argoSet(a argoApp) {
	a.expect(0, "kubectl delete -f bootstrap")
	a.write("app/all.yaml", annotatedMap("name: map", "", "data: {}"), "bootstrap/app.yaml", fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set, namespace: argocd}
spec:
  generators: [{list: {elements: [{name: set}]}}]
  template:
    metadata: {name: "{{name}}", labels: {team: old}}
    spec:
      project: default
      source: {repoURL: %q, path: app}
      destination: {server: https://kubernetes.default.svc, namespace: set}
`, a.url))
	a.expect(0, "git add -A && git commit -qm more && kubectl apply -f bootstrap && "+
		"kubectl wait -n argocd --for=create application/set --timeout 5m")
	a.syncs()
	a.expect(1, "sed -i s/old/new/ bootstrap/app.yaml && kmt diff --app '**' -o summary",
		"Application/set: metadata.labels.team\n")
	a.expect(1, "sed -i 's/.{name: set}./[{name: other}]/' bootstrap/app.yaml && kmt diff --app '**' -o summary",
		"pruned          Application/set", "created         Application/other", "ConfigMap/map: it is deleted first if")
	a.expect(1, "sed -i 's/.{name: other}./[]/' bootstrap/app.yaml && kmt diff --app '**' -o summary",
		"set/ConfigMap/map: deleted at once")
}

// argoTracking changes a setting for all apps, and puts it back.
func argoTracking(a argoApp) {
	a.write("app/all.yaml", annotatedMap("name: own, labels: {app.kubernetes.io/instance: mine}", "", "data: {v: '0'}")+
		annotatedMap("name: bare", "", "data: {v: '0'}"))
	for i, method := range []string{"label", "annotation+label", "annotation"} {
		a.expect(0, `kubectl patch -n argocd configmap argocd-cm -p '{"data": {"application.resourceTrackingMethod": "`+
			method+`"}}'`)
		a.edit("all.yaml", fmt.Sprintf("v: '%d'", i), fmt.Sprintf("v: '%d'", i+1))
		a.argo.Await(func() string { // it takes a moment to see the setting
			a.sync()
			live := a.kubectl(a.t, "", "get", "configmap", "bare", "-o", "jsonpath={.metadata.labels} {.metadata.annotations.*}")
			if strings.Contains(live, "instance") != (method != "annotation") ||
				strings.Contains(live, "tracking:/") != (method != "label") {
				return method + " in " + live
			}
			return ""
		})
		a.syncs()
	}
}
