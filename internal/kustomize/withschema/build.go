// Package withschema teaches a build about custom kinds, for --schema, and warns where a build needed that.
package withschema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// errReplan says that a build turned up something that its plan did not allow for.
var errReplan = errors.New(
	"the build's custom resources differ on every run; --schema cannot find stable rules for them")

// maxPlans is ample: a tree needs a second plan only for what remote bases, Helm and plugins bring in.
const maxPlans = 6

// BuiltinSchema returns kustomize's own schema of Kubernetes, brought up to date.
func BuiltinSchema() (*schema.Base, error) { return kustomize.UseBuiltinSchema(schema.NewBase) }

// Build builds dir. With no set, the output is stock kustomize's. With one, it builds under
// a plan made from the files, and again if the build shows the plan to be wrong.
func Build(
	ctx context.Context, b *kustomize.Builder, dir string, opts kustomize.Options, set *schema.Set,
) (*kustomize.Result, error) {
	if set == nil {
		return b.Build(ctx, dir, opts, func(built *kustomize.Output) { listCheck{Output: built}.addWarnings() })
	}
	s := newPrescan(opts, set)
	if err := s.directory(dir); err != nil {
		return nil, err
	}
	allKinds := false
	for range maxPlans {
		plan, err := s.tree.Plan(allKinds)
		if err != nil {
			return nil, err
		}
		result, err := b.WithSchema(plan.Swagger, func(engine kustomize.Engine) (*kustomize.Result, error) {
			run := func(last ...kustomize.Hook) (*kustomize.Output, error) {
				planned := opts // the plan's hook goes first, to see the names that the prescan saw
				planned.Hooks = slices.Concat([]kustomize.Hook{s.hook(plan)}, opts.Hooks, last)
				if set.MergeLists {
					planned.ListRule = plan.ListRule
				}
				return engine.Run(ctx, dir, planned)
			}
			built, failure := run()
			if errors.Is(failure, kustomize.ErrMustRunAlone) {
				return nil, failure
			}
			custom := s.addOutput(built)
			// A chart may have made the kind that the failed build knew nothing of.
			allKinds = allKinds || failure != nil && s.tree.HasOpaqueInputs
			latest, err := s.tree.Plan(allKinds)
			switch {
			case err != nil:
				return nil, err
			case !latest.Same(plan):
				return nil, errReplan
			case failure != nil:
				return nil, failure
			}
			if err := cmp.Or(followQualified(built, latest, custom, run), removeSpurious(latest, custom)); err != nil {
				return nil, err
			}
			built.Warnings = append(built.Warnings, latest.Warnings...)
			listCheck{Output: built, set: set, plan: latest}.addWarnings()
			return built.Result()
		})
		if !errors.Is(err, errReplan) {
			return result, err
		}
	}
	return nil, diag.Position{File: dir}.Errorf("%w", errReplan)
}

// hook gives each kustomization the plan's configuration, in place of what the plan has taken over.
func (s *prescan) hook(plan *schema.Plan) kustomize.Hook {
	return func(file *kustfile.File, serve func(string, []byte)) (edited bool, err error) {
		if file.CheckEmpty() != nil {
			return false, nil // an edit would hide kustomize's complaint
		}
		edited, err = s.kustomization(file)
		if err != nil {
			return false, err
		}
		for i, path := range file.Configurations {
			_, data := s.read(file, path)
			rest, err := plan.WithoutOverriddenRules(data)
			if err != nil {
				return false, err
			}
			if rest != nil {
				file.Configurations[i], edited = fmt.Sprintf(".kmt-configuration-%d.yaml", i), true
				serve(file.Configurations[i], rest)
			}
		}
		if edited || plan.Config != nil {
			addConfiguration(file, serve, ".kmt-schema.yaml", plan.Config)
		}
		return edited || plan.Config != nil, nil
	}
}

func addConfiguration(file *kustfile.File, serve func(string, []byte), name string, config []byte) {
	file.Configurations = append(file.Configurations, name)
	serve(name, config)
}

// A customResource is a built object both as the engine holds it and as plain values.
type customResource struct {
	*manifest.Object
	resource *resource.Resource
}

func customResources(o *kustomize.Output) []customResource {
	var custom []customResource
	for _, r := range o.Resources.Resources() {
		if !isCustom(r) {
			continue
		}
		if fields, err := r.Map(); err == nil { // the result gets the same error
			object := manifest.New(fields)
			object.Pos.File = o.Dir
			custom = append(custom, customResource{Object: object, resource: r})
		}
	}
	return custom
}

// removeSpurious takes out the fields that no configuration can keep kustomize from adding.
func removeSpurious(plan *schema.Plan, custom []customResource) error {
	for _, r := range custom {
		for _, at := range plan.SpuriousFields(r.Object) {
			last := len(at) - 1
			if err := r.resource.PipeE(lookup(at[:last]), yaml.Clear(at[last].Key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func lookup(path manifest.Path) yaml.Filter {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = step.Key
		if step.InList {
			steps[i] = strconv.Itoa(step.Index)
		}
	}
	return yaml.Lookup(steps...)
}
