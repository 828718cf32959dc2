package pipeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"kmt/internal/history"
	"kmt/internal/manifest"
)

// supported are the fields of a kustomization that the pipeline knows. Any other is left to krusty.
var supported = strings.Fields(`TypeMeta MetaData OpenAPI NamePrefix NameSuffix Namespace CommonLabels Labels
	CommonAnnotations PatchesStrategicMerge PatchesJson6902 Patches Images ImageTags Replacements Replicas Vars
	SortOptions Resources Components Bases ConfigMapGenerator SecretGenerator HelmGlobals HelmCharts
	HelmChartInflationGenerator GeneratorOptions Configurations Generators Transformers BuildMetadata`)

// A directory is one use of a kustomization.
type directory struct {
	*build
	loader *loader
	// k has the deprecated fields of written folded into their successors.
	k, written *types.Kustomization
	fileName   string
	file       *history.File
	// origin is nil unless the root has buildMetadata.
	origin *resource.Origin
	// helmNamespace is the nearest namespace at or above this kustomization.
	helmNamespace string
}

// open reads a directory's kustomization, and gives kyaml the schema that it names. parent is nil for the root.
func (b *build) open(l *loader, parent *directory) (*directory, error) {
	d := &directory{build: b, loader: l}
	var text []byte
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		data, err := l.Load(name)
		if err == nil && d.fileName != "" {
			return nil, errRefused
		} else if err == nil {
			text, d.fileName, d.file = data, name, l.last()
		}
	}
	if d.fileName == "" {
		return nil, errRefused
	}
	written, err := b.files.Decode(text)
	if err != nil {
		return nil, err
	}
	d.written, d.k, d.helmNamespace = written, fixed(written), written.Namespace
	if d.k.CheckEmpty() != nil || len(d.k.EnforceFields()) > 0 {
		return nil, errRefused
	}
	if err := cmp.Or(checkFields(written), checkText(written)); err != nil {
		return nil, err
	}
	if parent != nil {
		d.helmNamespace = cmp.Or(d.helmNamespace, parent.helmNamespace)
	}
	return d, d.setSchema(parent == nil)
}

// fixed returns FixKustomization of a copy.
func fixed(written *types.Kustomization) *types.Kustomization {
	k := *written
	k.Resources, k.Images, k.HelmCharts = slices.Clip(k.Resources), slices.Clip(k.Images), slices.Clip(k.HelmCharts)
	k.ConfigMapGenerator, k.SecretGenerator = slices.Clone(k.ConfigMapGenerator), slices.Clone(k.SecretGenerator)
	for i := range k.ConfigMapGenerator {
		k.ConfigMapGenerator[i].EnvSources = slices.Clip(k.ConfigMapGenerator[i].EnvSources)
	}
	for i := range k.SecretGenerator {
		k.SecretGenerator[i].EnvSources = slices.Clip(k.SecretGenerator[i].EnvSources)
	}
	k.FixKustomization()
	return &k
}

func checkFields(k *types.Kustomization) error {
	for field, value := range reflect.ValueOf(k).Elem().Fields() {
		isEmpty := value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
		if !isEmpty && !slices.Contains(supported, field.Name) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return unsupportedf("the field %s", name)
		}
	}
	return nil
}

// checkText declines settings that might not survive being written as YAML and read again. krusty hands them to its
// plugins in that way, and the pipeline hands them over as they are.
func checkText(settings any) error {
	const longestKey = 500 // YAML gives up at 1,024 characters
	text, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	isOdd := bytes.ContainsFunc(text, func(r rune) bool { return 0x7f <= r && r < 0xa0 || r == 0xfeff || r&^1 == 0xfffe })
	for _, odd := range []string{`\u2028`, `\u2029`, `"\u003c\u003c":`} {
		isOdd = isOdd || bytes.Contains(text, []byte(odd))
	}
	for rest, isKey := text, true; isKey && !isOdd; {
		var before []byte
		before, rest, isKey = bytes.Cut(rest, []byte(`":`))
		isOdd = isKey && !bytes.HasSuffix(before, []byte(`\`)) && len(before)-bytes.LastIndexByte(before, '"') > longestKey
	}
	if isOdd {
		return unsupportedf("a control character or an unusual key in a kustomization")
	}
	return nil
}

func (d *directory) setSchema(isRoot bool) (err error) {
	var schema []byte
	if path, named := d.k.OpenAPI["path"]; named {
		schema, err = d.loader.Load(path)
		if err != nil {
			return err
		}
	}
	if len(d.k.OpenAPI) > 0 {
		d.schemas++
	}
	return openapi.SetSchema(d.k.OpenAPI, schema, isRoot)
}

// entry returns the place of one of the kustomization's fields.
func (d *directory) entry(key string) history.Entry {
	return history.Entry{In: d.file, Field: manifest.Keys(key)}
}

// foldedEntry returns the place of an item in a list that has n items of its own, and then a deprecated list's.
func (d *directory) foldedEntry(i int, list string, n int, deprecated string) history.Entry {
	if i < n {
		return d.entry(list).Item(i)
	}
	return d.entry(deprecated).Item(i - n)
}

func (d *directory) helpers() *resmap.PluginHelpers {
	return resmap.NewPluginHelpers(d.loader, d.validator, d.factory, d.Plugins)
}
