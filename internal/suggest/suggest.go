// Package suggest finds the word that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// Hint returns ` (did you mean "…"?)` for the end of a message, or "" if no other candidate is near.
func Hint(word string, candidates []string) string {
	if meant := Closest(word, candidates); meant != "" && meant != word {
		return fmt.Sprintf(" (did you mean %q?)", meant)
	}
	return ""
}

// Closest returns the candidate nearest to word, or "" if none is near. Case counts for nothing.
func Closest(word string, candidates []string) string {
	best, least := "", min(1+len(word)/5, 3)+1
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > least {
			continue
		}
		d := distance(strings.ToLower(word), strings.ToLower(candidate))
		if d < len(word) && (d < least || d == least && candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], d[i-2][j-2]+1)
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
