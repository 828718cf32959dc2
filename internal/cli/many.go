package cli

import (
	"context"
	"fmt"
	"os"

	"kmt/internal/build"
	"kmt/internal/parallel"
	"kmt/internal/repo"
)

// forManyBuilds lets the builds of one run share what they learn of the disk, and what they print.
func forManyBuilds(opts build.Options) build.Options {
	opts.Cache = build.NewCache()
	if !opts.Helm.Enabled && !opts.Plugins { // with those, files appear while builds run
		opts.FS = new(repo.Tree).FS()
	} else {
		opts.FS = build.RegularFiles()
	}
	return opts
}

// warnOnce returns a way to give warnings that many overlays share.
func (s Streams) warnOnce() func(warnings []string) {
	given := map[string]bool{}
	return func(warnings []string) {
		for _, warning := range warnings {
			if !given[warning] {
				given[warning] = true
				s.warn(warning)
			}
		}
	}
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", n)
}

// eachRoot runs work for each item on all cores, and use for each result in order, with progress on a terminal.
// work builds with build.RunAmong. use may write to the streams.
func eachRoot[I, R any](
	ctx context.Context, streams Streams, opts build.Options, items []I, work func(I) (R, error), use func(I, R, error) error,
) error {
	defer muteEngine(opts)()
	report, wipe := streams.progress("building")
	defer wipe()
	done := 0
	return parallel.InOrder(items, work, func(item I, result R, err error) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		done++
		wipe()
		defer report(done, len(items))
		return use(item, result, err)
	})
}

// muteEngine drops the engine's deprecation warnings, which name no file and would repeat for
// every overlay. It writes them to os.Stderr, as plugins do their errors, so with those they stay.
func muteEngine(opts build.Options) (restore func()) {
	stderr := os.Stderr
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err == nil && !opts.Plugins {
		os.Stderr = null
	}
	return func() {
		os.Stderr = stderr
		null.Close()
	}
}
