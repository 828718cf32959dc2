package review

import (
	"context"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/target"
)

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

// renderOverlay takes nil for the side that lacks it.
func renderOverlay(ctx context.Context, builder *kustomize.Builder, t *target.Target) rendered {
	if t == nil {
		return rendered{}
	}
	r := rendered{exists: true}
	result, err := t.Render(ctx, builder)
	if err == nil {
		r.warnings = result.Warnings
		for _, k := range result.Inputs.Kustomizations() {
			r.Add(k.Namespace, k.NamePrefix, k.NameSuffix)
		}
		r.objects, err = result.Objects()
	}
	if err != nil {
		flag, code := t.MissingFlag(), diag.Of(err).Code
		r.problem, r.refused = t.Reason(err), code == diag.HostRefused
		r.forbidden = r.refused || flag != ""
		if flag != "" && code != diag.NeedsFlag {
			r.problem += " (it needs " + flag + ")"
		}
	}
	return r
}
