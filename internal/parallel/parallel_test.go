package parallel

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestAPanicFailsOnlyItsOwnItem(t *testing.T) {
	items, want := []int{2, 0, 3}, []int{3, 0, 2}
	divide := func(n int) (int, error) { return 6 / n, nil }
	verify := func(how string, results []int, errs ...error) {
		t.Helper()
		_, panicked := errors.AsType[*Panic](errs[1])
		if !slices.Equal(results, want) || errs[0] != nil || !panicked || errs[2] != nil {
			t.Errorf("%s: got %v and %v", how, results, errs)
		}
	}

	results, err := Map(items, divide)
	verify("Map", results, nil, err, nil)

	results = make([]int, len(items))
	errs := Each(t.Context(), 2, items, func(i, n int) (err error) {
		results[i], err = divide(n)
		return err
	})
	verify("Each", results, errs...)

	results, errs = nil, nil
	err = InOrder(items, divide, func(_, result int, err error) error {
		results, errs = append(results, result), append(errs, err)
		return nil
	})
	verify("InOrder", results, errs...)
	if err != nil {
		t.Error(err)
	}

	for i, n := range items {
		results[i], errs[i] = Start(func() (int, error) { return divide(n) })()
	}
	verify("Start", results, errs...)
}

func TestAPanicQuotesNoData(t *testing.T) {
	_, err := Try(func() (int, error) { panic(errors.New("password: hunter2")) })
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
