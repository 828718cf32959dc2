package appset

import (
	"fmt"
	"strings"
	"testing"

	"kmt/internal/argocd/api"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// A real Argo CD is the judge of the generators in package test. These are the cases that it cannot judge.
func TestGenerate(t *testing.T) {
	const (
		plain = "template: {metadata: {name: '{{name}}/{{values.v}}'}}\n"
		isGo  = "goTemplate: true\ngoTemplateOptions: [missingkey=error]\n"
	)
	repository := &Repository{Files: []string{"a/b/c.yaml", "a/c.yaml"}, Read: func(string) (manifest.Chunk, error) {
		return manifest.Chunk{Text: "name: file"}, nil
	}}
	for name, test := range map[string]struct {
		spec, want  string
		newGlobbing bool
	}{
		"a stand-in has the labels that a selector asks for": {
			spec: plain + `generators: [{clusters: {selector: {matchLabels: {env: prod}},
				values: {v: "{{metadata.labels.env}}"}}}]`,
			want: "stand-in/prod",
		},
		"but not where the selectors of a merge disagree": {
			spec: plain + `generators: [{merge: {mergeKeys: [server], generators: [
				{clusters: {values: {v: "{{metadata.labels.env}}"}}}, {clusters: {selector: {matchLabels: {env: prod}}}}]}}]`,
			want: "stand-in/<stand-in.labels.env>",
		},
		"it passes a selector beside the generator": {
			spec: plain +
				`generators: [{clusters: {values: {v: a}}, selector: {matchLabels: {metadata.labels.x: z, name: eu}}}]`,
			want: "stand-in/a",
		},
		"a merge's list names clusters by server too": {
			spec: plain + `generators: [{merge: {mergeKeys: [server], generators: [
				{clusters: {values: {v: a}}}, {list: {elements: [{server: "https://eu", values.v: b}]}}]}}]`,
			want: "stand-in/a stand-in-eu/b",
		},
		"two selectors give two Applications": {
			spec: plain + `generators: [{clusters: {selector: {matchLabels: {a: b}}, values: {v: a}}},
				{clusters: {selector: {matchLabels: {a: c}}, values: {v: a}}}]`,
			want: "stand-in/a stand-in/a-2",
		},
		"a failure on a placeholder is not the template's": {
			spec: isGo + "template: {metadata: {name: '{{mustFromJson .metadata.annotations.json}}'}}\n" +
				"generators: [{clusters: {}}]",
			want: "omitted: " + needsClusters,
		},
		"a misspelt key is": {
			spec: isGo + "template: {metadata: {name: '{{.nmae}}'}}\ngenerators: [{clusters: {}}]",
			want: `spec.template.metadata.name: no generator gives .nmae (did you mean ".name"?)`,
		},
		"a merge is not guessed at": {
			spec: plain + `generators: [{merge: {mergeKeys: [name],
				generators: [{list: {elements: [{name: a}]}}, {plugin: {}}]}}]`,
			want: "omitted: kmt does not run a plugin generator",
		},
		"values may use either generator of a matrix": {
			spec: isGo + `template: {metadata: {name: '{{.values.first}}/{{.values.own}}'}}
generators: [{matrix: {generators: [{list: {elements: [{env: dev}]}},
				{clusters: {values: {first: "{{.env}}", own: "{{.name}}"}}}]}}]`,
			want: "dev/stand-in",
		},
		"the new globbing": {
			spec:        plain + `generators: [{git: {repoURL: r, files: [{path: "a/*.yaml"}], values: {v: "{{path}}"}}}]`,
			newGlobbing: true, want: "file/a",
		},
		"a tag that is meant for another program": {
			spec: `template: {metadata: {name: a}, spec: {source: {helm: {values: "{{ .Release.Name }} {{instance}}"}}}}
generators: [{list: {elements: [{name: a}]}}]`,
			want: "a spec.template.spec.source.helm.values: no generator gives instance (doubtful)",
		},
	} {
		spec, err := manifest.Chunk{Text: strings.ReplaceAll(test.spec, "\t", " ")}.Decode()
		var decoded api.SetSpec
		if wrong := validate.Decode(spec, &decoded); err != nil || wrong != nil {
			t.Fatal(name, err, wrong)
		}
		result := Generate(manifest.New(manifest.Fields{"spec": spec}), &decoded, Inputs{
			NewGlobbing: test.newGlobbing, Repository: func(_, _ string) (*Repository, string) { return repository, "" },
		})
		var got []string
		for _, a := range result.Apps {
			got = append(got, a.GetName())
		}
		for _, f := range result.Faults {
			got = append(got, fmt.Sprint(f.Path, ": ", f.Message, map[bool]string{true: " (doubtful)"}[f.IsDoubtful]))
		}
		for _, reason := range result.Omitted {
			got = append(got, "omitted: "+reason)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
