package argocd

import (
	"kmt/internal/app"
	"kmt/internal/manifest"
)

// reportDuplicate takes a definition that this app renders, and the app that has its name already.
func (n *node) reportDuplicate(def *object, first *node) {
	name := manifest.Keys("metadata", "name")
	switch other := first.parent; {
	case other == n && n.Kind == app.ApplicationSet:
		n.report(def, name, app.DuplicateApp, "the generators give this name twice, so Argo CD makes neither; "+
			"add a parameter to the name")
		n.reported().StopsApply = true
	case other == n || other.def == nil:
		n.report(def, name, app.DuplicateApp, "%s has this name too, and one Argo CD can have it only once; rename one",
			first.def.field(name).Written().File)
	default:
		n.report(def, name, app.DuplicateApp, "%s defines one of this name too, and one Argo CD can have it only once; "+
			"rename one", other.ID)
	}
}

// checkShared finds the objects that two apps apply to one cluster.
func (p *pass) checkShared() {
	// Apps with different selectors go to one stand-in, and perhaps never to one real cluster.
	type place struct {
		app.Place
		standIn string
	}
	first := map[place]*node{}
	for _, n := range p.nodes {
		for i := 0; n.Kind == app.Application && n.IsRendered() && i < len(n.objects); i++ {
			o := n.objects[i]
			at := place{n.PlaceOf(o.Object), n.standIn()}
			switch other := first[at]; {
			case kindOf(o.Object) != "" || o.GetName() == "" || HookOf(o.Object) == "Skip":
			case other == nil:
				first[at] = n
			case other.ID != n.ID: // duplicate-app has reported those that are
				n.report(o, nil, app.SharedObject, "both %s and %s apply this to one cluster, so each takes it from the "+
					"other, and either can prune it; keep it in one", other.FullName(), n.FullName())
			}
		}
	}
}

// standIn is the same for two apps that the same real clusters would get. It is "" for one that no stand-in leads to.
func (n *node) standIn() (chosenBy string) {
	for ; n.def != nil; n = n.parent {
		chosenBy += n.def.standIn
	}
	return chosenBy
}
