package randomtree

import "strings"

// selector returns a target that may match any number of objects, which the model does not track.
func (g *generator) selector(l *layer) string {
	o := object{kind: "Deployment", id: id{name: g.name()}}
	if len(l.objects) > 0 {
		o = pick(g, l.objects)
	}
	kind, name := "kind: "+o.kind, pick(g, o.ids()).name
	switch g.below(12) {
	case 0, 1:
		return mapping(kind, "name: "+name)
	case 2:
		return mapping("name: " + name)
	case 3:
		return mapping(kind)
	case 4:
		return mapping(g.maybe(50, kind), "name: "+g.oneOf("'.*'", "'a.*'", "'.*-a'", "'[ab]'", "a.b", `'a\.b'`, "'^a$'"))
	case 5:
		return mapping(g.maybe(50, kind), "name: "+name+"|"+g.name())
	case 6:
		return mapping(g.maybe(50, "name: "+name), "namespace: "+g.oneOf(g.namespace(), g.namespace(), "n.", "n1|default"))
	case 7:
		return mapping(pick(g, o.ids()).fields())
	case 8:
		return mapping(g.maybe(30, kind), "labelSelector: "+g.requirement())
	case 9:
		return mapping(g.maybe(30, "name: "+name), "annotationSelector: "+g.requirement())
	case 10:
		return mapping("kind: " + g.oneOf(o.kind+"|Service", ".*Binding", "Role"))
	}
	return mapping(o.groupAndVersion(), g.maybe(70, kind))
}

func (g *generator) requirement() string {
	key := g.key()
	return "'" + g.oneOf(key+"=one", key+"=one", key, "!"+key, key+"!=one", key+" in (one,two)", key+",zone") + "'"
}

// exactly returns a target for an object from pickAlone.
func exactly(o object) string { return mapping("kind: "+o.kind, "name: "+o.name) }

func (o object) groupAndVersion() string {
	if group, version, hasGroup := strings.Cut(o.apiVersion(), "/"); hasGroup {
		return join("group: "+group, "version: "+version)
	}
	return "version: " + o.apiVersion()
}
