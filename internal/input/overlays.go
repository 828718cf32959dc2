package input

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/argocd/api"
	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/repo"
	"kmt/internal/target"
)

// overlaysBelow returns the root overlays as kmt list finds them, or nil. They serve only for advice, so a failure to
// find them is no error.
func (l *Loader) overlaysBelow(ctx context.Context, dir string) *target.Selection {
	found, err := target.Select(ctx, target.Scope{Dir: dir}, l.Build, nil)
	if err != nil {
		return nil
	}
	return found
}

// whyNotBuilt returns "" for a subdirectory with no kustomization. In any other, -R would read patches as manifests.
func whyNotBuilt(overlays *target.Selection, path string) string {
	if overlays == nil {
		return ""
	}
	dir := filepath.Join(overlays.Dir, filepath.Base(path))
	isWithin := func(abs string) bool { return repo.Within(dir, abs) }
	i := slices.IndexFunc(overlays.Pairs, func(p target.Pair) bool { return isWithin(p.Abs) })
	switch {
	case i >= 0 && overlays.Pairs[i].Abs == dir:
		return "it is an overlay; name it to build it"
	case i >= 0:
		return "it holds overlays; name one to build it, such as " + overlays.Pairs[i].Slashed()
	case slices.ContainsFunc(overlays.KustomizationDirs(), isWithin):
		return "it holds kustomizations; name an overlay that includes them"
	}
	return ""
}

// aboveOverlays returns the error for a directory that has overlays below it and no objects of its own, or else nil.
func (l *Loader) aboveOverlays(ctx context.Context, sources []Source) error {
	if len(sources) != 1 || sources[0].IsBuilt() || sources[0].Path == "-" {
		return nil
	}
	overlays := l.overlaysBelow(ctx, sources[0].Path)
	if overlays == nil || slices.ContainsFunc(overlays.Pairs, func(p target.Pair) bool { return p.Abs == overlays.Dir }) {
		return nil
	}
	var names []string
	for _, p := range overlays.Pairs {
		names = append(names, p.Slashed())
	}
	subject, root := "this directory", ""
	if filepath.Clean(sources[0].Path) != "." {
		subject, root = sources[0].String(), " "+escape.Shell(sources[0].Path)
	}
	const few = 8
	lines := []string{
		fmt.Sprintf("%s has no kustomization, but there are overlays below it: %s", subject, diag.Some(names, few)),
		"To compare one overlay:         kmt diff " + escape.Shell(names[0]),
		"To compare all with a revision: kmt diff" + root + " --base REV",
	}
	if mayHaveApps(overlays.Checkout) {
		lines = append(lines, "To compare an app:              kmt diff"+root+" --app NAME (see kmt list --apps)")
	}
	for _, skipped := range l.Skipped {
		if whyNotBuilt(overlays, skipped.Path) == "" {
			lines = append(lines, skipped.Line("not read"))
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// mayHaveApps only searches the files, since to find the apps is to render them.
func mayHaveApps(c *repo.Checkout) bool {
	marks := [][2]string{{"kustomize.toolkit.fluxcd.io/v", "sourceRef:"}, {api.APIVersion, "repoURL:"}}
	search := c.Search(slices.Concat(marks[0][:], marks[1][:])...)
	return slices.ContainsFunc(marks, func(words [2]string) bool {
		return slices.ContainsFunc(search.Files(c.New, words[0]), func(path string) bool {
			return repo.Within(c.Dir, path) && slices.Contains(search.Files(c.New, words[1]), path)
		})
	})
}
