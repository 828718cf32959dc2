package review

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/build"
	"kmt/internal/manifest"
	"kmt/internal/repo"
)

// A side builds overlays as the base revision has them, or as the work tree does.
type side struct {
	opts  build.Options
	guard *build.Guard // nil if any host may be contacted
	// trusted is set for the base revision, whose hosts are allowed.
	trusted bool
	// copies is where the overlays that run helm or plugins are built. Those programs
	// read the real disk, and helm writes the charts that it pulls beside the kustomization.
	copies string
}

func (s *side) runsPrograms(needs *repo.Needs) bool {
	return needs != nil && (needs.Helm && s.opts.Helm.Enabled || (needs.Helm || needs.Plugins) && s.opts.Plugins)
}

// missingFlag returns what the user would have to pass for a build to run the programs that it names.
func (s *side) missingFlag(needs *repo.Needs) string {
	switch {
	case needs.Plugins && !s.opts.Plugins:
		return "--enable-alpha-plugins"
	case needs.Helm && !s.opts.Plugins && !s.opts.Helm.Enabled:
		return "--enable-helm"
	}
	return ""
}

// copy writes into a new folder what those of the builds that run programs need of tree.
func (s *side) copy(ctx context.Context, tree *repo.Tree, top string, builds []*repo.Needs) (err error) {
	var paths []string
	for _, needs := range builds {
		if s.runsPrograms(needs) {
			if paths = append(paths, needs.Paths...); needs.Plugins {
				paths = append(paths, top)
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if s.copies, err = os.MkdirTemp("", "tree-"); err != nil {
		return err
	}
	if s.copies, err = filepath.EvalSymlinks(s.copies); err != nil {
		return err
	}
	return tree.Copy(ctx, s.copies, paths)
}

func (s *side) close() { os.RemoveAll(s.copies) }

// A built is one side of one overlay. The side that lacks the overlay has the zero value.
type built struct {
	objects  []*manifest.Object
	warnings []string
	// What its kustomizations set, outermost first.
	namespaces, prefixes, suffixes []string

	err error
	// forbidden says that err may be for want of a host or program, and no fault of the overlay.
	forbidden bool
}

func (s *side) build(root repo.Root, needs *repo.Needs) built {
	if needs == nil {
		return built{}
	}
	if err := s.checkCharts(needs); err != nil {
		return built{err: err, forbidden: true}
	}
	dir, opts := root.Path, s.opts
	if s.runsPrograms(needs) {
		dir, opts.FS = repo.CopyOf(s.copies, root.Abs), nil
	}
	if s.guard != nil {
		opts.Hooks = slices.Insert(slices.Clone(opts.Hooks), 0, s.guard.Hook(opts, s.trusted))
	}
	var b built
	result, err := build.RunAmong(dir, opts)
	if b.err = err; err == nil {
		b.warnings = result.Warnings
		b.objects, b.err = result.Objects()
		for _, input := range result.Inputs {
			if k := input.Kustomization; k != nil {
				b.namespaces, b.prefixes, b.suffixes = append(b.namespaces, k.Namespace), append(b.prefixes, k.NamePrefix), append(b.suffixes, k.NameSuffix)
			}
		}
	}
	flag := s.missingFlag(needs)
	b.forbidden = b.err != nil && (flag != "" || build.IsRefusal(b.err))
	if b.forbidden && !strings.Contains(b.err.Error(), flag) {
		b.err = fmt.Errorf("%w (it needs %s)", b.err, flag)
	}
	return s.asInWorkTree(b, root)
}

// asInWorkTree takes the temporary folder out of what a build says.
func (s *side) asInWorkTree(b built, root repo.Root) built {
	for _, object := range b.objects {
		object.Pos.File = root.Path
	}
	clean := func(text string) string { return text }
	if here, err := os.Getwd(); s.copies != "" && err == nil {
		inside := repo.CopyOf(s.copies, here) + string(filepath.Separator)
		clean = strings.NewReplacer(
			build.Shorten(inside)+string(filepath.Separator), "", inside, "",
			build.Shorten(s.copies), "", s.copies, "").Replace
	}
	for i, warning := range b.warnings {
		b.warnings[i] = clean(warning)
	}
	if b.err != nil {
		b.err = errors.New(strings.TrimPrefix(clean(b.err.Error()), root.Path+": "))
	}
	return b
}

// checkCharts covers the charts of a generator's configuration, which no hook sees.
func (s *side) checkCharts(needs *repo.Needs) error {
	if s.guard == nil || !s.runsPrograms(needs) {
		return nil
	}
	for _, url := range needs.Charts {
		if err := s.guard.Check(url); err != nil {
			return err
		}
	}
	return nil
}
