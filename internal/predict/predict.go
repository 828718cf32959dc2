// Package predict works out what kubectl, Flux, Argo CD or Helm would make of each object:
// by the server's dry run where it can, and locally where the server cannot be asked.
package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/app"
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
	ApplySet    *ApplySet
	Concurrency int
	Progress    func(done, total int) // a total of 0 marks the end
	Log         *diag.Log
}

// An Input is some objects that are applied together.
type Input struct {
	Objects []*manifest.Object
	// App is set if they are an app's. It has the values of Secrets. Shown is the same app with their tokens.
	App, Shown *app.App
}

// An item is an Outcome in the making. Its Desired is what the applier sends.
type item struct {
	diff.Outcome
	input    *Input
	resource cluster.Resource // the zero Resource while its CRD has yet to be applied
	family   realname.Family
	place    int // in the input
	// written is the manifest, before its applier has normalised it. template is the same with tokens for what is secret.
	written, template *manifest.Object
	// hasSecrets says that those two differ, and hidesOld that any live value may be from a Secret.
	hasSecrets, hidesOld, hasUnknownName bool
	// unfilled has the texts in the manifest that stand for values which kmt does not have.
	unfilled []string
	// kept are the fields that have been given their live values.
	kept []manifest.Path
	// leaves says why the apply deletes the live object, although the input has it.
	leaves string
	// rivals are the same object in other apps. isShared is set for such a one that is compared too.
	rivals   []*item
	isShared bool

	claim claim
	owner *owner
	plan  plan
	// isRefused says that Err is a verdict on the object, and isInvalid that it is one on its fields.
	isRefused, isInvalid bool
}

type predictor struct {
	*cluster.Connection
	opts   Options
	inputs []*Input
	items  []*item
	byID   map[manifest.ID]*item
	// toBeCreated are the objects that the cluster does not have yet, and that the apply makes.
	toBeCreated map[manifest.ID]bool
	// definitions are the custom kinds that the input defines.
	definitions   map[schema.GroupVersionKind]*definition
	schemaChanged memo.Map[schema.GroupVersionKind, bool]
	owners        memo.Map[ownerKey, *owner]
	// inCharge are the owners of the inputs.
	inCharge []*owner
	// unnamed are the objects that are left out, since their names have variables.
	unnamed []manifest.ID
	argo    memo.Map[struct{}, argoSettings]
	secrets memo.Map[*owner, usedSecrets]

	live        memo.Map[objectKey, *manifest.Object]
	lists       memo.Map[listing, []*manifest.Object]
	generations memo.Map[search, []*manifest.Object]
	indexes     memo.Map[listing, realname.Index]
	usersIn     memo.Map[cluster.Query, []*manifest.Object]
	models      models

	mu     sync.Mutex
	result diff.Result
	// gone are the live objects that an applier has applied, and that the input no longer has.
	gone []*item
}

// Run predicts the apply of some inputs. Its error is for a cluster that cannot be used; an object's is in its Change.
func Run(ctx context.Context, conn *cluster.Connection, inputs []*Input, opts Options) (*diff.Result, error) {
	if err := conn.Client.Ping(ctx); err != nil {
		return nil, err
	}
	defer opts.Progress(0, 0)
	p := &predictor{
		Connection: conn, opts: opts, inputs: inputs, byID: map[manifest.ID]*item{}, models: models{client: conn.Client},
	}
	p.resolve(ctx)
	p.fetchLive(ctx)
	p.settleShared()
	if !opts.NoPair {
		p.pair(ctx)
	}
	p.chooseMethods(ctx)
	if err := p.prepare(ctx); err != nil {
		return nil, err
	}

	// CRDs go first: if one changes, the server cannot validate its resources.
	var done atomic.Int64
	for _, crds := range []bool{true, false} {
		batch := slices.DeleteFunc(p.pending(), func(it *item) bool { return it.Desired.Is(kinds.CRD) != crds })
		each(ctx, p, batch, func(it *item) {
			p.predict(ctx, it)
			opts.Progress(int(done.Add(1)), len(p.items))
		})
	}
	if opts.Prune != nil {
		p.prune(ctx)
	}
	p.noteWaiting()
	if !opts.NoPair && inputs[0].App == nil { // an app's old generations are among its deletions
		p.findOrphans(ctx)
	}
	each(ctx, p, slices.Concat(p.items, p.gone), func(it *item) {
		p.cover(ctx, it)
		p.hideIgnored(it)
	})
	p.coverReplaced()
	p.report(ctx)
	return &p.result, ctx.Err()
}

// report gives each input a section: its objects in order, then those that are gone.
func (p *predictor) report(ctx context.Context) {
	p.opts.Around = diff.NewSurroundings(p.opts.Kinds, func() []diff.Neighbour { return p.neighbours(ctx) })
	outcomes := map[*Input][]*diff.Outcome{}
	for _, it := range slices.Concat(p.items, p.gone) {
		outcomes[it.input] = append(outcomes[it.input], &it.Outcome)
	}
	for _, input := range p.inputs {
		section := diff.Section{Changes: diff.Applied(outcomes[input], p.opts.Options)}
		if input.App != nil {
			section.Overlays = []string{input.Shown.FullName()}
			p.result.Apps++
		}
		p.result.Sections = append(p.result.Sections, section)
	}
	p.result.Cluster = &diff.Cluster{Context: p.Context, Server: p.Client.Host(), Namespace: p.Namespace}
	p.result.SawDeletions = p.opts.Prune != nil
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
			it.Err, it.After = errors.Join(it.Err, err), nil // it may not be covered
		} else if err != nil {
			p.record(diag.Error, "%v", err)
		}
	}
}

// record adds a note or an error that concerns no one object.
func (p *predictor) record(severity diag.Severity, format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	list := &p.result.Notes
	if severity == diag.Error {
		list = &p.result.Errors
	}
	addSorted(list, diag.Diagnostic{Severity: severity, Message: fmt.Sprintf(format, args...)}, diag.Compare)
}

// skip names something that is not compared.
func (p *predictor) skip(what, format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	addSorted(&p.result.Skipped, diag.Skipped{Path: what, Reason: fmt.Sprintf(format, args...)},
		func(a, b diag.Skipped) int {
			return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Reason, b.Reason))
		})
}

// addSorted keeps a list the same, whichever request ends first.
func addSorted[T any](list *[]T, one T, compare func(a, b T) int) {
	if at, found := slices.BinarySearchFunc(*list, one, compare); !found {
		*list = slices.Insert(*list, at, one)
	}
}
