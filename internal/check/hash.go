package check

import (
	"fmt"
	"strings"

	"kmt/internal/build"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// missedHashes finds references that name a generator, but were not given its hash.
func missedHashes(subjects []*subject) {
	built, generated := map[manifest.ID]bool{}, map[manifest.ID][]*subject{}
	for _, s := range subjects {
		built[s.ID()] = true
		if origin := s.origin(); origin != nil && origin.Kind == build.Generator {
			name := scalar(origin.Node(), "name")
			if stem, hashed := realname.Stem(s.GetName()); hashed && strings.Contains(stem, name) {
				for _, name := range []string{name, stem} {
					key := manifest.ID{Kind: s.GetKind(), Name: name}
					generated[key] = append(generated[key], s)
				}
			}
		}
	}
	if len(generated) == 0 {
		return
	}
	references, used := make([][]kinds.Reference, len(subjects)), map[manifest.ID]bool{}
	for i, s := range subjects {
		references[i] = kinds.References(s.Object)
		for _, ref := range references[i] {
			used[ref.Target] = true
		}
	}
	for i, s := range subjects {
		for _, ref := range references[i] {
			for _, target := range generated[manifest.ID{Kind: ref.Target.Kind, Name: ref.Target.Name}] {
				here, there := ref.Target.Namespace, target.GetNamespace()
				// One that is in use in its own namespace merely shares the name.
				if !built[ref.Target] && (here == there || here == "" || there == "" || !used[target.ID()]) {
					s.report(MissedHash, ref.Path, "%q did not become %q: %s", ref.Target.Name, target.GetName(), whyMissed(s, here, target))
					break
				}
			}
		}
	}
}

func whyMissed(s *subject, namespace string, target *subject) string {
	generator := target.origin().Pos(target.origin().Node())
	switch {
	case namespace != target.GetNamespace():
		return fmt.Sprintf("the generator at %s is in %s, and this object in %s; give both the same", generator, inWords(target.GetNamespace()), inWords(namespace))
	case !kinds.IsBuiltin(s.GroupVersionKind().Group):
		return "kustomize does not know that this field is a reference; add a schema for the kind (see kmt schema merge) or, if a Component leaves it out, a nameReference configuration"
	}
	return fmt.Sprintf("use the name that the generator has at %s", generator)
}

func inWords(namespace string) string {
	if namespace == "" {
		return "no namespace"
	}
	return "namespace " + namespace
}
