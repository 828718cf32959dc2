package target

import (
	"context"

	"kmt/internal/diag"
	"kmt/internal/repo"
)

// SelectForFiles is Select for a question about the files in a scope, with no revision. The targets that read those
// may all be elsewhere in the work tree, so a scope with none of its own is no error.
func SelectForFiles(ctx context.Context, scope Scope, opts Options, log *diag.Log) (*Selection, error) {
	scope.Wants, scope.Base, scope.NeedsAll = Everything, repo.Base{Offline: scope.Base.Offline}, true
	s, err := Select(ctx, scope, opts, log)
	if err == nil || s == nil || !s.isEmpty() {
		return s, err
	}
	if overlays, _ := s.Overlays(s.New, s.Top); len(overlays)+len(s.Deployed.Apps()) == 0 {
		return nil, err
	}
	return s, nil
}

// IsExcluded reports whether --exclude or .kmt.yaml leaves out an absolute path.
func (s *Selection) IsExcluded(path string) bool { return s.Excludes(s.rules, path) }
