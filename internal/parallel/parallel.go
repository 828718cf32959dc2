// Package parallel runs work on several goroutines. A panic in one piece of work becomes that piece's error,
// so one bad object or overlay never ends the process.
package parallel

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"k8s.io/client-go/util/workqueue"
)

// A Panic is the error of work that panicked.
type Panic struct{ Value any }

// Error quotes only the runtime's own errors. Any other value could hold a user's data.
func (p *Panic) Error() string {
	if err, ok := p.Value.(runtime.Error); ok {
		return "internal error: " + err.Error()
	}
	return fmt.Sprintf("internal error: panic with a %T", p.Value)
}

// Try calls f, and returns a *Panic if it panics.
func Try[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{value}
		}
	}()
	return f()
}

// Start calls f in the background. wait returns its result.
func Start[T any](f func() (T, error)) (wait func() (T, error)) {
	wait = sync.OnceValues(func() (T, error) { return Try(f) })
	go wait() //nolint:errcheck // the caller's own call gets the result
	return wait
}

// Each calls f for each item, at most workers at once, and returns the error of each. It starts no more once ctx ends.
func Each[T any](ctx context.Context, workers int, items []T, f func(i int, item T) error) []error {
	errs := make([]error, len(items))
	workqueue.ParallelizeUntil(ctx, workers, len(items), func(i int) {
		_, errs[i] = Try(func() (struct{}, error) { return struct{}{}, f(i, items[i]) })
	})
	return errs
}

// Map calls f for each item on all cores. Its error is that of the first item that has one.
func Map[T, R any](items []T, f func(T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	errs := Each(context.Background(), runtime.GOMAXPROCS(0), items, func(i int, item T) (err error) {
		results[i], err = f(item)
		return err
	})
	return results, cmp.Or(errs...)
}
