// Package randomtree makes small kustomize trees, for tests that compare two ways of building them.
//
// Names come from tiny pools, so that objects clash and refer to each other. A rough model of the objects keeps most
// trees valid. The rest fail as real ones do, with a clash, a missing target or an ambiguous reference.
package randomtree

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// A Tree is a set of kustomizations and their files.
type Tree struct {
	Files        map[string]string // by relative path, with slashes
	Roots        []string          // the directories to build, which often share bases
	LoadAnywhere bool              // whether a build needs LoadRestrictionsNone
}

// New returns the tree of a seed.
func New(seed uint64) Tree {
	return generate(rand.New(rand.NewPCG(seed, 0)).IntN)
}

// FromBytes returns the tree in which each byte makes one choice. It is for fuzzing.
// A zero is the simplest choice, and so is every choice after the last byte.
func FromBytes(choices []byte) Tree {
	return generate(func(n int) int {
		if len(choices) == 0 {
			return 0
		}
		choice := int(choices[0]) * n / 256
		choices = choices[1:]
		return choice
	})
}

// FS returns the files in memory, below /tree.
func (t Tree) FS() filesys.FileSystem {
	files := filesys.MakeFsInMemory()
	for name, text := range t.Files {
		must(files.WriteFile("/tree/"+name, []byte(text)))
	}
	return files
}

// String returns the tree as a txtar archive.
func (t Tree) String() string {
	var archive txtar.Archive
	for _, root := range t.Roots {
		command := "kustomize build " + root
		if t.LoadAnywhere {
			command += " --load-restrictor LoadRestrictionsNone"
		}
		archive.Comment = append(archive.Comment, "# "+command+"\n"...)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Files)) {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(t.Files[name])})
	}
	return string(txtar.Format(&archive))
}

// must panics on an error that only a mistake in this package can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
