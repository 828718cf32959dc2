package test

import (
	"os"
	"path/filepath"
	"testing"

	"kmt/internal/testenv"
)

func TestJSONOfChartsFollowsTheSchemas(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "README.md", "")
	must(t, os.CopyFS(c.dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "helm"))))
	c.expect(0, `git add -A && git commit -qm charts &&
		sed -i.bak s/1.4.0/1.5.0/ charts/shop/templates/shop.yaml && rm charts/shop/templates/*.bak`)
	c.followsSchema("apps", "list --apps --enable-helm", `"generatedFields":["Secret/shop stringData.SESSION_KEY"]`)
	c.followsSchema("diff", "diff --base main --enable-helm", `"code": "chart-not-deployed"`)
	c.followsSchema("why", "why . --app shop --enable-helm Deployment/shop image", "shop/templates/shop.yaml")
}
