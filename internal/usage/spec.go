package usage

import (
	"slices"

	"sigs.k8s.io/yaml"

	"kmt/internal/app"
	"kmt/internal/manifest"
)

// patternsOfSpec returns the paths that an app's definition names for itself, and those that its values name for the
// apps that its chart may define.
func patternsOfSpec(a *app.App) (own, inValues []pattern) {
	if a.Definition == nil {
		return nil, nil
	}
	manifest.Walk(a.Definition.Object["spec"], nil, func(at manifest.Path, value any) bool {
		keys := at.Keys()
		if len(keys) == 0 {
			return true
		}
		key := keys[len(keys)-1]
		text, isText := value.(string)
		switch {
		// These are about the objects that it renders, in which a path is that of a field, a volume or a URL.
		case slices.Contains([]string{"values", "valuesObject", "patch", "postBuild", "metadata"}, key):
			if !isText {
				data, _ := yaml.Marshal(value) // it was decoded from JSON
				text = string(data)
			}
			inValues = append(inValues, patternsOfApps(text)...)
			return false
		case isText && (key == "path" || key == "components"):
			own = append(own, patternsIn("path: "+text)...)
		case isText && a.Kind != app.HelmRelease: // the files of a release's chart are always known
			own = append(own, patternsIn(text)...)
		}
		return true
	})
	return own, inValues
}
