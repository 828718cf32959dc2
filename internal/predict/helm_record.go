package predict

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"kmt/internal/cluster"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// A record is what Helm keeps of a release's last upgrade.
type record struct {
	objects map[manifest.ID]*manifest.Object
	values  any
}

// readRecord takes the revision that is deployed or, if none is, the last.
func (r *release) readRecord(ctx context.Context) *record {
	known := r.installed()
	resource, err := r.p.Client.AnyVersion(ctx, kinds.Secret)
	if err != nil || known.Name == "" {
		return nil
	}
	in := collection{resource, known.StorageNamespace}
	revisions, _ := r.p.list(ctx, resource, cluster.Query{ // the caller says what it cannot know
		Namespace: in.namespace, Selector: labels.Set{"owner": "helm", "name": known.Name}.String(), MetadataOnly: true,
	})
	if len(revisions) == 0 {
		return nil
	}
	rank := func(o *manifest.Object) []int {
		version, _ := strconv.Atoi(o.Label("version")) // Helm writes a number
		return []int{strings.Count(o.Label("status"), "deployed"), version}
	}
	last := slices.MaxFunc(revisions, func(a, b *manifest.Object) int { return slices.Compare(rank(a), rank(b)) })
	secret, _ := r.p.get(ctx, in, last.GetName())
	if secret == nil {
		return nil
	}
	docs, values, err := decodeRecord(manifest.Get[string](secret.Object, "data", "release"))
	if err != nil {
		return nil
	}
	stored := map[manifest.ID]*manifest.Object{}
	for _, o := range manifest.Objects(docs) {
		id := o.ID()
		id.Namespace = cmp.Or(id.Namespace, known.Namespace)
		id = r.p.scoped(ctx, id)
		stored[id] = o.InNamespace(id.Namespace)
	}
	return &record{stored, values}
}

// decodeRecord returns the manifests, hooks and values in Helm's record. Its own function is not exported.
func decodeRecord(text string) (docs []manifest.Document, values any, _ error) {
	base64Of := base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)) // the Secret's, and then Helm's
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64Of))
	if err != nil {
		return nil, nil, err
	}
	data, err := manifest.ReadAll("release", unzipped)
	if err != nil {
		return nil, nil, err
	}
	var stored struct {
		Config   any
		Manifest string
		Hooks    []struct{ Manifest string }
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, nil, err
	}
	all := bytes.NewBufferString(stored.Manifest)
	for _, hook := range stored.Hooks {
		all.WriteString("\n---\n" + hook.Manifest)
	}
	docs, err = manifest.Parse("release", all.Bytes())
	return docs, stored.Config, err
}

// formerSecrets returns the values of the last upgrade that the HelmRelease does not have in plain text. A Secret may
// have changed since it gave them.
func (r *release) formerSecrets() (values []string) {
	if r.stored() == nil {
		return nil
	}
	isPlain := map[string]bool{}
	mask.EachText(manifest.Get[any](r.live.Object, "spec", "values"), func(text string) { isPlain[text] = true })
	manifest.Walk(r.stored().values, nil, func(_ manifest.Path, value any) bool {
		if text := manifest.Get[string](value); !isPlain[text] {
			values = append(values, text)
		}
		return true
	})
	return values
}
