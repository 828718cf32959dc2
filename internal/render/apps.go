package render

import (
	"context"
	"path/filepath"
	"strings"

	"kmt/internal/app"
	"kmt/internal/escape"
	"kmt/internal/kustomize/codec"
	"kmt/internal/manifest"
	"kmt/internal/target"
)

// Apps writes what each app would apply, under a heading or to a file of its own. It passes over those that are not
// rendered.
func Apps(ctx context.Context, apps []*app.App, opts Options) error {
	return target.Each(ctx, apps, opts.Progress, func(a *app.App) (text []byte, _ error) {
		for i, o := range a.Objects {
			document, err := toYAML(o)
			if err != nil {
				return nil, a.Pos().Errorf("%s: %w", o.ID(), err)
			}
			if i > 0 {
				text = append(text, "---\n"...)
			}
			text = append(text, document...)
		}
		return text, nil
	}, func(a *app.App, text []byte, err error) error {
		if err != nil || !a.IsRendered() {
			return err
		}
		return opts.write(a.FullName(), fileOf(a), text)
	})
}

// toYAML prints an object as kustomize would.
func toYAML(o *manifest.Object) ([]byte, error) {
	document, err := codec.DocumentOf(o.Object)
	if err != nil {
		return nil, err
	}
	return document.YAML()
}

// fileOf returns the path of an app's file under Output, without its extension. No two apps have the same.
func fileOf(a *app.App) string {
	if !a.IsDefined() {
		return filepath.Join(a.Cluster.Name, rootFile)
	}
	parts := []string{a.Cluster.Name}
	for _, part := range a.NameParts(a.ID.Namespace, a.ID.Name) {
		if part != "" {
			parts = append(parts, escape.FileName(part))
		}
	}
	return strings.Join(parts, "/")
}
