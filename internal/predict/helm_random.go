package predict

import (
	"fmt"
	"strings"

	"kmt/internal/manifest"
)

// keepGenerated takes from the live object what a chart makes at random.
func (it *item) keepGenerated() {
	if it.input.App == nil || it.Live == nil {
		return
	}
	var paths []manifest.Path
	for _, chart := range it.input.App.Charts {
		for _, field := range chart.Generated {
			text, isOwn := strings.CutPrefix(field, it.ID.String()+" ")
			named, err := manifest.ParsePath(text)
			if !isOwn || err != nil {
				continue
			}
			for _, at := range appendPath(nil, it.Desired, tokensOf(named)) {
				switch live := at.Counterpart(withPlainData(it.Live)); {
				case live == nil:
				case chart.CouldGive(field, it.Live, at, live):
					paths = append(paths, at)
				default: // the rest of the text has changed
					it.hidesOld = true
				}
			}
		}
	}
	if len(paths) > 0 {
		it.keepLive(paths)
		it.hasSecrets = true
		it.owner.p.skip(it.shownID().Qualified(), "its chart makes %s anew each time, and kmt takes the live value",
			it.owner.p.fieldNames(it, paths))
	}
}

func tokensOf(at manifest.Path) (tokens []string) {
	for _, step := range at {
		if step.InList {
			step.Key = fmt.Sprint(step.Index)
		}
		tokens = append(tokens, step.Key)
	}
	return tokens
}
