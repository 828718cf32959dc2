package randomtree

import "slices"

// reference returns an id by which an object may refer to one of a kind: a past one, the present one or a wrong one.
func (g *generator) reference(l *layer, from object, kind string) id {
	candidates := l.objects.ofKind(kind)
	near := candidates.where(func(o object) bool { return o.namespace == from.namespace })
	if len(near) > 0 && g.chance(60) {
		candidates = near
	}
	if len(candidates) == 0 || g.chance(10) {
		return id{name: g.name()}
	}
	target := pick(g, candidates)
	as := pick(g, target.ids())
	if len(l.objects.everCalled(kind, as)) > 1 && !g.chance(25) {
		return target.id
	}
	return as
}

// namespacedReference returns a name, with the target's namespace of that time, another one or none.
func (g *generator) namespacedReference(l *layer, from object, kind string) string {
	to := g.reference(l, from, kind)
	switch g.below(8) {
	case 4:
		to.namespace = ""
	case 5:
		to.namespace = g.oneOf("default", "default", "elsewhere")
	case 6:
		to.namespace = g.namespace()
	case 7:
		// Whether any object began in the namespace decides how kustomize looks for the target.
		to.namespace = pick(g, pick(g, l.objects).ids()).namespace
	}
	return to.fields()
}

func (g *generator) service(l *layer, from object) string {
	return mapping(g.namespacedReference(l, from, "Service"))
}

func (g *generator) binding(l *layer, o object) string {
	role := "ClusterRole"
	if o.is("RoleBinding") && g.chance(60) {
		role = "Role"
	}
	subjects := list(g.some(3, func() string { return g.subject(l, o) })...)
	if g.chance(3) {
		subjects = g.oneOf("", "[]", "null", "[{kind: ServiceAccount}]", "[{name: a}]")
	}
	return join(field("subjects", subjects),
		"roleRef: "+mapping(g.maybe(92, "apiGroup: rbac.authorization.k8s.io"), "kind: "+role,
			"name: "+g.reference(l, o, role).name))
}

func (g *generator) subject(l *layer, binding object) string {
	switch g.below(12) {
	case 10:
		return mapping("kind: "+g.oneOf("User", "Group"), "name: "+g.name())
	case 11:
		return mapping("kind: ServiceAccount, name: default", g.maybe(50, "namespace: "+g.namespace()))
	}
	return mapping("kind: ServiceAccount", g.namespacedReference(l, binding, "ServiceAccount"))
}

// rule returns an RBAC rule. Several kinds share resourceNames, so one kind's renaming can feed the next.
func (g *generator) rule(l *layer, role object) string {
	names := g.some(3, func() string { return g.reference(l, role, g.oneOf("ConfigMap", "Secret")).name })
	return mapping("resources: "+g.oneOf("[configmaps]", "[secrets]", "[configmaps, secrets]"), "verbs: [get]",
		g.maybe(85, "resourceNames: "+list(slices.Compact(names)...)))
}

// workload returns the spec of a kind that has pods.
func (g *generator) workload(l *layer, o object) string {
	pod := g.pod(l, o)
	if o.is("Pod") {
		return "spec: " + pod
	}
	labels := g.maybe(70, g.pairs())
	template := "template: " + mapping(g.maybe(90, "metadata: "+mapping(field("labels", labels))), "spec: "+pod)
	if o.is("CronJob") {
		return "spec: " + mapping("schedule: '* * * * *'", nested("jobTemplate.spec", mapping(template)))
	}
	fields := []string{"replicas: 1", field("selector", g.maybe(80, mapping(field("matchLabels", labels)))), template}
	if o.is("StatefulSet") {
		fields = append(fields, "serviceName: "+g.reference(l, o, "Service").name,
			g.maybe(70, "volumeClaimTemplates: [{metadata: {name: data}}]"))
	}
	if o.is("Widget") {
		fields = append(fields, "config: "+g.reference(l, o, "ConfigMap").name,
			"gadgetRef: "+mapping(g.namespacedReference(l, o, "Gadget")), "runtime: {image: "+g.image()+"}",
			"note: $(VAR1)", "parts: [{name: a, size: 1}, {name: b, size: 2}]")
	}
	return "spec: " + mapping(fields...)
}

func (g *generator) pod(l *layer, o object) string {
	name := func(kind string) string { return g.reference(l, o, kind).name }
	main := mapping("name: main", "image: "+g.image(),
		g.maybe(40, "args: [$(VAR1), '--flag=$(VAR2)', $$(VAR1)]"),
		g.maybe(50, "envFrom: [{configMapRef: {name: "+name("ConfigMap")+"}}]"),
		g.maybe(40, "env: [{name: A, value: a}, {name: B, valueFrom: {secretKeyRef: {key: one, name: "+name("Secret")+"}}}]"))
	volumes := list(
		g.maybe(50, "{name: config, configMap: {name: "+name("ConfigMap")+"}}"),
		g.maybe(25, "{name: secret, secret: {secretName: "+name("Secret")+"}}"),
		g.maybe(30, "{name: claim, persistentVolumeClaim: {claimName: "+name("PersistentVolumeClaim")+"}}"),
		g.maybe(10, "{name: both, projected: {sources: [{configMap: {name: "+name("ConfigMap")+"}}]}}"))
	if volumes == "[]" {
		volumes = g.oneOf("", "", "[]", "null")
	}
	containers := list(main, g.maybe(25, "{name: side, image: "+g.image()+"}"))
	if g.chance(3) {
		containers = "null"
	}
	return mapping("containers: "+containers, field("volumes", volumes),
		g.maybe(25, "initContainers: "+g.oneOf("[{name: init, image: "+g.image()+"}]", "[{name: init}]", "null")),
		g.maybe(50, "serviceAccountName: "+name("ServiceAccount")),
		g.maybe(15, "imagePullSecrets: [{name: "+name("Secret")+"}]"))
}
