package schema

import (
	"path"
	"slices"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kmt/internal/kinds"
)

// A generator writes the field specs that give a custom kind what kustomize's defaults give a Deployment.
type generator struct {
	Kind
	config Config
}

// config returns k's field specs. wanted says whether to include qualified references, given their Stock field.
func (k Kind) config(wanted func(stock bool) bool) Config {
	if isBuiltin(k.GVK.Group) {
		return nil
	}
	g := &generator{Kind: k}
	g.labels()
	for _, template := range k.PodTemplates {
		// kustomize's defaults name these kinds without a group, and a name must not be rewritten twice.
		if !k.hasBuiltinNamesake(template) {
			g.podSpec(template + "/spec")
			g.add(varReference, template+"/metadata/annotations", false)
		}
	}
	for _, spec := range k.PodSpecs {
		g.podSpec(spec)
	}
	for _, container := range k.Containers {
		g.container(container)
	}
	g.Except = nil // it is about the fields of pods
	for _, image := range k.Images {
		g.add(images, image, false)
	}
	for _, count := range k.Replicas {
		g.add(replicas, below(path.Dir(count), path.Base(count)), true)
	}
	if len(k.Replicas) > 0 && !k.hasBuiltinNamesake("spec/template") {
		autoscaler := types.FieldSpec{Gvk: resid.Gvk{Kind: "HorizontalPodAutoscaler"}, Path: "spec/scaleTargetRef/name"}
		g.config = append(g.config, rule{section: nameReference, target: targetID(k.GVK.GroupKind()), FieldSpec: autoscaler})
	}
	for _, group := range k.References {
		for _, at := range group.Paths {
			for _, target := range group.To {
				if !group.Qualified || wanted(group.Stock) {
					g.reference(at, k8s.ParseGroupKind(target))
				}
			}
		}
	}
	return g.config
}

func (k Kind) hasBuiltinNamesake(template string) bool {
	return slices.ContainsFunc(kinds.Workloads(), func(builtin k8s.GroupKind) bool {
		known, _ := kinds.Lookup(builtin)
		return builtin.Group != "" && builtin.Kind == k.GVK.Kind && slices.Contains(known.PodTemplates, template)
	})
}

// add writes the path with a leading slash, which means the same but compares as different. Otherwise
// the spec would conflict with a user's, or swallow the default for a built-in kind of the same name.
func (g *generator) add(section, at string, create bool) {
	g.addRule(rule{section: section, FieldSpec: types.FieldSpec{Path: "/" + at, CreateIfNotPresent: create}})
}

func (g *generator) reference(at string, target k8s.GroupKind) {
	g.addRule(rule{section: nameReference, target: targetID(target), FieldSpec: types.FieldSpec{Path: at}})
}

func (g *generator) addRule(r rule) {
	r.Gvk = resourceID(g.GVK)
	if at := r.claim(g.GVK).path; !within(at, g.Except...) && !hasWildcard(at) && !slices.Contains(g.config, r) {
		g.config = append(g.config, r)
	}
}

func hasWildcard(at string) bool { return slices.Contains(strings.Split(at, "/"), anyKey) }

func targetID(kind k8s.GroupKind) resid.Gvk {
	if kind.Group == "" {
		return resid.Gvk{Version: "v1", Kind: kind.Kind}
	}
	return resid.Gvk{Group: kind.Group, Kind: kind.Kind}
}

// below returns a path that creates rest only where existing is already there:
// kustomize never creates a step that ends in [], whether or not it is a list.
func below(existing, rest string) string {
	steps := strings.Split(existing, "/")
	for i := 1; i < len(steps); i++ {
		steps[i] += "[]"
	}
	return path.Join(append(steps, rest)...)
}

func (g *generator) labels() {
	var metadata []string
	for _, template := range g.PodTemplates {
		if template == "spec/template" && !g.OptionalTemplate {
			metadata = append(metadata, template+"/metadata")
		} else {
			metadata = append(metadata, below(template, "metadata"))
		}
		g.podSelectors(template + "/spec")
	}
	for _, at := range g.PodMetadata {
		metadata = append(metadata, below(path.Dir(at), path.Base(at)))
		if slices.Contains(g.PodSpecs, path.Dir(at)) {
			g.podSelectors(path.Dir(at))
		}
	}
	for _, at := range metadata {
		g.add(commonLabels, at+"/labels", true)
		g.add(templateLabels, at+"/labels", true)
		g.add(commonAnnotations, at+"/annotations", true)
	}
	if g.NoSelectors {
		return
	}
	for _, selector := range g.Selectors {
		if g.OptionalTemplate {
			g.add(commonLabels, below(selector, "matchLabels"), true)
		} else {
			g.add(commonLabels, below(path.Dir(selector), path.Base(selector)+"/matchLabels"), true)
		}
	}
	for _, selector := range g.JobSelectors {
		g.add(commonLabels, selector+"/matchLabels", false)
	}
}

func (g *generator) podSelectors(spec string) {
	for _, selector := range kinds.SchedulingSelectors {
		g.add(commonLabels, spec+"/"+selector, false)
	}
}

func (g *generator) podSpec(spec string) {
	for _, ref := range kinds.PodReferences {
		if ref.Target.Kind != "RuntimeClass" { // kustomize does not follow it in a Deployment
			g.reference(spec+"/"+ref.Path, ref.Target)
		}
	}
	g.variables(spec + "/containers")
	g.variables(spec + "/initContainers")
	g.add(varReference, spec+"/volumes/nfs/server", false)
	if !hasImageVolumes(spec) {
		g.add(images, spec+"/volumes/image/reference", false)
	}
}

// hasImageVolumes reports whether kustomize's defaults, for any kind, cover the image volumes of a pod spec.
func hasImageVolumes(spec string) bool {
	return spec == "spec" || spec == "spec/template/spec" || spec == "spec/jobTemplate/spec/template/spec"
}

func (g *generator) container(at string) {
	for _, ref := range kinds.PodReferences {
		if rest, ok := strings.CutPrefix(ref.Path, "containers/"); ok {
			g.reference(at+"/"+rest, ref.Target)
		}
	}
	g.variables(at)
	if name := path.Base(at); name != "containers" && name != "initContainers" { // kustomize finds these at any depth
		g.add(images, at+"/image", false)
	}
}

func (g *generator) variables(container string) {
	for _, at := range []string{"args", "command", "env/value", "volumeMounts/mountPath"} {
		g.add(varReference, container+"/"+at, false)
	}
}
