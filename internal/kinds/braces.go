package kinds

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/memo"
)

// maxPaths bounds what one list expands to.
const maxPaths = 1000

var innermostBraces = memo.Regexp(`\{[^{}]*\}`)

// expandPaths writes out the braces of a document, as a shell would. So generated files never have any.
func (k *Kind) expandPaths() (err error) {
	k.RestartsOn, err = expand(k.RestartsOn)
	for i := 0; err == nil && i < len(k.References); i++ {
		k.References[i].Paths, err = expand(k.References[i].Paths)
	}
	return err
}

func expand(patterns []string) ([]string, error) {
	paths := slices.Clone(patterns)
	for i := 0; i < len(paths); {
		path := paths[i]
		at := innermostBraces().FindStringIndex(path)
		switch {
		case at == nil && (strings.ContainsAny(path, "{}") || !IsPath(path)):
			return nil, fmt.Errorf("%q is not a path such as spec/{read,write}/secretName", path)
		case at == nil:
			i++
			continue
		case len(paths)+strings.Count(path[at[0]:at[1]], ",") > maxPaths:
			return nil, fmt.Errorf("the braces expand to more than the limit of %d paths", maxPaths)
		}
		choices := strings.Split(path[at[0]+1:at[1]-1], ",")
		for j, choice := range choices {
			choices[j] = path[:at[0]] + strings.TrimSpace(choice) + path[at[1]:]
		}
		paths = slices.Replace(paths, i, i+1, choices...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) (isRepeat bool) {
		isRepeat, seen[path] = seen[path], true
		return isRepeat
	}), nil
}
