package check

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/manifest"
)

// movedBindings finds a RoleBinding that a kustomization's namespace took away from its Role.
func movedBindings(in *checkedInput) {
	var roles map[string][]string
	for _, o := range in.objects {
		role := manifest.Get[string](o.Fields(), "roleRef", "name")
		if o.GetKind() != "RoleBinding" || o.ID().Group != rbacv1.GroupName ||
			manifest.Get[string](o.Fields(), "roleRef", "kind") != "Role" {
			continue
		}
		l := lineageOf(o)
		here := l.id.Namespace
		if len(l.namespaces) == 1 || in.isUnknown(here+role) {
			continue
		}
		if roles == nil {
			roles = namespacesOfRoles(in)
		}
		if anyMayShare(roles[role], here) {
			continue
		}
		home, severity := homeOf(l, role, roles[role])
		from := o.Locate(namespacePath)
		if home == "" || home == here || from.Layer < 0 || o.Layers()[from.Layer].Step.Kind != history.Namespace {
			continue
		}
		is := "is"
		if severity == diag.Warning {
			is = "seems to be"
		}
		o.reportAs(severity, manifest.Keys("roleRef", "name"),
			"Role %s %s in %s, but %s put this binding in %s, where it grants nothing; %s",
			role, is, home, from.Pos, here, l.moveBack(home, o.Layers()[from.Layer].Step))
	}
}

// namespacesOfRoles returns, by name, where the build and the other apps of its cluster put Roles.
func namespacesOfRoles(in *checkedInput) map[string][]string {
	roles := map[string][]string{}
	add := func(o *manifest.Object) {
		if o.GetKind() == "Role" {
			roles[o.GetName()] = append(roles[o.GetName()], o.GetNamespace())
		}
	}
	for _, o := range in.objects {
		add(o.Object.Object)
	}
	for o := range in.neighbours() {
		add(o)
	}
	return roles
}

// homeOf returns the namespace of a binding's Role, or "" if the Role may be anywhere.
func homeOf(binding *lineage, role string, defined []string) (string, diag.Severity) {
	first := binding.namespaces[0]
	switch i := slices.IndexFunc(defined, binding.wasIn); {
	case i >= 0:
		return defined[i], diag.Error
	case role == "extension-apiserver-authentication-reader":
		return "kube-system", diag.Error
	case strings.HasPrefix(role, "system:") && strings.HasPrefix(first, "kube-"):
		return first, diag.Error
	}
	// A binding that was written for another namespace than the build's own accounts is there for the sake of the Role.
	for at, namespace := range manifest.Find[string](binding.Fields(), nil, "subjects/namespace") {
		if namespace == binding.id.Namespace && binding.Values(at)[0] != first {
			return first, diag.Warning
		}
	}
	return "", ""
}

// moveBack says how to undo the step that set the namespace.
func (l *lineage) moveBack(home string, step *history.Step) string {
	if step.In == nil {
		return fmt.Sprintf("write namespace: %s in the binding", home)
	}
	operations := []string{fmt.Sprintf("{op: add, path: /metadata/namespace, value: %s}", home)}
	// kustomize does not follow the accounts of a binding in another namespace.
	for at, namespace := range manifest.Find[string](l.Fields(), nil, "subjects/namespace") {
		if changes := l.History(at); len(changes) > 0 && changes[len(changes)-1].Step.Kind == history.Reference {
			operations = append(operations, fmt.Sprintf("{op: add, path: /subjects/%d/namespace, value: %s}", at[1].Index,
				namespace))
		}
	}
	return l.patchAfter(operations...)
}

// patchAfter gives a patch that runs after a kustomization's namespace and labels, as its patches do not.
func (o *checkedObject) patchAfter(operations ...string) string {
	return fmt.Sprintf(`add to that kustomization's transformers: '{apiVersion: builtin, kind: PatchTransformer, `+
		`metadata: {name: %s}, target: {kind: %s, name: %[1]s}, patch: "- %[3]s"}'`, o.Names()[0], o.GetKind(),
		strings.Join(operations, `\n- `))
}
