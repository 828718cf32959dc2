package helm

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	goyaml "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/source"
)

// A Chart is one in memory, with each of its dependencies as a directory under charts/. It never changes.
type Chart struct {
	Name, Version string
	// Warnings are about its dependencies.
	Warnings []string

	files source.Files
	// id differs wherever the files do.
	id    string
	usage func() usage
	// edited has the charts made from it, by a file's name and content. Many releases ask for the same.
	edited memo.Map[[2]string, *Chart]
}

// metadata is what kmt needs of a Chart.yaml, a Chart.lock or their older forms.
type metadata struct {
	Name         string       `yaml:"name"`
	Version      string       `yaml:"version"`
	AppVersion   string       `yaml:"appVersion"`
	Dependencies []dependency `yaml:"dependencies"`
}

const chartFile = "Chart.yaml"

func readMetadata(files source.Files, name string) (m metadata, _ error) {
	text, err := manifest.Text(name, files[name].Data)
	if err == nil {
		err = manifest.CheckLimits(manifest.Split(name, text)...)
	}
	if err != nil {
		return m, errors.New(err.Error()) // its position is in no file of the user's
	}
	if err := goyaml.Unmarshal([]byte(text), &m); err != nil {
		return m, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func newChart(files source.Files, warnings []string) (*Chart, error) {
	if _, found := files[chartFile]; !found {
		return nil, errors.New("it has no " + chartFile)
	}
	m, err := readMetadata(files, chartFile)
	hash := sha256.New()
	for _, name := range files.Names() {
		fmt.Fprintf(hash, "%q %d\n", name, len(files[name].Data))
		hash.Write(files[name].Data)
	}
	c := &Chart{Name: m.Name, Version: m.Version, Warnings: warnings, files: files, id: string(hash.Sum(nil))}
	c.usage = sync.OnceValue(c.findUsage)
	return c, err
}

// Unpack returns the chart in an archive.
func (r *Renderer) Unpack(p source.Package) (*Chart, error) {
	return r.archives.Get(sha256.Sum256(p.Data), func() (*Chart, error) {
		files, err := unpack(p.Data, &source.Budget{})
		if err != nil {
			return nil, err
		}
		return newChart(files, nil)
	})
}

func unpack(archive []byte, budget *source.Budget) (source.Files, error) {
	files, err := budget.Unpack(archive)
	if err != nil {
		return nil, err
	}
	files = files.WithoutTop()
	delete(files, ".helmignore") // helm heeds it only in a directory
	return files, unpackSubcharts(files, budget)
}

var subchartArchive = memo.Regexp(`^(?:charts/[^/]+/)*charts/[^/._][^/]*\.tgz$`)

// unpackSubcharts replaces each archive of a dependency with its files.
func unpackSubcharts(files source.Files, budget *source.Budget) error {
	for _, name := range files.Names() {
		if !subchartArchive().MatchString(name) {
			continue
		}
		if err := budget.Spend(1 << 20); err != nil { // so one that holds itself comes to an end
			return err
		}
		inner, err := unpack(files[name].Data, budget)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		delete(files, name)
		files.Add(strings.TrimSuffix(name, ".tgz")+"-archive", inner)
	}
	return nil
}

// ID differs wherever its files do.
func (c *Chart) ID() string { return c.id }

// File returns one of the chart's.
func (c *Chart) File(name string) (data []byte, found bool) {
	f, found := c.files[path.Clean(strings.TrimLeft(name, "/"))]
	return f.Data, found
}

func (c *Chart) with(name string, content any) (*Chart, error) {
	data, err := yaml.Marshal(content)
	if err != nil {
		return nil, err
	}
	return c.edited.Get([2]string{name, string(data)}, func() (*Chart, error) {
		files := maps.Clone(c.files)
		files[name] = source.File{Data: data}
		return newChart(files, c.Warnings)
	})
}

// WithDefaults returns the chart with other values in its values.yaml.
func (c *Chart) WithDefaults(values Values) (*Chart, error) { return c.with("values.yaml", values) }

// WithBuild returns the chart with something else after the plus in its version.
func (c *Chart) WithBuild(build string) (*Chart, error) {
	var fields manifest.Fields
	if err := yaml.Unmarshal(c.files[chartFile].Data, &fields); err != nil || fields == nil {
		return c, nil //nolint:nilerr // helm reports it
	}
	version, _, _ := strings.Cut(strings.TrimPrefix(c.Version, "v"), "+")
	fields["version"] = version + "+" + build
	return c.with(chartFile, fields)
}

var (
	subchartFile = memo.Regexp(`^(?:charts/[^/]+/)*Chart\.yaml$`)
	templateFile = memo.Regexp(`^(?:charts/[^/]+/)*templates/`)
)

// A Part is a chart, or one of its dependencies.
type Part struct{ Name, Version, AppVersion string }

// Parts starts with the chart itself.
func (c *Chart) Parts() (parts []Part) {
	for _, name := range c.files.Names() {
		if subchartFile().MatchString(name) {
			m, _ := readMetadata(c.files, name) // helm reports it
			parts = append(parts, Part{m.Name, m.Version, m.AppVersion})
		}
	}
	return parts
}

// TellsUpgrades reports whether it may render one otherwise than an install.
func (c *Chart) TellsUpgrades() bool { return c.usage().tellsUpgrades }

// MayAsk reports whether it may ask the cluster about a group. values is any text that has those of a release.
func (c *Chart) MayAsk(group, values string) bool {
	names := strings.Contains(values, group)
	for name := range c.usage().calls {
		names = names || bytes.Contains(c.files[name].Data, []byte(group))
	}
	return names && (c.usage().asksForAPIs || usesAPIs().MatchString(values))
}

// MayDefine reports whether it may have a CRD in one of some groups.
func (c *Chart) MayDefine(groups []string) bool {
	for name, f := range c.files {
		text := string(f.Data)
		if path.Ext(name) != ".md" && strings.Contains(text, kinds.CRD.Kind) &&
			slices.ContainsFunc(groups, func(group string) bool { return strings.Contains(text, "."+group) }) {
			return true
		}
	}
	return false
}
