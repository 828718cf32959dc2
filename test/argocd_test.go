package test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kmt/internal/testenv"
)

func TestTheJSONOfArgoCDFollowsItsSchemas(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "README.md", "")
	c.expect(0, "cp -R '"+testenv.Root()+"'/examples/argocd/. . && git add -A && git commit -qm all")
	c.expect(0, "sed -i.bak '/name: us/d' .kmt.yaml && git rm -q platform/quota.yaml")
	c.followsSchema("apps", "list --apps --base main", `"destination":"us"`)
	c.followsSchema("diff", "diff --base main", `"deletedAtOnce"`)
	c.followsSchema("why", "why . --app ApplicationSet/shop Application/shop-eu path", `"template"`)
	c.followsSchema("why", "why . --app shop-eu Service/shop annotations", `"tracking"`)
}

// A review builds only the apps that it takes to be affected. kmt render builds them all.
func TestAReviewMissesNoAppThatRendersDifferently(t *testing.T) {
	t.Parallel()
	const url = "https://git.example/r.git"
	g := argoGenerator{specGenerator: specGenerator{rand.New(rand.NewPCG(*argoSeed, 1))}, url: url}
	c := newCheckout(t, "README.md", "")
	files, others := g.files("https://cluster.example/", 12), g.files("https://other.example/", 12)
	for _, name := range []string{"app1/.argocd-source.yaml", "app2/.argocd-source-app2.yaml", "envs/new/config.yaml"} {
		others[name] = "kustomize: {nameSuffix: -new}"
	}
	others["parts/c/kustomization.yaml"] = "kind: Component\ncommonAnnotations: {part: c}"
	for name, text := range files {
		c.write(name, strings.ReplaceAll(text, "$ARGOCD_APP_REVISION", ""))
	}
	c.expect(0, "git remote add origin "+url+" && git add -A && git commit -qm all")
	before, differing := byApp(run(t, "", kmtPath, "render", c.dir).stdout), 0
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if _, isOld := files[name]; isOld && (files[name] == others[name] || g.IntN(4) == 0) {
			must(t, os.Remove(filepath.Join(c.dir, name)))
		} else {
			c.write(name, strings.ReplaceAll(others[name], "$ARGOCD_APP_REVISION", ""))
		}
		var review struct {
			Overlays []struct{ App, Status string }
		}
		must(t, json.Unmarshal([]byte(run(t, "", kmtPath, "diff", c.dir, "--base", "main", "-o", "json").stdout), &review))
		after, status := byApp(run(t, "", kmtPath, "render", c.dir).stdout), map[string]string{}
		for _, o := range review.Overlays {
			status[o.App] = o.Status
		}
		for _, app := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			differs := strings.TrimSpace(before[app]) != strings.TrimSpace(after[app])
			// What a broken ApplicationSet has made before stays in a review, and is not rendered.
			isCarried := after[app] == "" && status["bootstrap/argocd/ApplicationSet/"+
				strings.Split(filepath.Base(app), "-")[0]] == "broken"
			if differs && strings.HasPrefix(app, "bootstrap/") && !isCarried {
				differing++
				if status[app] == "" || status[app] == "unchanged" {
					t.Errorf("a change to %s changes %s, and the review misses it", name, app)
				}
			}
		}
		c.expect(0, "git reset -q --hard && git clean -qfd")
	}
	if differing < len(others) {
		t.Errorf("only %d apps differed", differing)
	}
}
