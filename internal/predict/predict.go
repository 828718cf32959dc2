// Package predict works out what kubectl apply would make of each object:
// by the server's dry run where it can, and locally where the server cannot be asked.
package predict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/cluster"
	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/realname"
)

// Options describe the apply to predict.
type Options struct {
	diff.Options
	Method      MethodFlags
	Prune       *Prune
	Concurrency int
	Progress    func(done, total int) // a total of 0 marks the end
}

// An item is an Outcome in the making.
type item struct {
	diff.Outcome
	resource cluster.Resource // the zero Resource while its CRD has yet to be applied
	family   realname.Family
	place    int // in the input
}

type predictor struct {
	*cluster.Connection
	opts  Options
	items []*item
	byID  map[manifest.ID]*item
	// toBeCreated are the input's objects that the cluster does not have yet.
	toBeCreated map[manifest.ID]bool
	// definitions are the custom kinds that the input defines.
	definitions   map[schema.GroupVersionKind]*definition
	schemaChanged memo.Map[schema.GroupVersionKind, bool]

	live        memo.Map[objectKey, *manifest.Object]
	generations memo.Map[search, []*manifest.Object]
	indexes     memo.Map[listing, realname.Index]
	usersIn     memo.Map[cluster.Query, []*manifest.Object]
	models      models

	mu       sync.Mutex
	result   diff.Result
	outcomes []*diff.Outcome // the input's objects in order, then the pruned ones
}

// Run predicts the apply of desired. Its error is for a cluster that cannot be used; an object's is in its Change.
func Run(
	ctx context.Context, conn *cluster.Connection, desired []*manifest.Object, opts Options,
) (*diff.Result, error) {
	if err := conn.Client.Ping(ctx); err != nil {
		return nil, err
	}
	defer opts.Progress(0, 0)
	p := &predictor{Connection: conn, opts: opts, byID: map[manifest.ID]*item{}, models: models{client: conn.Client}}
	p.resolve(ctx, desired)
	p.fetchLive(ctx)
	if !opts.NoPair {
		p.pair(ctx)
	}
	p.chooseMethods()

	// CRDs go first: if one changes, the server cannot validate its resources.
	var done atomic.Int64
	for _, crds := range []bool{true, false} {
		batch := slices.DeleteFunc(p.pending(), func(it *item) bool { return it.Desired.Is(kinds.CRD) != crds })
		each(ctx, p, batch, func(it *item) {
			p.predict(ctx, it)
			opts.Progress(int(done.Add(1)), len(p.items))
		})
	}
	for _, it := range p.items {
		p.outcomes = append(p.outcomes, &it.Outcome)
	}
	if opts.Prune != nil {
		p.prune(ctx)
	}
	if !opts.NoPair {
		p.findOrphans(ctx)
	}
	p.result.Cluster = &diff.Cluster{Context: conn.Context, Server: conn.Client.Host(), Namespace: conn.Namespace}
	p.result.Sections = []diff.Section{{Changes: diff.Applied(p.outcomes, opts.Options)}}
	p.result.SawDeletions = opts.Prune != nil
	return &p.result, ctx.Err()
}

// pending returns the items that have not failed.
func (p *predictor) pending() []*item {
	return slices.DeleteFunc(slices.Clone(p.items), func(it *item) bool { return it.Err != nil })
}

// each calls do for all, a few at once. A panic is the error of its item, or else a failure of the whole prediction.
func each[T any](ctx context.Context, p *predictor, all []T, do func(T)) {
	errs := parallel.Each(ctx, p.opts.Concurrency, all, func(_ int, one T) error {
		do(one)
		return nil
	})
	for i, err := range errs {
		if it, isItem := any(all[i]).(*item); err != nil && isItem {
			it.Err = errors.Join(it.Err, err)
		} else if err != nil {
			p.record(diag.Error, "%v", err)
		}
	}
}

// record adds a note or an error that concerns no one object. They stay sorted, whichever request ends first.
func (p *predictor) record(severity diag.Severity, format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	d, list := diag.Diagnostic{Severity: severity, Message: fmt.Sprintf(format, args...)}, &p.result.Notes
	if severity == diag.Error {
		list = &p.result.Errors
	}
	if at, found := slices.BinarySearchFunc(*list, d, diag.Compare); !found {
		*list = slices.Insert(*list, at, d)
	}
}
