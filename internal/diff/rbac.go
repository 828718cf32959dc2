package diff

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/auth/rbac/validation"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// rbacFields are those of any role or binding.
type rbacFields struct {
	Rules           []rbacv1.PolicyRule     `json:"rules"`
	AggregationRule *rbacv1.AggregationRule `json:"aggregationRule"`
	RoleRef         rbacv1.RoleRef          `json:"roleRef"`
	Subjects        []rbacv1.Subject        `json:"subjects"`
}

// rbacOf takes nil. A manifest that does not fit the types grants nothing, as the server refuses it.
func rbacOf(o *manifest.Object) (fields rbacFields) {
	if o == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &fields) != nil {
		return rbacFields{}
	}
	for i, subject := range fields.Subjects {
		if subject.Kind == rbacv1.ServiceAccountKind {
			fields.Subjects[i].Namespace = cmp.Or(subject.Namespace, o.GetNamespace())
		}
	}
	return fields
}

func (c *Change) findWiderRBAC() {
	if c.ID.Group != rbacv1.GroupName {
		return
	}
	old, now := rbacOf(c.Old), rbacOf(c.New)
	if grants := newGrants(old.Rules, now.Rules); grants != nil {
		c.follows(WiderRBAC, under("rules"), "wider RBAC: %s", someGrants(grants))
	}
	if subjects := newSubjects(old, now); subjects != nil {
		c.follows(WiderRBAC, under("subjects", "roleRef"), "wider RBAC: grants %s/%s to %s", now.RoleRef.Kind,
			now.RoleRef.Name, diag.Some(subjects, 3))
	}
	if now.AggregationRule != nil && slices.ContainsFunc(now.AggregationRule.ClusterRoleSelectors, isNewTo(old)) {
		c.follows(WiderRBAC, under("aggregationRule"), "wider RBAC: takes in the rules of more roles")
	}
	for _, key := range slices.Sorted(maps.Keys(manifest.Get[manifest.Fields](c.New.Object, "metadata", "labels"))) {
		_, role, isAggregated := strings.Cut(key, "/aggregate-to-")
		if isAggregated && c.New.Label(key) == "true" && (c.Old == nil || c.Old.Label(key) != "true") {
			c.follows(WiderRBAC, []manifest.Path{manifest.Keys("metadata", "labels", key)},
				"wider RBAC: adds its rules to the role %s", role)
		}
	}
}

func isNewTo(old rbacFields) func(metav1.LabelSelector) bool {
	return func(selector metav1.LabelSelector) bool {
		return old.AggregationRule == nil || !slices.ContainsFunc(old.AggregationRule.ClusterRoleSelectors,
			func(had metav1.LabelSelector) bool { return reflect.DeepEqual(had, selector) })
	}
}

func newSubjects(old, now rbacFields) (names []string) {
	name := func(s rbacv1.Subject) string { return s.Kind + " " + path.Join(s.Namespace, s.Name) }
	had := map[string]bool{}
	for _, subject := range old.Subjects {
		had[name(subject)] = old.RoleRef.Kind == now.RoleRef.Kind && old.RoleRef.Name == now.RoleRef.Name
	}
	for _, subject := range now.Subjects {
		if !had[name(subject)] {
			names = append(names, name(subject))
		}
	}
	return names
}

// newGrants returns what only the new rules allow, as in "get, list on pods, secrets". The most powerful come first.
func newGrants(old, now []rbacv1.PolicyRule) (grants []string) {
	verbsOn := map[string][]string{}
	for _, rule := range uncoveredRules(old, now) {
		for _, what := range resourcesOf(rule) {
			verbsOn[what] = append(verbsOn[what], rule.Verbs...)
		}
	}
	resourcesWith := map[string][]string{}
	for _, what := range slices.SortedFunc(maps.Keys(verbsOn), powerfulFirst) {
		verbs := strings.Join(slices.Compact(slices.SortedFunc(slices.Values(verbsOn[what]), powerfulFirst)), ", ")
		resourcesWith[verbs] = append(resourcesWith[verbs], what)
	}
	for verbs, resources := range resourcesWith {
		grants = append(grants, verbs+" on "+diag.Some(resources, 3))
	}
	slices.SortFunc(grants, powerfulFirst)
	return grants
}

// uncoveredRules asks the API server's own code, which splits a rule into one for each combination of its lists.
// A rule with too many counts whole, unless the old role has it too.
func uncoveredRules(old, now []rbacv1.PolicyRule) (rules []rbacv1.PolicyRule) {
	const most = 10_000
	for _, rule := range now {
		combinations := float64(len(rule.Verbs)) * (float64(len(rule.NonResourceURLs)) +
			float64(len(rule.APIGroups))*float64(len(rule.Resources))*float64(max(1, len(rule.ResourceNames))))
		switch {
		case slices.ContainsFunc(old, func(had rbacv1.PolicyRule) bool { return reflect.DeepEqual(had, rule) }):
		case combinations > most:
			rules = append(rules, rbacv1.PolicyRule{Verbs: rule.Verbs, NonResourceURLs: []string{"a very long list"}})
		default:
			_, more := validation.Covers(old, []rbacv1.PolicyRule{rule})
			rules = append(rules, more...)
		}
	}
	return rules
}

// resourcesOf names them as kubectl does.
func resourcesOf(rule rbacv1.PolicyRule) []string {
	if rule.NonResourceURLs != nil {
		return rule.NonResourceURLs
	}
	resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
	name := path.Join(strings.TrimSuffix(resource+"."+rule.APIGroups[0], "."), subresource)
	if len(rule.ResourceNames) > 0 {
		name += " named " + rule.ResourceNames[0]
	}
	return []string{name}
}

var powerful = memo.Regexp(`\*|\b(?:secrets|escalate|bind|impersonate|exec|proxy|token)\b`)

func powerfulFirst(a, b string) int {
	if isA, isB := powerful().MatchString(a), powerful().MatchString(b); isA && !isB {
		return -1
	} else if isB && !isA {
		return 1
	}
	return strings.Compare(a, b)
}

// someGrants is diag.Some for phrases that have commas of their own.
func someGrants(grants []string) string {
	const few = 3
	if len(grants) > few+1 {
		grants = append(grants[:few], fmt.Sprintf("and %d more", len(grants)-few))
	}
	return strings.Join(grants, "; ")
}
