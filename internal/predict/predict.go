// Package predict works out what kubectl apply would make of each object:
// by the server's dry run where it can, and locally where the server cannot be asked.
package predict

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/cluster"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
	"kmt/internal/parallel"
	"kmt/internal/realname"
)

// Options describe the apply to predict.
type Options struct {
	// Namespace is for objects that name none. Under OnlyNamespace, naming another is an error, as with kubectl -n.
	Namespace     string
	OnlyNamespace bool
	Method        MethodFlags
	NoPair        bool
	Strategy      realname.Strategy
	Prune         *Prune
	Concurrency   int
	Progress      func(done, total int)
}

// An Outcome is what the apply would do to one object. Nothing in it is masked.
type Outcome struct {
	ID      manifest.ID
	Desired *manifest.Object // nil if the object is pruned
	Live    *manifest.Object // the object of that name, if there is one
	Match   realname.Match   // the generation to compare with, if it has generations
	After   *manifest.Object // nil if the object is pruned, or nothing can be told
	Method  Method
	// Unvalidated says why After was computed locally. It is empty if the server was asked, or had no need to be.
	Unvalidated string
	// Err is why the apply would fail, or why there is no telling. NeedsReplace narrows it to an immutable field.
	Err          error
	NeedsReplace bool
	Notes        []Note
}

// A Prediction is the outcome of a whole apply.
type Prediction struct {
	Outcomes []*Outcome // the input's objects in order, then the pruned ones
	// Orphans are old generations of the input's objects that nothing uses.
	Orphans []manifest.ID
	// Gaps say what could not be looked for. Failures are those that make the prediction incomplete.
	Gaps, Failures []string
}

// An item is an Outcome in the making.
type item struct {
	Outcome
	resource cluster.Resource // the zero Resource while its CRD has yet to be applied
	family   realname.Family
	place    int // in the input
}

type predictor struct {
	client *cluster.Client
	opts   Options
	items  []*item
	byID   map[manifest.ID]*item
	// arriving are the input's objects that the cluster does not have yet.
	arriving map[manifest.ID]bool
	// definitions are the custom kinds that the input defines.
	definitions   map[schema.GroupVersionKind]*definition
	schemaChanged memo.Map[schema.GroupVersionKind, bool]

	live        memo.Map[slot, *manifest.Object]
	generations memo.Map[search, []*manifest.Object]
	indexes     memo.Map[listing, realname.Index]
	usersIn     memo.Map[cluster.Query, []*manifest.Object]
	models      models

	mu     sync.Mutex
	result Prediction
}

// Run predicts the apply of desired. Its error is for a cluster that cannot be used; an object's is in its Outcome.
func Run(ctx context.Context, client *cluster.Client, desired []*manifest.Object, opts Options) (*Prediction, error) {
	if err := client.Ping(ctx); err != nil {
		return nil, err
	}
	p := &predictor{client: client, opts: opts, byID: map[manifest.ID]*item{}, models: models{client: client}}
	p.resolve(ctx, desired)
	p.fetchLive(ctx)
	if !opts.NoPair {
		p.pair(ctx)
	}
	p.chooseMethods()

	// What becomes of a CRD decides whether the server can judge its resources.
	var done atomic.Int64
	for _, crds := range []bool{true, false} {
		batch := slices.DeleteFunc(p.pending(), func(it *item) bool { return it.Desired.Is(kinds.CRD) != crds })
		each(ctx, p, batch, func(it *item) {
			p.predict(ctx, it)
			opts.Progress(int(done.Add(1)), len(p.items))
		})
	}
	for _, it := range p.items {
		p.result.Outcomes = append(p.result.Outcomes, &it.Outcome)
	}
	if opts.Prune != nil {
		p.prune(ctx)
	}
	if !opts.NoPair {
		p.findOrphans(ctx)
	}
	slices.Sort(p.result.Gaps)
	slices.Sort(p.result.Failures)
	p.result.Gaps, p.result.Failures = slices.Compact(p.result.Gaps), slices.Compact(p.result.Failures)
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
			p.record(&p.result.Failures, err.Error())
		}
	}
}

func (p *predictor) record(list *[]string, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, message)
}
