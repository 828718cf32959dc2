package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InOrder runs work on all cores and hands the results to use, one at a time and in the order of items.
// Only a few results wait their turn, so memory does not grow with the number of items. An error from use ends it.
func InOrder[I, R any](items []I, work func(I) (R, error), use func(I, R, error) error) error {
	type outcome struct {
		result R
		err    error
	}
	const waitingPerCore = 8
	cores := runtime.GOMAXPROCS(0)
	window := cores * waitingPerCore
	outcomes, todo := make([]chan outcome, len(items)), make(chan int, window)
	start := func(i int) {
		if i < len(items) {
			outcomes[i] = make(chan outcome, 1)
			todo <- i
		}
	}
	var stopped atomic.Bool
	var workers sync.WaitGroup
	for range cores {
		workers.Go(func() {
			for i := range todo {
				if !stopped.Load() {
					result, err := Try(func() (R, error) { return work(items[i]) })
					outcomes[i] <- outcome{result, err}
				}
			}
		})
	}
	defer workers.Wait()
	defer close(todo)
	defer stopped.Store(true)
	for i := range window {
		start(i)
	}
	for i, item := range items {
		done := <-outcomes[i]
		if err := use(item, done.result, done.err); err != nil {
			return err
		}
		start(i + window)
	}
	return nil
}
