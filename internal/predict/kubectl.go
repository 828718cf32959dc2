package predict

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// kubectl's field managers.
const (
	kubectlClientSide = diff.KubectlClientSide
	kubectlServerSide = "kubectl"
)

// The marks of an ApplySet.
const (
	applySetMember     = "applyset.kubernetes.io/part-of"
	applySetID         = "applyset.kubernetes.io/id"
	applySetKinds      = "applyset.kubernetes.io/contains-group-kinds"
	applySetNamespaces = "applyset.kubernetes.io/additional-namespaces"
)

// An ApplySet names the object that holds the record of one, as kubectl's --applyset does.
type ApplySet struct{ resource, group, name string }

// ParseApplySet reads [RESOURCE[.GROUP]/]NAME.
func ParseApplySet(text string) (*ApplySet, error) {
	resource, name, hasResource := strings.Cut(text, "/")
	if !hasResource {
		resource, name = "secrets", text
	}
	if resource == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("--applyset %q is not [RESOURCE[.GROUP]/]NAME, as in configmaps/shop", text)
	}
	resource, group, _ := strings.Cut(strings.ToLower(resource), ".")
	return &ApplySet{resource, group, name}, nil
}

// kubectl also stands for any program that kmt does not know.
type kubectl struct {
	*owner
	// applySet is the ID of the one that the objects are in, or "".
	applySet string
}

// start takes the ApplySet from the flag, or else from the live objects.
func (k *kubectl) start(ctx context.Context) error {
	set := k.p.opts.ApplySet
	if set == nil {
		for _, live := range k.liveObjects() {
			k.applySet = max(k.applySet, live.Label(applySetMember))
		}
		return nil
	}
	resources, _, err := k.p.Client.AllResources(ctx)
	for _, r := range resources {
		if r.Group == set.group && (r.Plural == set.resource || strings.EqualFold(r.Kind, set.resource)) {
			namespace := ""
			if r.Namespaced {
				namespace = k.p.Namespace
			}
			sum := sha256.Sum256([]byte(strings.Join([]string{set.name, namespace, r.Kind, r.Group}, ".")))
			k.applySet = "applyset-" + base64.RawURLEncoding.EncodeToString(sum[:]) + "-v1"
			return nil
		}
	}
	if err == nil {
		err = fmt.Errorf("the cluster does not serve %s", set.resource)
	}
	return fmt.Errorf("--applyset: %w", err)
}

func (k *kubectl) mark(_ context.Context, it *item) {
	// Without the flag, an object that is not in the set stays out of it.
	if live := it.liveOrPrevious(); k.applySet != "" &&
		(k.p.opts.ApplySet != nil || live == nil || live.Label(applySetMember) == k.applySet) {
		it.setMetadata("labels", map[string]string{applySetMember: k.applySet})
	}
}

func (*kubectl) prepare(_ context.Context, it *item) { it.plan.takesOver = ownerEntry.isClientSide }

func (*kubectl) inventory(context.Context) ([]manifest.ID, bool) { return nil, false }

func (k *kubectl) marks(context.Context) (string, bool) {
	return applySetMember + "=" + k.applySet, k.applySet != ""
}

func (k *kubectl) owns(_ context.Context, live *manifest.Object) bool {
	return live.Label(applySetMember) == k.applySet
}

// applySetScope returns where kubectl looks for the members. It is nil if the record is not found.
func (k *kubectl) applySetScope(ctx context.Context) *scope {
	records, _ := k.p.search(ctx, &scope{selector: applySetID + "=" + k.applySet, namespaces: k.p.namespacesOf(k.items)})
	if len(records) == 0 {
		return nil
	}
	list := func(key string) []string {
		return strings.FieldsFunc(records[0].Annotation(key), func(r rune) bool { return r == ',' })
	}
	selector, _ := k.marks(ctx)
	return &scope{
		selector: selector, kinds: parseKinds(list(applySetKinds)),
		namespaces: slices.Concat(list(applySetNamespaces), k.p.namespacesOf(k.items), []string{records[0].GetNamespace()}),
	}
}
