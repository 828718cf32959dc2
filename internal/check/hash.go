package check

import (
	"fmt"

	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/realname"
)

// missedHashes finds references that name a generator, but were not given its hash.
func missedHashes(in *checkedInput) {
	built, generated := map[manifest.ID]bool{}, map[manifest.ID][]*checkedObject{}
	for _, o := range in.objects {
		built[o.ID()] = true
		if stem, hashed := realname.Stem(o.GetName()); hashed && o.Texts(history.Generator) != nil {
			for _, name := range []string{o.Names()[0], stem} {
				key := manifest.ID{Kind: o.GetKind(), Name: name}
				generated[key] = append(generated[key], o)
			}
		}
	}
	if len(generated) == 0 {
		return
	}
	references, used := make([][]kinds.Reference, len(in.objects)), map[manifest.ID]bool{}
	for i, o := range in.objects {
		references[i] = kinds.References(o.Object.Object)
		for _, ref := range references[i] {
			used[ref.Target] = true
		}
	}
	for i, o := range in.objects {
		for _, ref := range references[i] {
			for _, target := range generated[manifest.ID{Kind: ref.Target.Kind, Name: ref.Target.Name}] {
				here, there := ref.Target.Namespace, target.GetNamespace()
				// One that is in use in its own namespace merely shares the name.
				if !built[ref.Target] && (here == there || here == "" || there == "" || !used[target.ID()]) {
					o.report(ref.Path, "%q did not become %q: %s", ref.Target.Name, target.GetName(), whyMissed(o, here, target))
					break
				}
			}
		}
	}
}

func whyMissed(o *checkedObject, namespace string, target *checkedObject) string {
	first := target.Texts(history.Generator)[0]
	generator := first.Pos(first.Root)
	switch {
	case namespace != target.GetNamespace():
		return fmt.Sprintf("the generator at %s is in %s, and this object in %s; give both the same", generator,
			inWords(target.GetNamespace()), inWords(namespace))
	case !kinds.IsBuiltin(o.GroupVersionKind().Group):
		return "kustomize does not know that this field is a reference; add a schema for the kind (see kmt schema merge) " +
			"or, if a Component leaves it out, a nameReference configuration"
	}
	return fmt.Sprintf("use the name that the generator has at %s", generator)
}

func inWords(namespace string) string {
	if namespace == "" {
		return "no namespace"
	}
	return "namespace " + namespace
}
