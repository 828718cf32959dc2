package parallel

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestInOrderKeepsOrderAndFewResults(t *testing.T) {
	items := make([]int, 10000)
	for i := range items {
		items[i] = i
	}
	var started atomic.Int64
	enough, next := errors.New("enough"), 0
	err := InOrder(items, func(i int) (int, error) { started.Add(1); return -i, nil },
		func(item, result int, _ error) error {
			if item != next || result != -next {
				t.Fatalf("got item %d with result %d, want item %d", item, result, next)
			}
			runtime.Gosched()
			if waiting := int(started.Load()) - next; waiting > 8*runtime.GOMAXPROCS(0) {
				t.Fatalf("%d results are held at once", waiting)
			}
			next++
			if next == len(items)/2 {
				return enough
			}
			return nil
		})
	if !errors.Is(err, enough) || int(started.Load()) == len(items) {
		t.Errorf("got %v after %d items, want the error from use to end the work", err, started.Load())
	}
}
