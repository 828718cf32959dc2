package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// repeat writes a template count times, with each number in turn for NUMBER, and 1 or 2 for SIDE.
func repeat(count, side int, template string) string {
	var text strings.Builder
	template = strings.ReplaceAll(template, "SIDE", strconv.Itoa(side))
	for i := range count {
		text.WriteString(strings.ReplaceAll(template, "NUMBER", strconv.Itoa(i)))
	}
	return text.String()
}

// BenchmarkGrowth reports how much more CPU ten times the input takes, for the shapes that a simple method
// makes quadratic.
func BenchmarkGrowth(b *testing.B) {
	const (
		file       = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  file: |\n"
		secret     = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n"
		generation = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a-SIDE-NUMBER, labels: " +
			"{realname-diff/realname: a}}}\n"
		user = "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: dNUMBER}, " +
			"spec: {template: {spec: {containers: [{name: c, envFrom: [{configMapRef: {name: a-SIDE-0}}]}]}}}}\n"
		workload = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n" +
			"      containers:\n      - name: c\n        env:\n"
		duplicate = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: vNUMBER-SIDE}}\n"
	)
	diff, check := kmt("diff", "2.yaml", "--against", "1.yaml").finding(), kmt("check", "2.yaml").finding()
	plan := kmt("diff", "2.yaml", "--against", "1.yaml", "-o", "plan").finding()
	failing := diff
	failing.code = 2
	for _, shape := range []struct {
		name       string
		small      int
		head, item string
		command    command
	}{
		{"EveryLineChanges", 20_000, file, "    line NUMBER of SIDE\n", diff},
		{"EveryLineButBlanksChanges", 10_000, file, "    line NUMBER of SIDE\n\n", diff},
		{"UsersOfOneConfigMap", 1000, generation, user, diff},
		{"Generations", 1000, "", generation, diff},
		{"VariablesInPlan", 1000, workload, "        - {name: VNUMBER, value: vSIDE}\n", plan},
		{"ImagesInPlan", 1000, "", strings.Replace(user, "name: c,", "name: c, image: 'iNUMBER:SIDE',", 1), plan},
		{"DuplicatesInDiff", 3000, "", duplicate, failing},
		{"DuplicatesInCheck", 3000, "", duplicate, check},
		{"BadKeysInDiff", 3000, secret, "  bad key NUMBER of SIDE: eA==\n", diff},
		{"BadKeysInCheck", 3000, secret, "  bad key NUMBER of SIDE: eA==\n", check},
		{"BadValuesInCheck", 3000, secret, "  keyNUMBER: not base64 SIDE\n", check},
	} {
		b.Run(shape.name, func(b *testing.B) {
			sized := func(count int) command {
				c := shape.command
				c.dir = b.TempDir()
				for side := 1; side <= 2; side++ {
					text := repeat(1, side, shape.head) + repeat(count, side, shape.item)
					if err := os.WriteFile(filepath.Join(c.dir, fmt.Sprint(side, ".yaml")), []byte(text), 0o666); err != nil {
						b.Fatal(err)
					}
				}
				return c
			}
			small, large := sized(shape.small), sized(10*shape.small)
			var once, tenfold []cost
			for range 5 {
				once, tenfold = append(once, small.run(b)), append(tenfold, large.run(b))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(once).cpu.Seconds(), "small-cpu-s")
			b.ReportMetric(median(tenfold).cpu.Seconds(), "large-cpu-s")
			b.ReportMetric(float64(median(tenfold).cpu)/float64(median(once).cpu), "times-the-cpu")
		})
	}
}
