package build

import (
	"errors"
	"fmt"
	"strconv"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/kinds"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// errReplan says that a build turned up something that its plan did not allow for.
var errReplan = errors.New("the build's custom resources differ on every run; --schema cannot settle on rules for them")

// maxPlans is ample: a tree needs a second plan only for what remote bases, Helm and plugins bring in.
const maxPlans = 6

// runWithSchema builds dir under a plan made from its files, and again if the build shows the plan to be wrong.
func runWithSchema(dir string, opts Options) (*Result, error) {
	opts.Concurrent = true // the builtin schema is needed in any case
	s := newSurvey(opts)
	if err := s.folder(dir); err != nil {
		return nil, err
	}
	allKinds := false
	for range maxPlans {
		plan, err := s.tree.Plan(allKinds)
		if err != nil {
			return nil, err
		}
		result, err := runLocked(opts, plan.Swagger, func(opts Options) (*Result, error) {
			opts.Hooks = append([]Hook{s.hook(plan)}, opts.Hooks...) // first, to see the names that the survey saw
			built, failure := runEngine(dir, opts)
			if errors.Is(failure, errNeedsOwnSchema) {
				return nil, failure
			}
			custom := s.addOutput(built)
			// A chart may have made the kind that the failed build knew nothing of.
			allKinds = allKinds || failure != nil && s.tree.Unseen
			latest, err := s.tree.Plan(allKinds)
			switch {
			case err != nil:
				return nil, err
			case !latest.Same(plan):
				return nil, errReplan
			case failure != nil:
				return nil, failure
			}
			return built.finish(latest, custom)
		})
		if !errors.Is(err, errReplan) {
			return result, err
		}
	}
	return nil, fmt.Errorf("%s: %w", dir, errReplan)
}

// hook gives each kustomization the plan's configuration, in place of what the plan has taken over.
func (s *survey) hook(plan *schema.Plan) Hook {
	return func(file *kustfile.File, serve func(string, []byte)) (edited bool, err error) {
		if file.CheckEmpty() != nil {
			return false, nil // an edit would hide kustomize's complaint
		}
		if edited, err = s.kustomization(file); err != nil {
			return false, err
		}
		for i, path := range file.Configurations {
			_, data := s.read(file, path)
			rest, err := plan.Unclaimed(data)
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

func (o *output) customResources() []customResource {
	var custom []customResource
	for _, r := range o.resources.Resources() {
		if kinds.IsBuiltin(r.GetGvk().Group) {
			continue
		}
		if fields, err := r.Map(); err == nil { // the result meets the same error
			object := manifest.New(fields)
			object.Pos.File = o.dir
			custom = append(custom, customResource{Object: object, resource: r})
		}
	}
	return custom
}

// finish does to the output what no configuration can make kustomize do.
func (o *output) finish(plan *schema.Plan, custom []customResource) (*Result, error) {
	if err := o.followQualified(plan, custom); err != nil {
		return nil, err
	}
	for _, r := range custom {
		for _, at := range plan.Strays(r.Object) {
			last := len(at) - 1
			if err := r.resource.PipeE(lookup(at[:last]), yaml.Clear(at[last].Key)); err != nil {
				return nil, err
			}
		}
	}
	result, err := o.result(plan.Knows)
	if err == nil {
		result.Warnings = append(result.Warnings, plan.Warnings...)
	}
	return result, err
}

func lookup(path manifest.Path) yaml.Filter {
	steps := make([]string, len(path))
	for i, step := range path {
		if steps[i] = step.Key; step.InList {
			steps[i] = strconv.Itoa(step.Index)
		}
	}
	return yaml.Lookup(steps...)
}
