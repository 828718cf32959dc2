package argocd

import (
	"maps"
	"os"
	"slices"

	"kmt/internal/diag"
)

// expand fills in the variables of Argo CD's build environment. Any other becomes empty.
func (p *part) expand(text string) string {
	n := p.node
	return os.Expand(text, func(name string) string {
		if length, isCommit := map[string]int{
			"ARGOCD_APP_REVISION": 64, "ARGOCD_APP_REVISION_SHORT": 7, "ARGOCD_APP_REVISION_SHORT_8": 8,
		}[name]; isCommit {
			return p.commit(name, length)
		}
		return map[string]string{
			"$": "$", "ARGOCD_APP_NAME": n.ID.Name, "ARGOCD_APP_NAMESPACE": n.spec.Destination.Namespace,
			"ARGOCD_APP_PROJECT_NAME": n.spec.Project, "ARGOCD_APP_SOURCE_REPO_URL": p.RepoURL,
			"ARGOCD_APP_SOURCE_PATH": p.Path, "ARGOCD_APP_SOURCE_TARGET_REVISION": p.TargetRevision,
		}[name]
	})
}

// commit returns the start of the commit's ID. In a review the work tree has none yet, so the variable stays.
func (p *part) commit(variable string, length int) string {
	n, id := p.node, ""
	if p.revision != nil {
		id = p.revision.commit
	}
	if id == "" && p.revision != nil && p.revision.isOwn && n.checkout.Old == nil {
		id = n.checkout.Head()
	}
	if id != "" {
		return id[:min(length, len(id))]
	}
	if !slices.Contains(n.Unresolved, variable) {
		n.Unresolved = append(n.Unresolved, variable)
	}
	if p.isKustomize && n.checkout.Old != nil {
		n.note(diag.Notef("Some apps use ${%s}, and so change with every commit. That is not shown.", variable))
	}
	return "${" + variable + "}"
}

// expandVariables does so in a copy of the options.
func (p *part) expandVariables() {
	if p.Kustomize == nil {
		return
	}
	k := *p.Kustomize
	expandAll := func(pairs map[string]string) map[string]string {
		pairs = maps.Clone(pairs)
		for key, value := range pairs {
			pairs[key] = p.expand(value)
		}
		return pairs
	}
	k.Images, k.CommonLabels = slices.Clone(k.Images), expandAll(k.CommonLabels)
	for i, image := range k.Images {
		k.Images[i] = p.expand(image)
	}
	if k.CommonAnnotationsEnvsubst {
		k.CommonAnnotations = expandAll(k.CommonAnnotations)
	}
	slices.Sort(p.node.Unresolved)
	p.Kustomize = &k
}
