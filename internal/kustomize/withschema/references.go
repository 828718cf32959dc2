package withschema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	k8s "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// probeField is where a second build carries copies of the qualified references, sorted by the kind that they name.
const probeField = "kmtProbe"

// A nameProbe is the qualified references of one object that may need a new name.
type nameProbe struct {
	customResource
	refs map[k8s.GroupKind][]kinds.Reference
}

// followQualified renames the references whose kind is next to the name. kustomize's rules cannot
// look there, and it forgets former names before it returns. So a second build is asked
// what each name becomes as a reference to its own kind, and the answers are copied into the first.
func followQualified(
	o *kustomize.Output, plan *schema.Plan, custom []customResource,
	run func(...kustomize.Hook) (*kustomize.Output, error),
) error {
	built := builtNames{}
	for _, r := range o.Resources.Resources() {
		kind := k8s.GroupKind{Group: r.GetGvk().Group, Kind: r.GetKind()}
		built[kind] = append(built[kind], r.GetName())
	}
	var probes []nameProbe
	for _, r := range custom {
		p := nameProbe{customResource: r, refs: map[k8s.GroupKind][]kinds.Reference{}}
		for _, ref := range plan.Qualified(r.Object) {
			kind := ref.Target.GroupKind()
			// As for built-in kinds, a name is followed only within the namespace, unless its object is in none.
			isNear := cmp.Or(ref.Target.Namespace, r.GetNamespace()) == r.GetNamespace()
			if isNear && mayBeRenamed(ref.Target.Name, built[kind]) || p.hasNamespace(ref) && built[kind] != nil {
				p.refs[kind] = append(p.refs[kind], ref)
			}
		}
		if len(p.refs) > 0 {
			probes = append(probes, p)
		}
	}
	if len(probes) == 0 {
		return nil
	}
	second, err := run(probing(probes))
	if err != nil {
		return err
	}
	answers := map[manifest.ID]manifest.Fields{}
	for _, r := range customResources(second) {
		answers[r.ID()] = manifest.Get[manifest.Fields](r.Object.Object, probeField)
	}
	for _, p := range probes {
		if err := p.rename(answers[p.ID()], built); err != nil {
			return err
		}
	}
	return nil
}

// builtNames are those of a build's objects.
type builtNames map[k8s.GroupKind][]string

// hasNamespace reports whether a reference in a cluster-scoped object has a namespace beside its name. That follows its
// object too, as in a ClusterRoleBinding.
func (p nameProbe) hasNamespace(ref kinds.Reference) bool {
	return p.resource.GetGvk().IsClusterScoped() && ref.Target.Namespace != "" && ref.Target.Namespace != p.GetNamespace()
}

// mayBeRenamed spares the second build where nothing is there to name, or the name is plainly still right.
func mayBeRenamed(name string, built []string) bool {
	return len(built) > 0 && !slices.Contains(built, name) ||
		slices.ContainsFunc(built, func(other string) bool { return other != name && strings.Contains(other, name) })
}

// probing returns a hook that adds the probes to their objects, after all else that the top kustomization does.
func probing(probes []nameProbe) kustomize.Hook {
	// A target also selects by former name. That is the shorter, so an object's own patch comes last.
	slices.SortStableFunc(probes, func(a, b nameProbe) int {
		return cmp.Or(len(a.GetName())-len(b.GetName()), len(a.GetNamespace())-len(b.GetNamespace()))
	})
	return func(file *kustfile.File, serve func(string, []byte)) (bool, error) {
		if !file.IsRoot {
			return false, nil
		}
		file.Validators = nil
		var config schema.Config
		for i, p := range probes {
			transformer, err := p.transformer(fmt.Sprint(probeField, i))
			if err != nil {
				return false, err
			}
			file.Transformers = append(file.Transformers, string(transformer))
			for kind := range p.refs {
				config = append(config, schema.NameReferenceConfig(p.GroupVersionKind(), probeField+"/"+kind.String(), kind)...)
			}
		}
		text, err := config.YAML()
		addConfiguration(file, serve, ".kmt-probe.yaml", text)
		return true, err
	}
}

func (p nameProbe) transformer(name string) ([]byte, error) {
	value := manifest.Fields{"owner": p.ID().Qualified()}
	for kind, refs := range p.refs {
		names := make([]any, len(refs))
		for i, ref := range refs {
			names[i] = ref.Target.Name
			if p.hasNamespace(ref) {
				names[i] = manifest.Fields{"name": ref.Target.Name, "namespace": ref.Target.Namespace}
			}
		}
		value[kind.String()] = names
	}
	patch, err := json.Marshal([]manifest.Fields{{"op": "add", "path": "/" + probeField, "value": value}})
	if err != nil {
		return nil, err
	}
	id := p.ID()
	return json.Marshal(manifest.Fields{
		"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": manifest.Fields{"name": name},
		"patch": string(patch),
		"target": manifest.Fields{
			"group": regexp.QuoteMeta(id.Group), "kind": regexp.QuoteMeta(id.Kind),
			"namespace": regexp.QuoteMeta(id.Namespace), "name": regexp.QuoteMeta(id.Name),
		},
	})
}

func (p nameProbe) rename(answer manifest.Fields, built builtNames) error {
	if answer["owner"] != p.ID().Qualified() {
		return p.Pos.Errorf("%s: cannot follow its references, because a second build did not give it the same name", p.ID())
	}
	for kind, refs := range p.refs {
		for i, value := range manifest.Get[[]any](answer, kind.String()) {
			ref, name := refs[i], cmp.Or(manifest.Get[string](value), manifest.Get[string](value, "name"))
			if !slices.Contains(built[kind], name) {
				continue
			}
			err := p.set(ref.Path, ref.Target.Name, name)
			if err == nil && p.hasNamespace(ref) && !ref.Path[len(ref.Path)-1].InList {
				err = p.set(ref.Path[:len(ref.Path)-1].Key("namespace"), ref.Target.Namespace,
					manifest.Get[string](value, "namespace"))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (p nameProbe) set(at manifest.Path, old, value string) error {
	if value == old {
		return nil
	}
	return p.resource.PipeE(lookup(at), yaml.FieldSetter{StringValue: value})
}
