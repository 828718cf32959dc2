// Package config reads .kmt.yaml, which holds what kmt cannot discover about a repository.
package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// FileName is that of the file, at the repository's root.
const FileName = ".kmt.yaml"

// Settings are the keys of the file. schemas/config.schema.json describes them.
type Settings struct {
	Include  []string          `json:"include"`
	Exclude  []string          `json:"exclude"`
	Ignore   []string          `json:"ignore"`
	Skip     []string          `json:"skip"`
	CRDs     []string          `json:"crds"`
	Vars     map[string]string `json:"vars"`
	Clusters []Cluster         `json:"clusters"`
	Sources  map[string]string `json:"sources"`
}

// A Cluster is what Argo CD's clusters generator would find.
type Cluster struct {
	Name        string            `json:"name"`
	Server      string            `json:"server"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// A Config is one version of the file. The zero value stands for none.
type Config struct {
	Settings
	Path  string // absolute
	Chunk manifest.Chunk
}

// Pos returns the line of a field.
func (c *Config) Pos(field manifest.Path) diag.Position {
	node, _ := manifest.Follow(c.Chunk.Node(), field)
	return c.Chunk.PosOf(node)
}

// Errorf returns an error at a field.
func (c *Config) Errorf(field manifest.Path, format string, args ...any) error {
	return c.Pos(field).Errorf("%s: "+format, append([]any{field}, args...)...)
}

// Join returns the absolute form of a path in the file.
func (c *Config) Join(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(c.Path), filepath.FromSlash(path))
}

// Load returns the file on disk that holds for a path of the command line.
func Load(path string) (*Config, error) {
	here := diag.WorkingDir()
	dir, err := filepath.Abs(path)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil { // a URL, or standard input
		dir = here
	} else if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	return Find(dir, manifest.ReadRegular)
}

// Find returns the nearest file at or above dir. It looks as far as the top of a work tree or, outside any, as far as
// the working directory.
func Find(dir string, read func(path string) ([]byte, error)) (*Config, error) {
	here := diag.WorkingDir()
	last := WorkTree(dir)
	if below, err := filepath.Rel(here, dir); last == "" && err == nil && filepath.IsLocal(below) {
		last = here
	}
	for last = cmp.Or(last, dir); ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, FileName)
		switch data, err := read(path); {
		case err == nil:
			return Parse(path, diag.Shorten(here, path), data)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, diag.Of(err).At(diag.Position{File: diag.Shorten(here, path)})
		case dir == last:
			return &Config{}, nil
		}
	}
}

// WorkTree returns the nearest directory at or above dir that has a .git, or "".
func WorkTree(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// Parse reads the file, and refuses whatever in it would have no effect.
func Parse(path, name string, data []byte) (*Config, error) {
	text, err := manifest.Text(name, data)
	if err != nil {
		return nil, err
	}
	c := &Config{Path: path}
	var document any
	for _, chunk := range manifest.Split(name, text) {
		value, err := chunk.Decode()
		switch {
		case err != nil:
			return nil, err
		case value != nil && document != nil:
			return nil, chunk.PosOf(chunk.Node()).Errorf("this is a second document; join the two")
		case value != nil:
			c.Chunk, document = chunk, value
		}
	}
	if faults := validate.Shape[Settings](document); len(faults) > 0 {
		first := slices.MinFunc(faults, func(a, b validate.Fault) int { return c.Pos(a.Path).Line - c.Pos(b.Path).Line })
		return nil, c.Pos(first.Path).Errorf("%s: %s", cmp.Or(first.Path.String(), "the file"), first.Message)
	}
	encoded, _ := json.Marshal(document) // it has only JSON's types, and the right ones
	return c, cmp.Or(json.Unmarshal(encoded, &c.Settings), c.checkKeys(c.Chunk.Node()), c.checkValues())
}

func (c *Config) checkKeys(node *yaml.Node) error {
	seen := map[string]*yaml.Node{}
	for i, child := range node.Content {
		if first := seen[child.Value]; node.Kind == yaml.MappingNode && i%2 == 0 && first != nil {
			return c.Chunk.PosOf(child).Errorf("%s: also set on line %d; keep one", child.Value, c.Chunk.PosOf(first).Line)
		} else if i%2 == 0 {
			seen[child.Value] = child
		}
		if err := c.checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) checkValues() error {
	for i, glob := range slices.Concat(c.Include, c.Exclude) {
		field := manifest.Keys("include").Item(i, nil)
		if i >= len(c.Include) {
			field = manifest.Keys("exclude").Item(i-len(c.Include), nil)
		}
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return c.Errorf(field, "not a glob")
		}
	}
	for i, path := range c.CRDs {
		if !filepath.IsLocal(filepath.FromSlash(path)) {
			return c.Errorf(manifest.Keys("crds").Item(i, nil), "must be a path in the repository; use --crds for any other")
		}
	}
	return nil
}
