package check

import (
	"encoding/base64"
	"maps"
	"slices"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/provenance"
)

var (
	quotedValue = memo.Regexp(`^(?:"(?:[^"\\]|\\.)*"|'[^']*')\s*(#.*)?$`)
	// One space and then a word, as in "red #ff0000", is as likely to be a part of the value.
	trailingComment = memo.Regexp(`\s#(\s|$)|(\s\s|\t)#`)
)

// envFileSyntax finds lines of an env file that a shell or dotenv would read differently. kustomize takes all that
// follows the = for the value.
func envFileSyntax(in *checkedInput) {
	// One that is left out of the output may still be the source of a replacement.
	for _, o := range slices.Concat(in.Objects, in.Removed) {
		if !slices.ContainsFunc(o.Layers(), func(l *provenance.Layer) bool { return len(l.Step.Envs) > 0 }) {
			continue
		}
		data := manifest.Get[manifest.Fields](o.Fields(), "data")
		for _, key := range slices.Sorted(maps.Keys(data)) {
			value := manifest.Get[string](data[key])
			if o.Is(kinds.Secret) {
				decoded, _ := base64.StdEncoding.DecodeString(value) // what is not base64 is from no env file
				value = string(decoded)
			}
			(&checkedObject{Object: o, in: in}).checkEnvValue(manifest.Keys("data", key), value)
		}
	}
}

func (o *checkedObject) checkEnvValue(path manifest.Path, value string) {
	var problem string
	switch quoted := quotedValue().FindStringSubmatch(value); {
	case quoted != nil && quoted[1] != "":
		problem = "the quotes and the comment as part of the value; remove the quotes, and give the comment its own line"
	case quoted != nil && !o.holdsFluxVariables():
		problem = "the quotes as part of the value; remove them"
	case quoted == nil && trailingComment().MatchString(value):
		problem = "the comment as part of the value; give it its own line"
	default:
		return
	}
	for _, c := range slices.Backward(o.History(path)) {
		if c.IsFromEnvFile() {
			o.add(finding(c.Pos(), path, "kustomize keeps %s", problem))
		}
		if c.IsLiteral || c.Action == provenance.Changed {
			return
		}
	}
}

// holdsFluxVariables reports whether Flux pastes the object's values into YAML, where they may need their quotes.
func (o *checkedObject) holdsFluxVariables() bool {
	for i := 0; o.in.app != nil && i < len(o.in.app.Cluster.Apps); i++ {
		if definition := o.in.app.Cluster.Apps[i].Definition; definition != nil {
			for _, name := range manifest.Find[string](definition.Object, nil, "spec/postBuild/substituteFrom/name") {
				if name == o.GetName() {
					return true
				}
			}
		}
	}
	return false
}
