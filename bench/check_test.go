package bench

import (
	"testing"

	"kmt/internal/testenv"
)

// BenchmarkCheckCatalog checks every root of gitops-catalog, beside only building them.
// The target is 0.5 times as fast, or better.
func BenchmarkCheckCatalog(b *testing.B) {
	catalog := testenv.Corpus(b, "corpus/gitops-catalog")
	compare(b, 7, kmt("check", "--all", catalog).finding(), kmt("build", "--all", catalog))
}
