package mask

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"kmt/internal/manifest"
	"kmt/internal/memo"
)

var (
	secretKind = memo.Regexp(`\bkind["']?\s*:\s*["']?Secret\b`)
	dataField  = memo.Regexp(`\b(?:data|stringData)["']?\s*:|/(?:data|stringData)\b`)
	secretWord = memo.Regexp(`\bSecret\b`)
)

// EmbedsSecret reports whether an object of Flux or Argo CD has a Secret inside it, or a patch for one.
func EmbedsSecret(o *manifest.Object) bool { return hideEmbedded(o) != o }

// hideEmbedded puts tokens in the place of those. It returns o itself if there are none, and takes nil too.
func hideEmbedded(o *manifest.Object) *manifest.Object {
	if o == nil || !strings.Contains(o.GetAPIVersion(), "fluxcd.") &&
		(!strings.HasPrefix(o.GetAPIVersion(), "argoproj.io/") || !strings.HasPrefix(o.GetKind(), "Application")) {
		return o
	}
	spec := withoutSecrets(o.Object["spec"])
	if reflect.DeepEqual(spec, o.Object["spec"]) {
		return o
	}
	hideParameters(o.Object["spec"], spec)
	hidden := manifest.New(maps.Clone(o.Object))
	hidden.Object["spec"], hidden.Pos = spec, o.Pos
	return hidden
}

var (
	tag       = memo.Regexp(`(?s)\{\{.*?\}\}`)
	parameter = memo.Regexp(`[\w-]+`)
)

// hideParameters takes a spec, and a copy without its Secrets. In that it hides what an ApplicationSet's generators
// give to them.
func hideParameters(spec, shown any) {
	keys := map[string]bool{}
	manifest.Walk(spec, nil, func(at manifest.Path, value any) bool {
		if now, steps := at.Lookup(shown); steps < len(at) || HasToken(manifest.Get[string](now)) {
			for _, text := range tag().FindAllString(manifest.Get[string](value), -1) {
				for _, key := range parameter().FindAllString(text, -1) {
					keys[key] = true
				}
			}
		}
		return true
	})
	manifest.Walk(manifest.Get[any](shown, "generators"), nil, func(_ manifest.Path, value any) bool {
		fields := manifest.Get[manifest.Fields](value)
		for key, item := range fields {
			if keys[key[strings.LastIndex(key, ".")+1:]] || key == "elementsYaml" && len(keys) > 0 {
				fields[key] = TokenOf(fmt.Sprint(item))
			}
		}
		return true
	})
}

func withoutSecrets(value any) any {
	switch value := value.(type) {
	case string:
		if dataField().MatchString(value) && (secretKind().MatchString(value) || strings.Contains(value, "stringData")) {
			return TokenOf(value)
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutSecrets(item)
		}
		return items
	case manifest.Fields:
		fields := make(manifest.Fields, len(value))
		for key, item := range value {
			fields[key] = withoutSecrets(item)
			if key != "patch" && key != "data" && key != "stringData" {
				continue
			}
			text, _ := json.Marshal(item) // it was decoded from JSON
			if key == "patch" && mayTargetSecret(value["target"]) && dataField().MatchString(unescape.Replace(string(text))) ||
				key != "patch" && value["kind"] == "Secret" {
				fields[key] = TokenOf(string(text))
			}
		}
		return fields
	}
	return value
}

var unescape = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`)

func mayTargetSecret(target any) bool {
	kind := manifest.Get[string](target, "kind")
	return target != nil && (kind == "" || secretWord().MatchString(kind))
}
