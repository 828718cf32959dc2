package argocd

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kmt/internal/argocd/api"
	"kmt/internal/argocd/appset"
	"kmt/internal/config"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

func configured(all []config.Cluster) (clusters []appset.Cluster) {
	for _, c := range all {
		server := c.Server
		if c.Name == api.LocalName {
			server = cmp.Or(server, api.LocalServer)
		}
		cluster := appset.Partial(c.Name, server, c.Server)
		cluster.Labels, cluster.Annotations, cluster.IsPartial = c.Labels, c.Annotations, c.Name == "" || server == ""
		clusters = append(clusters, cluster)
	}
	return clusters
}

// clustersIn reads the cluster Secrets among some objects, and the templates from which SealedSecrets and
// ExternalSecrets make them. It takes only what Argo CD itself shows of a cluster, and never its credentials.
func clustersIn(objects []*manifest.Object) (clusters []appset.Cluster) {
	for _, o := range objects {
		var secret any = o.Object
		switch o.GetKind() {
		case kinds.Secret.Kind:
		case "SealedSecret":
			secret = manifest.Get[any](o.Object, "spec", "template")
		case "ExternalSecret":
			secret = manifest.Get[any](o.Object, "spec", "target", "template")
		default:
			continue
		}
		if manifest.Get[string](secret, "metadata", "labels", api.SecretType) != "cluster" {
			continue
		}
		get := func(key string) string {
			value := manifest.Get[string](secret, "data", key)
			if o.Is(kinds.Secret) {
				decoded, err := base64.StdEncoding.DecodeString(value)
				if err != nil { // it is encrypted
					decoded = nil
				}
				value = cmp.Or(manifest.Get[string](secret, "stringData", key), string(decoded))
			}
			// It may be a template. And a stray indent joins the next line, which may be a token, to this one.
			value = strings.TrimSpace(value)
			if strings.HasPrefix(value, "ENC[") || strings.ContainsAny(value, "{\n\t ") {
				return ""
			}
			return value
		}
		c := appset.Partial(get("name"), mask.URLs(get("server")), o.GetName())
		c.Project, c.IsPartial = get("project"), get("name") == "" || get("server") == ""
		c.Labels, c.Annotations = textsIn(secret, "labels"), textsIn(secret, "annotations")
		delete(c.Annotations, corev1.LastAppliedConfigAnnotation)
		delete(c.Annotations, api.TrackingID)
		clusters = append(clusters, c)
	}
	return clusters
}

func textsIn(secret any, field string) map[string]string {
	texts := map[string]string{}
	for key, value := range manifest.Get[manifest.Fields](secret, "metadata", field) {
		texts[key] = manifest.Get[string](value)
	}
	return texts
}

// findDestination leaves an app where its Argo CD is, unless it names another cluster.
func (n *node) findDestination() {
	d := n.spec.Destination
	if (d.Name == "") == (d.Server == "") {
		n.report(n.def, inSpec("destination"), invalid, "needs either a server or a name")
		n.reported().StopsApply = true
	}
	server, name := strings.TrimRight(d.Server, "/"), d.Name
	if i := slices.IndexFunc(n.clusters, func(c appset.Cluster) bool {
		return name != "" && c.Name == name || server != "" && strings.TrimRight(c.Server, "/") == server
	}); i >= 0 && n.parent.Destination == "" {
		server, name = strings.TrimRight(n.clusters[i].Server, "/"), n.clusters[i].Name
	} else if server == appset.Partial("", "", "").Server {
		server, name = "", appset.StandIn
	}
	if server != api.LocalServer && (server != "" || name != api.LocalName && name != "") {
		n.Destination, n.Target = n.parent.Destination+"/"+cmp.Or(name, server), mask.Message(cmp.Or(name, server))
	}
}

// shareClusters gives the entry points the clusters whose Secrets something else applies: those that no entry point has
// and, for one with none of its own, those of plain files. Two overlays with apps are two Argo CDs, and share none.
func (d *discovery) shareClusters(order []entry, all candidates) {
	for _, s := range d.sides {
		for _, e := range sortedEntries(s.passes) {
			switch p := s.passes[e]; {
			case slices.ContainsFunc(p.holder.units, d.isDeployedBeside(e)):
			case len(p.nodes) == 1:
				s.loose = append(s.loose, p.rendered...)
			case !p.holder.isOverlay:
				s.spare = append(s.spare, p.rendered...)
			}
		}
	}
	for _, e := range order {
		if slices.ContainsFunc(d.sides, func(s *side) bool {
			return s.passes[e] != nil && len(s.passes[e].nodes) > 1 && !s.passes[e].knows(s.clustersWith(s.passes[e].rendered))
		}) {
			d.expand(e, all[e])
		}
	}
}

// clustersWith returns all that an entry point knows, given those that it renders. It is nil if nothing says.
func (s *side) clustersWith(rendered []appset.Cluster) []appset.Cluster {
	if rendered == nil {
		rendered = s.spare
	}
	var clusters []appset.Cluster
	if s.config.Clusters != nil {
		clusters = []appset.Cluster{}
	}
	seen := map[string]bool{}
	for _, c := range slices.Concat(configured(s.config.Clusters), rendered, s.loose) {
		if !seen[c.Name] {
			clusters, seen[c.Name] = append(clusters, c), true
		}
	}
	return clusters
}
