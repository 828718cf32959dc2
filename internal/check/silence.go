package check

import (
	"kmt/internal/diag"
	"kmt/internal/manifest"
)

// isSilenced reports whether a comment silences the running rule at a line.
func (in *checkedInput) isSilenced(pos diag.Position) bool {
	silencer, _ := in.silencers.Get(pos.File, func() (diag.Silencer, error) {
		return diag.SilencerOf(manifest.Whole(pos.File, in.dataOf(pos.File)).Text), nil
	})
	return silencer.Silences(pos, in.rule.code)
}
