package appset

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kmt/internal/argocd/api"
	"kmt/internal/argocd/template"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A Cluster is what a clusters generator learns from one of Argo CD's cluster Secrets.
type Cluster struct {
	Name, Server, Project string
	Labels, Annotations   map[string]string
	// IsPartial says that it has placeholders.
	IsPartial bool
}

// StandIn is the name of the cluster that stands for the real ones. It is in each value that only they have.
const StandIn = "stand-in"

const needsClusters = "it depends on values that only the real clusters have"

// IsPlaceholder reports whether a text has a value of a stand-in cluster.
func IsPlaceholder(text string) bool { return strings.Contains(strings.ToLower(text), StandIn) }

// Placeholder is the pattern of such a value, even after a template has made a name of it.
const Placeholder = `(?i:<` + StandIn + `[^>]*>|` + StandIn + `[\w.-]*)`

// Partial returns a cluster of which either the name or the server may be unknown. about tells it from others.
func Partial(name, server, about string) Cluster {
	name = cmp.Or(name, strings.TrimSuffix(StandIn+"-"+template.Normalize(about), "-"))
	host := StandIn
	if name != StandIn {
		host = template.Normalize(name) + "." + StandIn
	}
	return Cluster{Name: name, Server: cmp.Or(server, "https://"+host+".invalid"), IsPartial: true}
}

func (r *run) clusters(g *api.Clusters, s scope) []row {
	selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
	if err != nil {
		r.fail(s.at.Key("selector"), err)
		return nil
	}
	found := r.Clusters
	r.UsesClusters = true
	if found == nil {
		found, r.UsesStandIn = r.standIns(&g.Selector, s), true
	}
	var rows []row
	for _, c := range found {
		c.Labels = labels.Merge(c.Labels, labels.Set{api.SecretType: "cluster"})
		if r.Clusters == nil || selector.Matches(labels.Set(c.Labels)) {
			rows = append(rows, r.clusterRow(c, selector))
		}
	}
	isLocal := func(c Cluster) bool { return c.Server == api.LocalServer }
	if selector.Empty() && r.Clusters != nil && !slices.ContainsFunc(found, isLocal) {
		rows = append(rows, row{params: template.Params{
			"name": api.LocalName, "nameNormalized": api.LocalName, "server": api.LocalServer, "project": "",
		}})
	}
	rows = r.withValues(rows, g.Values, s.at)
	if !g.FlatList {
		return rows
	}
	var all []template.Params
	var standIn string
	for _, row := range rows {
		all, standIn = append(all, row.params), cmp.Or(standIn, row.standIn)
	}
	return []row{{template.Params{"clusters": all}, standIn}}
}

func (r *run) clusterRow(c Cluster, chosenBy labels.Selector) row {
	row := row{params: template.Params{
		"name": c.Name, "nameNormalized": template.Normalize(c.Name), "server": c.Server, "project": c.Project,
	}}
	if c.IsPartial {
		row.standIn = "(" + chosenBy.String() + ")"
	}
	metadata := template.Params{"labels": c.Labels}
	if len(c.Annotations) > 0 {
		metadata["annotations"] = maps.Clone(c.Annotations)
	}
	if r.spec.GoTemplate {
		row.params["metadata"] = metadata
		return row
	}
	for key, value := range flatten(metadata) {
		row.params["metadata."+key] = value
	}
	return row
}

// metadataKey matches the use of a label or annotation: as a field, or in index, get, hasKey or dig.
var metadataKey = memo.Regexp(`\b(labels|annotations)(?:\.([\w./-]+)|"?\)?\s+"([^"]+)")`)

// standIns have a placeholder for each label and annotation that the templates use, unless a selector gives its value.
func (r *run) standIns(selector *metav1.LabelSelector, s scope) []Cluster {
	if r.placeholders == nil {
		r.placeholders = map[string]map[string]string{"labels": {}, "annotations": {}}
		mask.EachText(r.set.Object["spec"], func(text string) {
			for _, m := range metadataKey().FindAllStringSubmatch(text, -1) {
				r.placeholders[m[1]][m[2]+m[3]] = "<" + StandIn + "." + m[1] + "." + strings.ReplaceAll(m[2]+m[3], "/", "_") + ">"
			}
		})
	}
	known := labels.Set{} // in a merge, the selectors disagree
	for _, need := range requirements(selector) {
		if !s.isMerged && need.Operator == metav1.LabelSelectorOpIn && len(need.Values) == 1 {
			known[need.Key] = need.Values[0]
		}
	}
	clusters := append([]Cluster{Partial("", "", "")}, s.named...)
	for i, c := range clusters {
		clusters[i].Labels = labels.Merge(labels.Merge(r.placeholders["labels"], known), c.Labels)
		clusters[i].Annotations = r.placeholders["annotations"]
	}
	return clusters
}

// namedBy returns the clusters that the lists of a merge override.
func namedBy(g *api.Merge) (clusters []Cluster) {
	seen := map[string]bool{StandIn: true}
	for _, later := range g.Generators[1:] {
		for i := 0; later.List != nil && i < len(later.List.Elements); i++ {
			known, own := map[string]string{}, map[string]string{}
			var about []string
			for _, key := range g.MergeKeys {
				known[key] = manifest.Get[string](later.List.Elements[i], key)
				if label, isLabel := strings.CutPrefix(key, "metadata.labels."); isLabel {
					own[label], about = known[key], append(about, known[key])
				}
			}
			_, host, _ := strings.Cut(known["server"], "://")
			c := Partial(cmp.Or(known["name"], known["nameNormalized"]), known["server"], strings.Join(append(about, host), "-"))
			if !seen[c.Name] {
				c.Labels, seen[c.Name] = own, true
				clusters = append(clusters, c)
			}
		}
	}
	return clusters
}
