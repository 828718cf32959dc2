package bench

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"kmt/internal/testenv"
)

var (
	shapesDir  = flag.String("shapes-dir", "", "keep the trees of BenchmarkShapes in `DIR`/NAME-APPS, for profiling")
	shapesOnly = flag.Bool("shapes-only", false, "write the trees of BenchmarkShapes, and do not time them")
)

const smallFleet, largeFleet = 200, 2000

// Target: 12 times as fast.
func BenchmarkBuildFleet(b *testing.B) {
	overlay := newFleet(b, smallFleet).writeEnvironment(0)
	compare(b, 3, kmt("build", overlay), command{args: []string{testenv.Tool(b, "kustomize"), "build", overlay}})
}

// BenchmarkShapes reports how a build and a check grow with the number of apps, for each way of writing a fleet.
// Targets: ten times the apps take at most 12 times as long and under 1024 MiB, and a check at most twice a build.
func BenchmarkShapes(b *testing.B) {
	for _, shape := range shapes() {
		b.Run(shape.name, func(b *testing.B) {
			sized := func(apps int) string {
				dir := b.TempDir()
				if *shapesDir != "" {
					dir = filepath.Join(*shapesDir, fmt.Sprint(shape.name, "-", apps))
				}
				return shape.write(fleet{b: b, dir: dir, apps: apps})
			}
			small, large := sized(smallFleet), sized(largeFleet)
			if *shapesOnly {
				b.SkipNow()
			}
			costs := byTurns(b, 3, kmt("build", small), kmt("check", small), kmt("build", large), kmt("check", large))
			smallBuild, smallCheck, largeBuild, largeCheck := costs[0], costs[1], costs[2], costs[3]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(smallBuild.time.Seconds(), "small-s")
			b.ReportMetric(float64(largeBuild.time)/float64(smallBuild.time), "times-longer")
			b.ReportMetric(float64(largeBuild.memory>>20), "large-MiB")
			b.ReportMetric(float64(smallCheck.time)/float64(smallBuild.time), "small-check/build")
			b.ReportMetric(float64(largeCheck.time)/float64(largeBuild.time), "large-check/build")
		})
	}
}

// BenchmarkSharedBase builds all the overlays of one base at once, beside the time of one multiplied by their number.
func BenchmarkSharedBase(b *testing.B) {
	const overlays = 20
	f := newFleet(b, smallFleet)
	var last string
	for i := range overlays {
		last = f.writeEnvironment(i)
	}
	costs := byTurns(b, 3, kmt("build", "--all", f.dir), kmt("build", last))
	all, separately := costs[0], costs[1]
	separately.time *= overlays
	report(b, all, separately)
}
