package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/manifest"
)

// An argoGenerator makes Applications and ApplicationSets at random, some of which Argo CD refuses.
type argoGenerator struct {
	specGenerator
	url string
	// isGo and count are those of the ApplicationSet that is being made.
	isGo  bool
	count int
}

// some keeps each field with a chance of one in n.
func (g *argoGenerator) some(n int, pairs ...any) manifest.Fields {
	fields := manifest.Fields{}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if g.IntN(n) == 0 {
			fields[pairs[0].(string)] = pairs[1]
		}
	}
	return fields
}

func with(fields manifest.Fields, pairs ...any) manifest.Fields {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		fields[pairs[0].(string)] = pairs[1]
	}
	return fields
}

func mapping(pairs ...any) manifest.Fields { return with(manifest.Fields{}, pairs...) }

func asJSON(value any) string {
	text, _ := json.Marshal(value) // it is plain data
	return string(text)
}

// files takes the address of the API server, which each cluster is too.
func (g *argoGenerator) files(server string, count int) map[string]string {
	files := map[string]string{
		"base/kustomization.yaml": "resources: [all.yaml]\nconfigMapGenerator: [{name: settings, literals: [a=b]}]",
		"base/all.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: "web:1", envFrom: [{configMapRef: {name: settings}}]}
      - {name: db, image: "r.example:5000/db"}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`,
		"parts/a/kustomization.yaml": "kind: Component\ncommonAnnotations: {part: a}",
		"parts/b/kustomization.yaml": "kind: Component\nnameSuffix: -b",
		"envs/eu/config.json":        `{"env": "prod", "size": 1000000, "on": true, "db": {"hosts": ["a","b"], "port":5432}}`,
		"envs/US_East/config.yaml":   "env: dev\ndb: {port: 1}\nnothing: null\nvalues: {own: file}",
		"envs/eu/deep/config.yaml":   "- {env: prod, n: one}",
		"envs/.hidden/config.yaml":   "",
		"envs/config.yaml":           "env: top",
	}
	for i, name := range []string{"Prod_EU", "dev"} {
		files["bootstrap/cluster-"+name+".json"] = asJSON(mapping("apiVersion", "v1", "kind", "Secret",
			"metadata", mapping("name", fmt.Sprint("cluster", i), "annotations", mapping("region", name),
				"labels", mapping("argocd.argoproj.io/secret-type", "cluster",
					"env", strings.ToLower(strings.Split(name, "_")[0]))),
			"stringData", mapping("name", name, "server", server+name, "config", "{}")))
	}
	object := func(kind, name string, spec manifest.Fields) {
		files["bootstrap/z-"+name+".json"] = asJSON(mapping("apiVersion", "argoproj.io/v1alpha1", "kind", kind,
			"metadata", mapping("name", name, "namespace", "argocd"), "spec", spec))
	}
	for i := range count {
		name := fmt.Sprint("app", i)
		files[name+"/kustomization.yaml"], files[name+"/patch.yaml"] = asJSON(g.kustomization(name)),
			"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {minReadySeconds: 3}}"
		object("Application", name, mapping("project", "default",
			"source", mapping("repoURL", g.url, "path", name, "targetRevision", "HEAD", "kustomize", g.options(name)),
			"destination", mapping("name", "in-cluster", "namespace", name),
			"syncPolicy", mapping("automated", mapping(), "syncOptions", []string{"CreateNamespace=true"})))
		object("ApplicationSet", fmt.Sprint("set", i), g.set(fmt.Sprint("set", i)))
	}
	return files
}

func (g *argoGenerator) kustomization(name string) manifest.Fields {
	return with(g.some(3, "namePrefix", "own-", "nameSuffix", "-own", "namespace", name,
		oneOf(g, "images", "imageTags"), []any{
			mapping("name", "web", "newName", "own", "newTag", "2"), mapping("name", "own", "newTag", "chained"),
		},
		"replicas", []any{mapping("name", "web", "count", 2)}, "commonLabels", mapping("team", "own"),
		"labels", []any{with(g.some(2, "includeTemplates", true, "includeSelectors", true), "pairs", mapping("tier", "own"))},
		"commonAnnotations", mapping("note", "own"), "components", []string{"../parts/a"},
		"patches", []any{mapping("path", "patch.yaml")},
	), oneOf(g, "resources", "bases"), []string{"../base"})
}

func (g *argoGenerator) options(name string) manifest.Fields {
	image := func() string {
		return oneOf(g, "web:3", "web=other", "web=*:4", "web=other:*", "web@sha256:abc", "own:5", "web:$ARGOCD_APP_NAME",
			"r.example:5000/db:6", "r.example:5000/db=db:7@sha256:def", "web:a${UNSET}", "nothing:1", oneOf(g, "web", "web:8"))
	}
	return g.some(3, "namePrefix", "p-", "nameSuffix", "-s", "namespace", name, "images", []string{image(), image()},
		"replicas", []any{mapping("name", oneOf(g, "web", "web", "web", "none"), "count", oneOf[any](g, 0, 3, "4"))},
		"commonLabels", g.some(2, "team", "app", "tier", "$ARGOCD_APP_NAMESPACE", "quoted", `"q"`),
		"forceCommonLabels", true, "labelWithoutSelector", true, "labelIncludeTemplates", g.IntN(2) == 0,
		"commonAnnotations", g.some(2, "note", "a: b, c", "env",
			"$ARGOCD_APP_PROJECT_NAME $ARGOCD_APP_SOURCE_PATH ${ARGOCD_APP_SOURCE_TARGET_REVISION} $$ $ARGOCD_APP_REVISION"),
		"forceCommonAnnotations", true, "commonAnnotationsEnvsubst", true,
		"components", oneOf(g, []string{"../parts/a"}, []string{"../parts/b", "../parts/a"}, []string{"../parts/*"},
			[]string{"../parts/none", "../parts/b"}),
		"ignoreMissingComponents", true,
		"patches", []any{oneOf(g, mapping("path", "patch.yaml"),
			mapping("target", mapping("kind", "Service"),
				"patch", `[{"op": "add", "path": "/spec/ports/0/name", "value": "a"}]`),
			mapping("target", mapping("kind", "Service"), "options", mapping("allowNameChange", true),
				"patch", "{apiVersion: v1, kind: Service, metadata: {name: renamed}}"),
		)},
	)
}

// tag uses a parameter in the language of the ApplicationSet.
func (g *argoGenerator) tag(key string) string {
	if g.isGo {
		return "{{ ." + key + " }}"
	}
	return "{{" + key + "}}"
}

// generator returns one, and the keys that tell its Applications apart.
func (g *argoGenerator) generator(depth int) (generator manifest.Fields, keys []string) {
	g.count++
	own := fmt.Sprint("k", g.count)
	values := func(key string) manifest.Fields { return g.some(2, "a", "v-"+g.tag(key), own, "plain") }
	switch g.IntN(6 - depth*3/2) {
	case 0:
		first := with(g.some(2, "env", "prod", "values", mapping("a", own)), own, "x")
		second := with(g.some(3, "env", "dev", "size", oneOf[any](g, "s", "s", 2000000)), own, "y")
		generator, keys = mapping("list", with(g.some(3, "elementsYaml", "- {"+own+": z, env: prod, count: 3}"),
			"elements", []any{first, second})), []string{own}
	case 1:
		generator, keys = mapping("clusters", with(g.some(2, "selector", g.selector("env")), "values", values("name"))),
			[]string{"nameNormalized"}
	case 2, 3:
		prefix := oneOf(g, "", own)
		key := strings.TrimPrefix(prefix+".path.basenameNormalized", ".")
		patterns := []any{mapping("path", oneOf(g, "envs/*", "envs/*/*", "*/e?", "envs/[a-f]*", "envs/**", "envs"))}
		field := oneOf(g, "directories", "files")
		if field == "files" {
			patterns = []any{mapping("path", oneOf(g, "envs/*/config.yaml", "envs/**/config.*", "envs/eu", "**/config.json",
				"./envs/config.yaml", "envs/*.yaml", "envs/[!e]*/*"))}
		}
		if g.IntN(3) == 0 {
			patterns = append([]any{mapping("path", oneOf(g, "envs/eu", "envs/U*"), "exclude", true)}, patterns...)
		}
		generator, keys = mapping("git", mapping("repoURL", g.url, "revision", "HEAD", "pathParamPrefix", prefix,
			field, patterns, "values", g.some(2, own, "plain"))), []string{key}
	case 4:
		first, firstKeys := g.generator(depth + 1)
		second, secondKeys := g.generator(depth + 1)
		if g.IntN(3) == 0 {
			element := mapping(own, "of-"+g.tag(firstKeys[0]))
			second, secondKeys = mapping("list", mapping("elements", []any{element})), []string{own}
		}
		generator = mapping("matrix", mapping("generators", []any{first, second}))
		keys = slices.Concat(firstKeys, secondKeys)
	default:
		base, baseKeys := g.generator(depth + 1)
		key := oneOf(g, baseKeys[0], baseKeys[0], "env")
		override := mapping("list", mapping("elements", []any{
			mapping(key, oneOf(g, "x", "dev", "eu", "prod"), "env2", "over", "values", mapping("a", "over")),
		}))
		generator, keys = mapping("merge", mapping("mergeKeys", []string{key}, "generators", []any{base, override})), baseKeys
	}
	if g.IntN(5) == 0 {
		generator["selector"] = g.selector(oneOf(g, "env", "db.port", "values.a"))
	}
	return generator, keys
}

func (g *argoGenerator) selector(key string) manifest.Fields {
	expression := oneOf(g, mapping("operator", "In", "values", []string{"prod", "5432"}), mapping("operator", "Exists"),
		mapping("operator", "NotIn", "values", []string{"dev"}), mapping("operator", "DoesNotExist"))
	return oneOf(g, mapping("matchLabels", mapping(key, "prod")),
		mapping("matchExpressions", []any{with(expression, "key", key)}))
}

func (g *argoGenerator) set(name string) manifest.Fields {
	g.isGo, g.count = g.IntN(2) == 0, 0
	generator, keys := g.generator(0)
	for _, key := range keys {
		name += "-" + g.tag(key)
	}
	seen := "{{env}} {{ size }} {{on}} {{db.hosts.1}} {{nothing}} {{values.a}} {{values.own}} {{path}} {{path[1]}} " +
		"{{path.filenameNormalized}} {{server}} {{project}} {{metadata.labels.env}} {{metadata.annotations.region}} {{count}}"
	if g.isGo {
		seen = "{{ toJson . }} " + oneOf(g, "{{ .size }}", `{{ .env | default "none" | upper }}`, "{{ toYaml .values }}",
			`{{ "A b.c--dd_eee ffff" | slugify 9 }} {{ "Abcdef gh" | slugify 3 }} {{ "Abc def" | slugify 4 false }}`,
			`{{ normalize "-É_x." }} {{ (fromYaml "a: 1").a }} {{ fromYamlArray "[1]" }}`, `{{ env "HOME" }}`,
			`{{ dig "db" "port" 0 . }} {{ range $i := until 2 }}{{ $i }}{{ end }}`)
	}
	if kind := oneOf(g, "list", "git", "clusters", "matrix", "merge"); generator[kind] != nil {
		generator[kind].(manifest.Fields)["template"] = mapping(
			"metadata", g.some(2, "labels", mapping("from", "generator"), "finalizers", []string{"kmt.example/own"}),
			"spec", mapping("project", "", "destination", mapping("namespace", "own"),
				"source", mapping("repoURL", "", "kustomize", mapping("images", []string{"own:1"}))))
	}
	return with(g.some(3, "syncPolicy", mapping("preserveResourcesOnDeletion", true),
		"goTemplateOptions", []string{oneOf(g, "missingkey=error", "missingkey=zero")},
		"templatePatch", oneOf(g, "metadata: {labels: {from: null, patched: '"+g.tag(keys[0])+"'}}",
			"spec: {project: other, source: {kustomize: {images: [patched:1]}}}",
			"metadata: {finalizers: [kmt.example/patched]}", "spec: {syncPolicy: {automated: {prune: false}}}", "spec: 3"),
	), "goTemplate", g.isGo, "generators", []any{generator}, "template", mapping(
		"metadata", mapping("name", name, "labels", mapping("from", "set", "key-"+g.tag(keys[0]), "too"),
			"annotations", mapping("seen", seen, "argocd.argoproj.io/skip-reconcile", "true")),
		"spec", mapping("project", "default", "destination", mapping("name", "in-cluster", "namespace", "set"),
			"source", mapping("repoURL", g.url, "path", "base", "directory", mapping("recurse", false),
				"kustomize", g.some(2, "namePrefix", "a-", "images", []string{"set:1"}))),
	))
}

// chartFiles has Applications that give echoChart its values in every way.
func (g *argoGenerator) chartFiles(count int) map[string]string {
	files := maps.Clone(echoChart)
	files["echo/values.yaml"], files["echo/text.txt"] = asJSON(g.chartValues()), "two,\nlines"
	for _, name := range []string{"echo/own.yaml", "values/a.yaml", "values/b.yaml", "values/deep/c.yaml"} {
		files[name] = asJSON(g.chartValues())
	}
	files["values/null.yml"] = "v: {a: null}"
	file := func() string {
		return oneOf(g, "own.yaml", "values.yaml", "../values/a.yaml", "/values/b.yaml", "$ref/values/a.yaml",
			"/values/*.yaml", "$ref/values/**/*.yaml", "/values/null.yml",
			oneOf(g, "own.yaml", "none.yaml", "none*.yaml", "../../out.yaml"))
	}
	// Argo CD gives helm those of one type in no fixed order, so they have paths that do not meet.
	parameter := func(suffix string, isString bool) manifest.Fields {
		path, text := g.setting()
		return mapping("name", strings.Replace(path, "v.", "v."+suffix, 1), "forceString", isString,
			"value", oneOf(g, text, text, text, "$ARGOCD_APP_NAME", "null"))
	}
	for i := range count {
		name := fmt.Sprint("chart", i)
		options := g.some(2, "valueFiles", []string{file(), file(), file()}, "ignoreMissingValueFiles", true,
			"values", asJSON(g.chartValues()), "valuesObject", g.chartValues(), "releaseName", name+"-own", "namespace", "own",
			"parameters", []any{parameter("", true), parameter("", false), parameter("x", false)},
			"fileParameters", []any{mapping("name", oneOf(g, "v.b", "v.f"), "path", oneOf(g, "text.txt", "/echo/text.txt"))})
		files["bootstrap/"+name+".json"] = asJSON(mapping("apiVersion", "argoproj.io/v1alpha1", "kind", "Application",
			"metadata", mapping("name", name, "namespace", "argocd"), "spec", mapping("project", "default",
				"sources", []any{mapping("repoURL", g.url, "path", "echo", "helm", options),
					mapping("repoURL", g.url, "ref", "ref")},
				"destination", mapping("name", "in-cluster", "namespace", "default"),
				"syncPolicy", mapping("automated", mapping()))))
	}
	return files
}
