package predict

import (
	"context"
	"slices"

	"kmt/internal/cluster"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/realname"
)

// findOrphans lists the old generations that nothing uses. Where it cannot see every user, it claims none.
func (p *predictor) findOrphans(ctx context.Context) {
	bounded := p.opts.Prune == nil
	var usersIn memo.Map[string, usage]
	hashed := slices.DeleteFunc(p.generated(), func(it *item) bool { return it.family.Stem == "" })
	each(ctx, p, hashed, func(it *item) {
		old, err := p.otherGenerations(ctx, it.searches(bounded)[0])
		old = slices.DeleteFunc(slices.Clone(old), func(o *manifest.Object) bool {
			return realname.FamilyOf(o).Stem != it.family.Stem
		})
		if it.Match.Basis == realname.OwnWorkload {
			old = slices.DeleteFunc(old, func(o *manifest.Object) bool { return o.ID() == it.Match.Old.ID() })
		}
		var users usage
		if err == nil && len(old) > 0 {
			users, err = usersIn.Get(it.ID.Namespace, func() (usage, error) {
				all, err := p.users(ctx, it.ID.Namespace, bounded)
				// Few users may list every custom kind, so those count as far as they can be read.
				custom, _ := p.search(ctx, &scope{namespaces: []string{it.ID.Namespace}, whole: true,
					takes: func(r cluster.Resource) bool { return r.Namespaced && !kinds.IsBuiltin(r.Group) }})
				return p.usageOf(slices.Concat(all, custom)), err
			})
		}
		if err != nil {
			p.record(diag.Note, "Could not search for orphans in %s: %v", it.ID.Namespace, err)
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, o := range old {
			if len(users.of(o.ID())) == 0 {
				p.result.Orphans = append(p.result.Orphans, o.ID())
			}
		}
	})
	slices.SortFunc(p.result.Orphans, manifest.ID.Compare)
	p.result.Orphans = slices.Compact(p.result.Orphans)
}
