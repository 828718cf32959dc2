package report

import (
	"fmt"
	"strings"

	"kmt/internal/diff"
)

// overlayLines names the overlays that the sections and errors do not mention.
func overlayLines(r *diff.Review) []string {
	if r == nil {
		return nil
	}
	var lines []string
	list := func(label string, status diff.OverlayStatus) {
		if paths := r.Paths(status); paths != nil {
			lines = append(lines, label+": "+strings.Join(paths, ", "))
		}
	}
	list("Deleted", diff.OverlayDeleted)
	list("Added", diff.OverlayAdded)
	list("Repaired, so all its objects show as created", diff.OverlayRepaired)
	for _, overlay := range r.Overlays {
		if overlay.Reason != "" && !overlay.Status.Fails() {
			lines = append(lines, fmt.Sprintf("%s did not build at the base revision: %s", overlay.Path, overlay.Reason))
		}
	}
	list("Affected, but output unchanged", diff.OverlayUnchanged)
	return lines
}

func overlayTotals(r *diff.Review) string {
	var parts []string
	for _, status := range []diff.OverlayStatus{diff.OverlayBroken, diff.OverlayNotBuilt, diff.OverlayDeleted,
		diff.OverlayAdded, diff.OverlayRepaired, diff.OverlayChanged, diff.OverlayUnchanged} {
		if n := len(r.Paths(status)); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(status), "-", " ")))
		}
	}
	if rest := r.Roots - len(r.Overlays); rest > 0 {
		parts = append(parts, fmt.Sprintf("%d not affected", rest))
	}
	return "Overlays: " + strings.Join(parts, ", ") + "."
}
