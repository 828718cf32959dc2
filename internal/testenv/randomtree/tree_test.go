package randomtree

import (
	"io"
	"log"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// features are regexps, separated by white space, that some tree must match. In them, _ stands for a space.
const features = `
	--_middle/ --_left/ --_other/ -component\d+/ -component\d+-component\d+/ --_outside/ (?m)^bases:
	-component\d+/objects (?m)^namespace: namePrefix: nameSuffix: kind:_Namespace\n namespace:_default
	includeSelectors includeTemplates includeVolumeClaimTemplates fields: (?m)^commonLabels:\n__\w commonAnnotations:
	configMapGenerator: secretGenerator: literals: files: envs: behavior:_merge behavior:_replace generatorOptions:
	disableNameSuffixHash patchesStrategicMerge: patchesJson6902: patches: path:_patch patch:_\| (?m)^\$patch:_delete
	\$patch:_replace labels:_null allowNameChange allowKindChange operations\d+\.json operations\d+\.yaml
	op:_move op:_copy op:_remove\s+path:_/metadata/annotations op:_replace\s+path:_/metadata/name
	name:_'a\.\*' name:_a\.b name:_\w+\|\w+ labelSelector annotationSelector replicas:\n__-_name
	images:\n__-_name imageTags: newName: newTag: digest: tagSuffix: web\.\* :5000/ initContainers: containers:_null
	replacements: path:_replacement sourceValue: reject: delimiter: -_whole -_metadata\.name
	vars: name:_VAR3 --_base/kustomization.yaml_--\n([^-].*\n)*vars: fieldPath:_spec.replicas\n____objref
	nameReference: varReference: (?m)^images:\n__-_kind (?m)^namespace:\n (?m)^commonLabels:\n__- (?m)^namePrefix:\n
	(?m)^replicas:\n__-_kind transformers:\n__-_\| generators: --_transformers\d+/ --_generators\d+/ -_plugins\d+\.yaml
	AnnotationsTransformer HashTransformer ImageTagTransformer LabelTransformer NamespaceTransformer PatchTransformer
	PatchJson6902Transformer PatchStrategicMergeTransformer PrefixSuffixTransformer PrefixTransformer _SuffixTransformer
	ReplacementTransformer ReplicaCountTransformer ValueAddTransformer ConfigMapGenerator SecretGenerator
	IAMPolicyGenerator unsetOnly:_true setRoleBindingSubjects: originAnnotations transformerAnnotations managedByLabel
	order:_fifo orderFirst: local-config:_'true' kind:_List \*shared <<: objects\d+\.json openapi: patch-merge-key
	kind:_Widget kind:_RoleBinding kind:_ClusterRoleBinding resourceNames: webhooks: scaleTargetRef: kind:_Ingress
	configMapRef: secretKeyRef: serviceAccountName: claimName: serviceName:`

func build(tree Tree, root string) error {
	if strings.Contains(tree.String(), "openapi:") {
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	options := krusty.MakeDefaultOptions()
	if tree.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	_, err := krusty.MakeKustomizer(options).Run(tree.FS(), "/tree/"+root)
	return err
}

// silence hides kustomize's warnings.
func silence(t *testing.T) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	stderr, logged := os.Stderr, log.Writer()
	os.Stderr = null
	log.SetOutput(io.Discard)
	t.Cleanup(func() {
		os.Stderr = stderr
		log.SetOutput(logged)
		null.Close()
	})
}

func TestMostTreesBuildAndCoverEveryFeature(t *testing.T) {
	silence(t)
	var valid strings.Builder
	roots, failed := 0, 0
	for seed := range uint64(150) {
		tree, before := New(seed), failed
		if tree.String() != New(seed).String() {
			t.Fatalf("seed %d gave two different trees", seed)
		}
		for _, root := range tree.Roots {
			roots++
			if err := build(tree, root); err != nil {
				failed++
			}
		}
		if failed == before {
			valid.WriteString(tree.String())
		}
	}
	t.Logf("%d of %d roots build", roots-failed, roots)
	if failed == 0 || failed*100 > roots*30 {
		t.Error("want some roots to fail, and at least 70% to build")
	}
	for _, feature := range strings.Fields(features) {
		if !regexp.MustCompile(strings.ReplaceAll(feature, "_", " ")).MatchString(valid.String()) {
			t.Errorf("no tree that builds matches %s", feature)
		}
	}
}

func TestAnyBytesMakeATree(t *testing.T) {
	inputs := [][]byte{nil, []byte(strings.Repeat("\xff", 20_000))}
	for size := range 100 {
		choices := make([]byte, size*20)
		_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(choices)
		inputs = append(inputs, choices)
	}
	for _, choices := range inputs {
		if tree := FromBytes(choices); !tree.FS().IsDir("/tree/" + tree.Roots[0]) {
			t.Errorf("the root is missing from\n%s", tree)
		}
	}
}
