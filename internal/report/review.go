package report

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diff"
)

// overlayLines names the overlays that the sections and errors do not mention.
func overlayLines(r *diff.Review, describe func(labels []string) string) []string {
	if r == nil {
		return nil
	}
	var lines []string
	list := func(label string, status diff.OverlayStatus) {
		if paths := r.Labels(status); paths != nil {
			lines = append(lines, label+": "+describe(slices.Sorted(slices.Values(paths))))
		}
	}
	list("Deleted", diff.OverlayDeleted)
	list("Added", diff.OverlayAdded)
	list("Repaired, so all its objects show as created", diff.OverlayRepaired)
	for _, overlay := range r.Overlays {
		if overlay.Reason != "" && !overlay.Status.Fails() {
			lines = append(lines, fmt.Sprintf("%s did not build at the base revision: %s", overlay.Label(), overlay.Reason))
		}
	}
	list("Affected, but output unchanged", diff.OverlayUnchanged)
	return lines
}

// overlayTotals has a sentence for each class of target that there is.
func overlayTotals(r *diff.Review) string {
	var sentences []string
	for _, class := range []diff.Class{diff.Apps, diff.Overlays, diff.Files} {
		counts := map[diff.OverlayStatus]int{}
		for _, overlay := range r.Overlays {
			if overlay.Class == class {
				counts[overlay.Status]++
			}
		}
		var parts []string
		for _, status := range []diff.OverlayStatus{diff.OverlayBroken, diff.OverlayNotBuilt, diff.OverlayDeleted,
			diff.OverlayAdded, diff.OverlayRepaired, diff.OverlayChanged, diff.OverlayUnchanged, diff.OverlayNotRendered} {
			if n := counts[status]; n > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(status), "-", " ")))
			}
		}
		if rest := r.Unaffected[class]; rest > 0 {
			parts = append(parts, fmt.Sprintf("%d not affected", rest))
		}
		if parts != nil {
			sentences = append(sentences, capitalised(string(class))+": "+strings.Join(parts, ", ")+".")
		}
	}
	return strings.Join(sentences, " ")
}

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
