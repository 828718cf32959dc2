package app

import (
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
)

// findGone goes on until nothing is added, since an app goes with its Namespace, and may delete another.
func (s *shift) findGone() {
	for count := -1; count < len(s.gone); {
		count = len(s.gone)
		for _, h := range s.left {
			_, moves := s.moves[h]
			if container, is := h.pair.Old.container(h.object); is && !moves && s.deletionOf(h).Kept == "" {
				s.gone[container] = s.deletionOf(h)
			}
		}
	}
}

// container returns what a Namespace or a CRD has in common with the objects that are deleted along with it.
func (a *App) container(o *manifest.Object) (_ Place, is bool) {
	if o.Is(kinds.CRD) {
		return Place{a.Destination, manifest.ID{
			Group: manifest.Get[string](o.Object, "spec", "group"),
			Kind:  manifest.Get[string](o.Object, "spec", "names", "kind"),
		}}, true
	}
	return Place{a.Destination, manifest.ID{Namespace: o.GetName()}}, o.Is(kinds.Namespace)
}

// containers returns those of an object.
func (p Place) containers() []Place {
	return []Place{
		{p.Destination, manifest.ID{Namespace: p.Namespace}}, {p.Destination, manifest.ID{Group: p.Group, Kind: p.Kind}},
	}
}

func (s *shift) findDoomed(group []Pair) {
	for i := 0; len(s.gone) > 0 && i < len(group); i++ {
		for _, o := range group[i].New.objects() {
			for _, container := range group[i].New.PlaceOf(o).containers() {
				if _, isGone := s.gone[container]; isGone {
					id, _ := mask.Identity(o)
					s.doomed[container] = append(s.doomed[container], id.String())
				}
			}
		}
	}
}
