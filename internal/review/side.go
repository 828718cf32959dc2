package review

import (
	"context"
	"os"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/repo"
	"kmt/internal/target"
)

// A side renders targets as the base revision has them, or as the work tree does.
type side struct {
	builder *kustomize.Builder
	tree    *repo.Tree
	// copies is where the targets that run helm or plugins are built. Those programs
	// read the real disk, and helm writes the charts that it pulls beside the kustomization.
	copies string
}

func runsPrograms(t *target.Target) bool {
	return t != nil && t.App == nil && (t.Needs.Helm && t.RunsHelm() || t.Needs.Plugins && t.Plugins)
}

// missingFlag returns what the user would have to pass for a target to run the programs that it names.
func missingFlag(t target.Target) string {
	switch {
	case t.Needs.Plugins && !t.Plugins:
		return "--enable-alpha-plugins"
	case t.Needs.Helm && !t.RunsHelm():
		return "--enable-helm"
	}
	return ""
}

// copy writes into a new directory the files of those targets that run programs.
func (s *side) copy(ctx context.Context, top string, targets []*target.Target) (err error) {
	var paths []string
	for _, t := range targets {
		if runsPrograms(t) {
			paths = append(paths, t.Needs.Paths...)
		}
		if runsPrograms(t) && t.Needs.Plugins {
			paths = append(paths, top)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	s.copies, err = s.tree.CopyToTemp(ctx, paths)
	return err
}

func (s *side) close() { os.RemoveAll(s.copies) }

// A rendered is one side of one target. The side that lacks the target has the zero value.
type rendered struct {
	exists   bool
	objects  []*manifest.Object
	warnings []diag.Diagnostic
	app.Affixes
	relabelled app.Relabelling

	problem string // why it did not build
	// forbidden says that it may only need a host or program that it is not allowed. refused narrows that to a host.
	forbidden, refused bool
}

// render takes the target's absolute path too, by which it finds it among the copies.
func (s *side) render(ctx context.Context, original *target.Target, abs string) rendered {
	if original == nil {
		return rendered{}
	}
	t, r := *original, rendered{exists: true}
	t.FS = s.tree.FS()
	if runsPrograms(&t) {
		t.Dir, t.FS, t.CopiedTo = repo.CopyOf(s.copies, abs), nil, s.copies
	}
	result, err := t.Render(ctx, s.builder)
	if err == nil {
		r.warnings = result.Warnings
		for _, k := range result.Inputs.Kustomizations() {
			r.Add(k.Namespace, k.NamePrefix, k.NameSuffix)
		}
		r.objects, err = result.Objects()
	}
	if err != nil {
		flag, code := missingFlag(t), diag.Of(err).Code
		r.problem, r.refused = t.Reason(err), code == diag.HostRefused
		r.forbidden = r.refused || flag != ""
		if flag != "" && code != diag.NeedsFlag {
			r.problem += " (it needs " + flag + ")"
		}
	}
	return r
}
