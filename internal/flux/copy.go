package flux

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"kmt/internal/manifest"
)

// A copied is an artifact while it is being put together.
type copied struct {
	*index
	root string
	from []string // the IDs of the artifacts that it was copied from
}

func newCopy(root string) *copied { return &copied{index: newIndex(), root: root} }

// finish returns the ID of the copy.
func (c *copied) finish() string {
	c.sort()
	origins := map[string][]string{}
	for name, f := range c.files {
		origins[name] = f.origins
	}
	return fingerprint(c.root, c.from, origins, c.dirs)
}

// copy does one step as source-watcher does. A pattern keeps the whole path of each match, unless it ends in /**.
func (c *copied) copy(from *artifact, pattern, to string, step copying) error {
	if step.Strategy == "Extract" {
		return errExtract
	}
	excludes := func(base string) func(string) bool {
		return func(name string) bool {
			return slices.ContainsFunc(step.Exclude, func(glob string) bool {
				return doublestar.MatchUnvalidated(glob, name) ||
					name != base && doublestar.MatchUnvalidated(glob, strings.TrimPrefix(name, base+"/")) ||
					!strings.Contains(glob, "/") && doublestar.MatchUnvalidated(glob, path.Base(name))
			})
		}
	}
	wildcard := strings.IndexAny(pattern, "*?[]")
	if name := path.Join(".", pattern); wildcard < 0 {
		_, toDir := c.dirs[to]
		switch {
		case !filepath.IsLocal(name):
			return fmt.Errorf("%s leaves the source", pattern)
		case from.isDir(name):
			c.copyDir(from, name, path.Join(to, path.Base(name)), excludes(name))
		case !from.isFile(name):
			return fmt.Errorf("%s %s", pattern, from.whyAbsent(name))
		case excludes(".")(name):
		case toDir || strings.HasSuffix(step.To, "/"):
			return c.copyFile(from, name, path.Join(to, path.Base(name)), step.Strategy)
		default:
			return c.copyFile(from, name, to, step.Strategy)
		}
		return nil
	}
	base := path.Dir(pattern[:wildcard] + "x")
	matches, err := from.glob(pattern)
	matches = slices.DeleteFunc(matches, excludes(base))
	if err != nil || len(matches) == 0 {
		return fmt.Errorf("%s matches no file", pattern)
	}
	prefix, isBelow := strings.CutSuffix(pattern, "/**")
	if isBelow && prefix == base && c.origins[to] == "" {
		c.origins[to] = from.origin(base)
	}
	for _, name := range matches {
		target := path.Join(to, name)
		if isBelow {
			target = path.Join(to, strings.TrimPrefix(name, prefix+"/"))
		}
		if from.isDir(name) {
			c.copyDir(from, name, target, excludes(base))
		} else if err := c.copyFile(from, name, target, step.Strategy); err != nil {
			return err
		}
	}
	return nil
}

// copyDir copies all below a directory. excludes may be nil.
func (c *copied) copyDir(from *artifact, dir, to string, excludes func(string) bool) {
	c.addDir(to)
	c.origins[to] = from.origin(dir)
	if gap := from.gapAt(dir); gap != "" {
		c.gaps[to] = gap
	}
	for _, name := range from.list(dir) {
		switch target := path.Join(to, path.Base(name)); {
		case excludes != nil && excludes(name):
		case from.isDir(name):
			c.copyDir(from, name, target, excludes)
		default:
			c.put(from, target, from.files[name])
		}
	}
}

func (c *copied) put(from *artifact, name string, f file) {
	if !slices.Contains(c.from, from.id) {
		c.from = append(c.from, from.id)
	}
	c.add(name, f)
}

func (c *copied) copyFile(from *artifact, name, to, strategy string) error {
	f := from.files[name]
	if under, exists := c.files[to]; exists && strategy == "Merge" {
		merged := manifest.Fields{}
		for _, one := range []file{under, f} {
			if err := mergeFile(merged, one); err != nil {
				return fmt.Errorf("%s cannot be merged: %s is not a YAML mapping", name, filepath.Base(one.origin()))
			}
		}
		f.origins = slices.Concat(under.origins, f.origins)
		f.merged, _ = yaml.Marshal(merged) // it was decoded from YAML
	}
	c.put(from, to, f)
	return nil
}

func mergeFile(into manifest.Fields, f file) error {
	data, err := f.read()
	if err != nil {
		return err
	}
	for _, chunk := range manifest.Split("", manifest.Whole("", data).Text) {
		value, err := chunk.Decode()
		fields, isMapping := value.(manifest.Fields)
		if err != nil || value != nil && !isMapping {
			return errors.New("not a mapping")
		}
		mergeValues(into, fields)
	}
	return nil
}

// mergeValues merges as Helm does its values: mappings by key, and anything else whole.
func mergeValues(into, from manifest.Fields) {
	for key, value := range from {
		ours, theirs := manifest.Get[manifest.Fields](into[key]), manifest.Get[manifest.Fields](value)
		if ours != nil && theirs != nil {
			mergeValues(ours, theirs)
		} else {
			into[key] = value
		}
	}
}
