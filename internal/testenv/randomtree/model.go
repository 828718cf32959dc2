package randomtree

import (
	"cmp"
	"slices"
	"strings"
)

// An id is a name in a namespace, which may be empty.
type id struct{ name, namespace string }

func (i id) equals(other id) bool {
	return i.name == other.name && cmp.Or(i.namespace, "default") == cmp.Or(other.namespace, "default")
}

// An object is what the generator knows of one. The model is rough: it ignores selectors, for one thing.
type object struct {
	id
	kind string
	past []id // the oldest first
}

func (o object) ids() []id { return append(slices.Clone(o.past), o.id) }

func (o *object) moveTo(next id) { o.past, o.id = o.ids(), next }

func (o object) is(kinds ...string) bool { return slices.Contains(kinds, o.kind) }

func (o object) isClusterScoped() bool {
	return strings.HasPrefix(o.kind, "Cluster") || strings.HasSuffix(o.kind, "WebhookConfiguration") ||
		o.is("Namespace", "PersistentVolume", "CustomResourceDefinition", "APIService")
}

func (o object) isScalable() bool { return o.is("Deployment", "StatefulSet") }

// podSpec returns the dotted path of the object's pod spec, if it has one. A Widget is the custom kind.
func (o object) podSpec() string {
	switch o.kind {
	case "Deployment", "StatefulSet", "Widget":
		return "spec.template.spec"
	case "CronJob":
		return "spec.jobTemplate.spec.template.spec"
	case "Pod":
		return "spec"
	}
	return ""
}

func (o object) apiVersion() string {
	switch o.kind {
	case "Deployment", "StatefulSet":
		return "apps/v1"
	case "CronJob":
		return "batch/v1"
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding":
		return "rbac.authorization.k8s.io/v1"
	case "HorizontalPodAutoscaler":
		return "autoscaling/v2"
	case "Ingress":
		return "networking.k8s.io/v1"
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		return "admissionregistration.k8s.io/v1"
	case "CustomResourceDefinition":
		return "apiextensions.k8s.io/v1"
	case "APIService":
		return "apiregistration.k8s.io/v1"
	case "Widget", "Gadget":
		return "example.com/v1"
	}
	return "v1"
}

func (o object) typeFields() string { return join("apiVersion: "+o.apiVersion(), "kind: "+o.kind) }

func (i id) fields() string { return join("name: "+i.name, field("namespace", i.namespace)) }

// objects is what a kustomization holds at some step.
type objects []object

func (all objects) where(keep func(object) bool) objects {
	return slices.DeleteFunc(slices.Clone(all), func(o object) bool { return !keep(o) })
}

func (all objects) ofKind(kinds ...string) objects {
	return all.where(func(o object) bool { return o.is(kinds...) })
}

// everCalled returns the objects of a kind that have or had an id.
func (all objects) everCalled(kind string, wanted id) objects {
	return all.where(func(o object) bool { return o.kind == kind && slices.ContainsFunc(o.ids(), wanted.equals) })
}

// everNamed is everCalled in any namespace.
func (all objects) everNamed(kind, name string) objects {
	return all.where(func(o object) bool {
		return o.kind == kind && slices.ContainsFunc(o.ids(), func(i id) bool { return i.name == name })
	})
}

func (all objects) index(wanted object) int {
	return slices.IndexFunc(all, func(o object) bool { return o.kind == wanted.kind && o.equals(wanted.id) })
}

func (all objects) clash() bool {
	for i, o := range all {
		if all.index(o) != i {
			return true
		}
	}
	return false
}

func (all objects) renamed(prefix, suffix string) objects {
	all = slices.Clone(all)
	for i, o := range all {
		if !o.is("Namespace", "CustomResourceDefinition", "APIService") {
			all[i].moveTo(id{prefix + o.name + suffix, o.namespace})
		}
	}
	return all
}

func (all objects) inNamespace(namespace string, unsetOnly bool) objects {
	all = slices.Clone(all)
	for i, o := range all {
		if o.is("Namespace") && !unsetOnly {
			all[i].moveTo(id{name: namespace})
		} else if !o.isClusterScoped() && (!unsetOnly || o.namespace == "") {
			all[i].moveTo(id{o.name, namespace})
		}
	}
	return all
}

// pickUnique picks one of the candidates, under a past or present id that no other object has had.
func (g *generator) pickUnique(l *layer, candidates objects) (o object, as id, found bool) {
	if len(candidates) == 0 {
		return o, as, false
	}
	o = pick(g, candidates)
	as = pick(g, o.ids())
	if len(l.objects.everCalled(o.kind, as)) > 1 {
		as = o.id
	}
	return o, as, len(l.objects.everCalled(o.kind, as)) == 1 || g.chance(3)
}

// pickAlone picks a candidate whose kind and name are enough to find it.
func (g *generator) pickAlone(l *layer, candidates objects) (object, bool) {
	candidates = candidates.where(func(o object) bool {
		pattern := strings.ReplaceAll(o.name, ".", "-")
		return len(l.objects.everNamed(o.kind, o.name)) == 1 &&
			(pattern == o.name || len(l.objects.everNamed(o.kind, pattern)) == 0)
	})
	if len(candidates) == 0 {
		return object{}, false
	}
	return pick(g, candidates), true
}

// rename gives an object a name that is free, and returns it.
func (g *generator) rename(l *layer, o object) string {
	name := g.name()
	for len(l.objects.everNamed(o.kind, name)) > 0 && !g.chance(3) {
		name += "-r"
	}
	l.objects[l.objects.index(o)].moveTo(id{name, o.namespace})
	return name
}
