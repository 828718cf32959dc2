package pipeline

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"
	"sort"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"kmt/internal/memo"
)

// defaultFields is kustomize's own table of the fields that each transformer sets. It has no public home outside a
// test helper, from which TestDefaultFieldsAreFresh writes this file.
//
//go:embed default_fields.json
var defaultFields []byte

// A config says where the transformers write. It has the form of a file under configurations, and never changes.
type config struct {
	NamePrefix                types.FsSlice `json:"namePrefix,omitempty"`
	NameSuffix                types.FsSlice `json:"nameSuffix,omitempty"`
	Namespace                 types.FsSlice `json:"namespace,omitempty"`
	CommonLabels              types.FsSlice `json:"commonLabels,omitempty"`
	Labels                    types.FsSlice `json:"labels,omitempty"`
	TemplateLabels            types.FsSlice `json:"templateLabels,omitempty"`
	VolumeClaimTemplateLabels types.FsSlice `json:"volumeClaimTemplateLabels,omitempty"`
	CommonAnnotations         types.FsSlice `json:"commonAnnotations,omitempty"`
	VarReference              types.FsSlice `json:"varReference,omitempty"`
	Images                    types.FsSlice `json:"images,omitempty"`
	Replicas                  types.FsSlice `json:"replicas,omitempty"`
	NameReference             []referent    `json:"nameReference,omitempty"`
}

// A referent is a kind, and the fields that may hold the name of one.
type referent struct {
	resid.Gvk
	Fields types.FsSlice `json:"fieldSpecs,omitempty"`
}

func (c *config) lists() []*types.FsSlice {
	return []*types.FsSlice{
		&c.NamePrefix, &c.NameSuffix, &c.Namespace, &c.CommonLabels, &c.Labels, &c.TemplateLabels,
		&c.VolumeClaimTemplateLabels, &c.CommonAnnotations, &c.VarReference, &c.Images, &c.Replicas,
	}
}

func (c *config) equals(other *config) bool {
	sameFields := func(a, b *types.FsSlice) bool { return slices.Equal(*a, *b) }
	sameReferent := func(a, b referent) bool { return a.Gvk == b.Gvk && slices.Equal(a.Fields, b.Fields) }
	return slices.EqualFunc(c.lists(), other.lists(), sameFields) &&
		slices.EqualFunc(c.NameReference, other.NameReference, sameReferent)
}

// configs keeps one copy of each config, so that a merge is done once however many kustomizations need it.
//
// The merges are krusty's, in its order, even those that look idle. Its test for a duplicate field is not symmetric
// and its sort is not stable, so each of them can change the result.
type configs struct {
	empty    *config
	defaults func() (*config, error)
	byFile   memo.Map[string, *config]
	merged   memo.Map[[2]*config, *config]

	mu    sync.Mutex
	known []*config
}

func newConfigs() *configs {
	c := &configs{empty: &config{}}
	c.defaults = sync.OnceValues(func() (*config, error) {
		var defaults config
		if err := json.Unmarshal(defaultFields, &defaults); err != nil {
			return nil, err
		}
		return c.sorted(&defaults), nil
	})
	return c
}

func (c *configs) read(data []byte) (*config, error) {
	return c.byFile.Get(string(data), func() (*config, error) {
		var own config
		if err := cmp.Or(yaml.UnmarshalStrict(data, &own), checkText(&own)); err != nil {
			return nil, err
		}
		return c.sorted(&own), nil
	})
}

// sorted sorts a new config, and returns the one copy of it.
func (c *configs) sorted(made *config) *config {
	for _, list := range made.lists() {
		sort.Sort(*list)
	}
	sort.Slice(made.NameReference, func(i, j int) bool {
		return made.NameReference[i].IsLessThan(made.NameReference[j].Gvk)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.known, made.equals); i >= 0 {
		return c.known[i]
	}
	c.known = append(c.known, made)
	return made
}

func (c *configs) merge(a, b *config) (*config, error) {
	return c.merged.Get([2]*config{a, b}, func() (_ *config, err error) {
		sum, added := *a, b.lists()
		for i, list := range sum.lists() {
			*list, err = slices.Clone(*list).MergeAll(*added[i])
			if err != nil {
				return nil, err
			}
		}
		sum.NameReference = slices.Clone(sum.NameReference)
		for _, more := range b.NameReference {
			isNew := true
			for i, known := range sum.NameReference {
				if !known.Equals(more.Gvk) {
					continue
				}
				isNew = false
				sum.NameReference[i].Fields, err = slices.Clip(known.Fields).MergeAll(more.Fields)
				if err != nil {
					return nil, err
				}
			}
			if isNew {
				sum.NameReference = append(sum.NameReference, more)
			}
		}
		return c.sorted(&sum), nil
	})
}

// fold merges each config in turn into the first.
func (c *configs) fold(sum *config, more ...*config) (_ *config, err error) {
	for i := 0; i < len(more) && err == nil; i++ {
		sum, err = c.merge(sum, more[i])
	}
	return sum, err
}

func (d *directory) addConfig(into *accumulation) error {
	configs := d.Cache.configs
	own, err := configs.defaults()
	if err != nil {
		return err
	}
	files := make([]*config, len(d.k.Configurations))
	for i, path := range d.k.Configurations {
		data, err := d.loader.Load(path)
		if err == nil {
			files[i], err = configs.read(data)
		}
		if err != nil {
			return err
		}
	}
	if len(files) > 0 {
		named, err := configs.fold(configs.empty, files...)
		if err == nil {
			own, err = configs.merge(own, named)
		}
		if err != nil {
			return err
		}
	}
	into.config, err = configs.fold(into.config, own, configs.empty) // the last stands for the field crds
	return err
}
