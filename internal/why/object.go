package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
	"kmt/internal/suggest"
)

// shortNames are kubectl's, for the kinds that people deploy. It gets them from a server.
var shortNames = map[string]string{
	"cj": "CronJob", "cm": "ConfigMap", "crd": "CustomResourceDefinition", "deploy": "Deployment", "ds": "DaemonSet",
	"hpa": "HorizontalPodAutoscaler", "ing": "Ingress", "netpol": "NetworkPolicy", "ns": "Namespace", "po": "Pod",
	"pdb": "PodDisruptionBudget", "pv": "PersistentVolume", "pvc": "PersistentVolumeClaim", "sa": "ServiceAccount",
	"sts": "StatefulSet", "svc": "Service", "hr": "HelmRelease", "ks": "Kustomization",
}

// isKind reports whether typed is KIND, KIND.GROUP or KIND.VERSION.GROUP, with the kind in any form that kubectl takes.
func isKind(typed string, o *manifest.Object) bool {
	gvk := o.GroupVersionKind()
	kind, group, hasGroup := strings.Cut(strings.ToLower(typed), ".")
	plural, singular := meta.UnsafeGuessKindToResource(gvk)
	return (kind == singular.Resource || kind == plural.Resource || kind != "" && shortNames[kind] == gvk.Kind) &&
		(!hasGroup || group == gvk.Group || group == strings.TrimSuffix(gvk.Version+"."+gvk.Group, "."))
}

// split returns the parts of KIND/NAME, and the question with the namespace that may come before them.
func (q Question) split() (Question, []string) {
	parts := strings.Split(q.Object, "/")
	if len(parts) == 3 && (q.Namespace == "" || q.Namespace == parts[0]) {
		q.Namespace, parts = parts[0], parts[1:]
	}
	return q, parts
}

// candidates prefers an object's present name to an earlier one, and an object in the output to a removed one.
func candidates(trace *provenance.Trace, q Question) (_ []*provenance.Object, areRemoved bool) {
	q, parts := q.split()
	hasName := func(o *provenance.Object) bool { return mask.Tokens(o.ID().Name) == parts[1] }
	hadName := func(o *provenance.Object) bool { return slices.Contains(o.Names(), parts[1]) }
	for i := 0; i < 4 && len(parts) == 2; i++ {
		objects, isNamed := [][]*provenance.Object{trace.Objects, trace.Removed}[i/2], hasName
		if i%2 == 1 {
			isNamed = hadName
		}
		found := slices.DeleteFunc(slices.Clone(objects), func(o *provenance.Object) bool {
			isElsewhere := q.Namespace != "" && q.Namespace != cmp.Or(o.GetNamespace(), metav1.NamespaceDefault)
			return !isKind(parts[0], o.Object) || isElsewhere || !isNamed(o)
		})
		if len(found) > 0 {
			return found, i >= 2
		}
	}
	return nil, false
}

func (v *viewer) findObject(trace *provenance.Trace, q Question) (_ *provenance.Object, isRemoved bool, _ error) {
	found, isRemoved := candidates(trace, q)
	if len(found) == 1 {
		return found[0], isRemoved, nil
	} else if len(found) > 1 {
		return nil, false, fmt.Errorf("%s could be any of these; name one:\n%s", q.Object, choices(v.names(found)))
	}
	q, parts := q.split()
	return nil, false, v.noSuchObject(trace.Objects, q, parts)
}

func choices(names []string) string {
	const most = 20
	if len(names) > most+1 {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, "\n")
}

// Names returns for each object the shortest name that tells it from the others.
func Names(objects []*provenance.Object) []string { return newViewer(Question{}).names(objects) }

func (v *viewer) names(objects []*provenance.Object) []string {
	names, uses := make([]string, len(objects)), map[string]int{}
	forms := func(o *provenance.Object) []string {
		id, version := v.identity(o)
		short := id.String()
		id.Namespace = cmp.Or(id.Namespace, metav1.NamespaceDefault)
		inGroup, inVersion := id, id
		inGroup.Kind, inVersion.Kind = id.GroupKind().String(), strings.TrimSuffix(id.Kind+"."+version+"."+id.Group, ".")
		return slices.Compact([]string{short, id.Qualified(), inGroup.Qualified(), inVersion.Qualified()})
	}
	for _, o := range objects {
		for _, form := range forms(o) {
			uses[form]++
		}
	}
	for i, o := range objects {
		for _, names[i] = range forms(o) {
			if uses[names[i]] == 1 {
				break
			}
		}
	}
	return names
}

func (v *viewer) noSuchObject(objects []*provenance.Object, q Question, parts []string) error {
	if len(objects) == 0 {
		return fmt.Errorf("there is no %s, nor any other object", q.Object)
	}
	names, name := v.names(objects), parts[len(parts)-1]
	var everyName, namesakes, ofKind []string
	for i, o := range objects {
		id, _ := v.identity(o)
		for _, earlier := range v.earlier(o, manifest.Keys("metadata", "name")) {
			everyName = append(everyName, id.Kind+"/"+earlier)
		}
		sameKind := isKind(parts[0], o.Object)
		if sameKind {
			ofKind, parts[0] = append(ofKind, names[i]), id.Kind
		}
		if slices.Contains(o.Names(), name) && sameKind && q.Namespace != "" {
			return fmt.Errorf("there is no %s in namespace %s (did you mean %q?)", id, q.Namespace, id.Qualified())
		} else if slices.Contains(o.Names(), name) {
			namesakes = append(namesakes, names[i])
		}
	}
	problem := "there is no " + q.Object
	if len(parts) != 2 {
		problem = fmt.Sprintf("%q is not KIND/NAME", q.Object)
	}
	if hint := suggest.Hint(strings.Join(parts, "/"), everyName); hint != "" {
		return fmt.Errorf("%s%s", problem, hint)
	}
	if ofKind != nil || namesakes != nil {
		names = slices.Concat(ofKind, namesakes)
	}
	return fmt.Errorf("%s; try %s", problem, diag.Some(names, 8))
}
