package randomtree

import "slices"

func (g *generator) generators(l *layer) {
	for _, kind := range []struct {
		name, key string
		percent   int
	}{{"ConfigMap", "configMapGenerator", 35}, {"Secret", "secretGenerator", 15}} {
		if !g.chance(kind.percent) {
			continue
		}
		for range g.between(1, 2) {
			if as, fields := g.generated(l, kind.name); fields != "" {
				l.add(kind.key, mapping(as.fields(), fields))
			}
		}
	}
	if g.chance(8) {
		l.values["generatorOptions"] = g.generatorOptions()
	}
	if g.chance(7) {
		g.plugins(l, "generators", g.generatorPlugin(l))
	}
}

// generated returns a generator's id and its other fields. They are empty if it would clash.
func (g *generator) generated(l *layer, kind string) (as id, fields string) {
	behavior := ""
	if _, existing, found := g.pickUnique(l, l.objects.ofKind(kind)); found && g.chance(45) {
		as, behavior = existing, g.oneOf("merge", "merge", "replace")
	} else {
		as, behavior = id{g.name(), g.maybe(20, g.namespace())}, g.maybe(10, "create")
		if len(l.objects) > 0 && g.chance(60) {
			as.namespace = pick(g, l.objects).namespace
		}
		if len(l.objects.everCalled(kind, as)) > 0 && !g.chance(3) {
			return as, ""
		}
		l.objects = append(slices.Clone(l.objects), object{kind: kind, id: as})
	}
	fields = join(field("behavior", behavior),
		"literals: "+list(g.oneOf("one=1", "one=one", "two=2", `'two="quoted"'`), g.maybe(30, "three=a=b")),
		g.maybe(20, "options: "+g.generatorOptions()))
	if g.chance(20) {
		content := g.oneOf("a line\n", "first\n  second\n\n", "no newline", "", "trailing \nspace\n")
		fields = join(fields, "files: "+list(g.maybe(50, "file=")+g.write(l, "data", ".txt", content)))
	}
	if g.chance(15) {
		fields = join(fields, "envs: "+list(g.write(l, "settings", ".env", "# A comment.\nA=1\n\nB=two words\n")))
	}
	if kind == "Secret" {
		fields = join(fields, g.maybe(20, "type: example.com/custom"))
	}
	return as, fields
}

func (g *generator) generatorOptions() string {
	return mapping(g.maybe(50, "labels: "+g.pairs()), g.maybe(30, "annotations: "+g.pairs()),
		g.maybe(40, "disableNameSuffixHash: true"), g.maybe(15, "immutable: true"))
}

// generatorPlugin returns the configuration of a builtin generator, or nothing.
func (g *generator) generatorPlugin(l *layer) string {
	kind := g.oneOf("ConfigMap", "ConfigMap", "Secret", "Secret", "IAMPolicy")
	if kind == "IAMPolicy" {
		account := object{kind: "ServiceAccount", id: id{g.name(), g.maybe(50, g.namespace())}}
		if len(l.objects.everCalled(account.kind, account.id)) > 0 {
			return ""
		}
		l.objects = append(slices.Clone(l.objects), account)
		return g.builtin("IAMPolicyGenerator", "cloud: gke", "kubernetesService: "+mapping(account.fields()),
			"serviceAccount: {name: robot, projectId: project}")
	}
	as, fields := g.generated(l, kind)
	if fields == "" {
		return ""
	}
	return mapping("apiVersion: builtin", "kind: "+kind+"Generator", "metadata: "+mapping(as.fields()), fields)
}
