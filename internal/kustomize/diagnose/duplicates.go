package diagnose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
)

// engineID matches the engine's Kind.version.group/name.namespace. A name may hold dots, but a namespace may not.
const engineID = `(\w+)\.[^\s/]*/(\S+)\.([^\s.";]+)`

// duplicateID names both definitions of an object.
func (f *failure) duplicateID() error {
	m := f.says(`already registered id: ` + engineID)
	// This error prints both objects whole.
	clash := f.says(`(?s)namespace transformation produces ID conflict: (\[.*)`)
	if clash != nil {
		var o manifest.Object
		_ = json.NewDecoder(strings.NewReader(clash[1][1:])).Decode(&o.Object) // if it fails, the message has no name
		m = []string{"", o.GetKind(), o.GetName(), "[noNs]"}
	}
	if m == nil {
		return nil
	}
	// A component adds to what its includer has.
	k := f.current()
	for i := len(f.chain) - 1; i > 0 && k != nil && k.Kind == "Component"; i-- {
		k = f.chain[i-1]
	}
	var routes [][]diag.Position
	consider := func(id manifest.ID, pos diag.Position, u *kustomize.Include, owners ...*kustfile.File) {
		for _, above := range u.Chain() {
			owners = append(owners, above.In)
		}
		// The transformers of k itself have not run yet.
		for _, owner := range owners[:len(owners)-1] {
			id.Name, id.Namespace = owner.NamePrefix+id.Name+owner.NameSuffix, cmp.Or(owner.Namespace, id.Namespace)
		}
		if id.Kind == m[1] && id.Name == m[2] &&
			(m[3] == "[noNs]" || m[3] == cmp.Or(id.Namespace, "default") || id.Namespace == "") {
			routes = append(routes, slices.Concat([]diag.Position{pos}, routeOf(u)))
		}
	}
	for _, u := range f.Inputs.Below(k, nil) {
		if u.Role > kustfile.Component {
			continue
		}
		for _, chunk := range f.documents(u.Path) {
			docs, _ := chunk.Documents() // what does not parse is not the duplicate
			for _, o := range manifest.Objects(docs) {
				consider(o.ID(), o.Pos, u)
			}
		}
		if included := f.Inputs.KustomizationIn(u.Path); included != nil {
			for field, generator := range included.GeneratorEntries() {
				if generator.Behavior == "" || generator.Behavior == "create" {
					consider(manifest.ID{Kind: generator.Kind, Name: generator.Name, Namespace: generator.Namespace},
						included.Pos(field), u, included)
				}
			}
		}
	}
	if k == nil {
		return nil
	}
	message := "is defined twice; include it once, or give each its own name or namespace"
	pos := k.Pos(manifest.Keys("resources"))
	for i, route := range routes[:min(len(routes), 2)] {
		message += fmt.Sprintf("\n%s at %s, %s", []string{"first", "again"}[i], route[0], includedBy(route[1:]))
		pos = route[len(route)-1]
	}
	if clash != nil {
		return f.errorf(k.Pos(manifest.Keys("namespace")), "namespace: %s/%s %s", m[1], m[2],
			ownWords(strings.Replace(message, ";", " once both are in this namespace;", 1)))
	}
	return f.errorf(pos, "%s/%s %s", m[1], m[2], ownWords(message))
}
