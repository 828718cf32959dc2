package review

import (
	"testing"

	"kmt/internal/diff"
)

func TestStatus(t *testing.T) {
	absent, built := rendered{}, rendered{exists: true}
	broken := func(problem string) rendered { return rendered{exists: true, problem: problem} }
	forbidden := func(problem string) rendered { return rendered{exists: true, problem: problem, forbidden: true} }
	for name, test := range map[string]struct {
		before, after rendered
		status        diff.OverlayStatus
		reason        string
	}{
		"both build":      {built, built, diff.OverlayUnchanged, ""},
		"added":           {absent, built, diff.OverlayAdded, ""},
		"deleted":         {built, absent, diff.OverlayDeleted, ""},
		"broken, deleted": {broken("old"), absent, diff.OverlayDeleted, "old"},
		"repaired":        {broken("old"), built, diff.OverlayRepaired, "old"},
		"broken":          {built, broken("new"), diff.OverlayBroken, "new"},
		"added broken":    {absent, broken("new"), diff.OverlayBroken, "new"},
		"still broken": {broken("old"), broken("new"), diff.OverlayBroken,
			"new (it did not build at the base revision either)"},
		"forbidden":          {built, forbidden("new"), diff.OverlayNotBuilt, "new"},
		"broken, forbidden":  {broken("old"), forbidden("new"), diff.OverlayNotBuilt, "new"},
		"forbidden, broken":  {forbidden("old"), broken("new"), diff.OverlayBroken, "new"},
		"forbidden, built":   {forbidden("old"), built, diff.OverlayNotBuilt, "at the base revision: old"},
		"forbidden, deleted": {forbidden("old"), absent, diff.OverlayNotBuilt, "at the base revision: old"},
	} {
		if got := status(test.before, test.after); got.Status != test.status || got.Reason != test.reason {
			t.Errorf("%s: got %+v, want %s, %q", name, got, test.status, test.reason)
		}
	}
}
