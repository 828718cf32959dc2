package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kmt/internal/testenv/randomtree"
)

const (
	referents = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}}
`
	referrers = `{apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {serviceAccountName: a}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %s
metadata: {name: b}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: a}
subjects: [{kind: ServiceAccount, name: a%s}]
`
)

// tenants uses two bases many times over, each time under two layers of affixes and namespaces.
// The general trees seldom have so many objects of one name, which is when the pipeline leaves candidates out.
func tenants(seed uint64) randomtree.Tree {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	files := map[string]string{
		"referents/kustomization.yaml": "resources: [objects.yaml]", "referents/objects.yaml": referents,
		"referrers/kustomization.yaml": "resources: [objects.yaml]",
		"referrers/objects.yaml": fmt.Sprintf(referrers, pick("RoleBinding", "ClusterRoleBinding"),
			pick("", ", namespace: default", ", namespace: one")),
	}
	var uses []string
	for i := range 4 + random.IntN(3) {
		bases := pick("../referents", "../referents", "../referents, ../referrers")
		if i == 0 {
			bases = "../referrers"
		}
		files[fmt.Sprint("inner", i, "/kustomization.yaml")] = fmt.Sprintf(
			"{resources: [%s], namePrefix: '%s', nameSuffix: '%s'}", bases, pick("", "", "p-", "q-"), pick("", "", "-s", "-t"))
		files[fmt.Sprint("outer", i, "/kustomization.yaml")] = fmt.Sprintf(
			"{resources: [../inner%d], namePrefix: '%s', nameSuffix: '%s', namespace: '%s'}",
			i, pick("", "p-", "q-", "r-", "u-"), pick("", "-s", "-t", "-v", "-w"), pick("", "", "one", "two"))
		uses = append(uses, fmt.Sprint("../outer", i))
	}
	files["root/kustomization.yaml"] = fmt.Sprintf("{resources: [%s], namePrefix: '%s'}", strings.Join(uses, ", "),
		pick("", "", "all-"))
	return randomtree.Tree{Files: files, Roots: []string{"root"}}
}

func TestManyUsesOfOneBaseBuildAsInKrusty(t *testing.T) {
	n := tally{fallbacks: map[string]int{}}
	for seed := *firstSeed; seed < *firstSeed+treeCount()/2; seed++ {
		n.compareWithKrusty(t, tenants(seed), false)
	}
	if n.built < n.failed || len(n.fallbacks) > 0 {
		t.Errorf("too few roots were built by the pipeline for this to prove much: %+v", n)
	}
}
