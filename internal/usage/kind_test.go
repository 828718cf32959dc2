package usage

import "testing"

func TestOnlyPlainManifestsAndPatchesHaveAKind(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
	for name, test := range map[string]struct {
		text string
		want Kind
	}{
		"an object":              {pod, Manifest},
		"comments and objects":   {"# a\n---\n" + pod + "---\n" + pod, Manifest},
		"a list":                 {"{apiVersion: v1, kind: List, items: []}", Manifest},
		"a patch with a target":  {"{kind: Pod, metadata: {name: a}}", Manifest},
		"a JSON patch":           {`[{"op": "remove", "path": "/a"}]`, JSONPatch},
		"a JSON patch in YAML":   {"- op: add\n  path: /a\n  value: 1\n", JSONPatch},
		"another list":           {"- op: add\n- name: b\n", ""},
		"values":                 {"kind: DaemonSet\nreplicas: 2\n", ""},
		"a kubeconfig":           {"apiVersion: v1\nkind: Config\nclusters: []\n", ""},
		"another tool's file":    {"{apiVersion: backstage.io/v1alpha1, kind: Component, metadata: {name: a}}", ""},
		"a template":             {pod + "{{ if .a }}\n", ""},
		"an object beside other": {pod + "---\nreplicas: 2\n", ""},
		"only comments":          {"# kind: Pod\n", ""},
	} {
		if got := kindOf(test.text); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
