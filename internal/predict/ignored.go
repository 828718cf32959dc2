package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-openapi/jsonpointer"
	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"kmt/internal/argocd/api"
	"kmt/internal/diff"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// decodeAll reads a list from a definition. What is malformed, the server or kmt check reports.
func decodeAll[T any](list any) (all []T) {
	if validate.Decode(list, &all) != nil {
		return nil
	}
	return all
}

// fluxIgnores reads the ignore rules of a Kustomization or a HelmRelease. It returns nil if none is for the item.
func fluxIgnores(rules any, it *item) func(*manifest.Object) []manifest.Path {
	type rule struct {
		Paths  []string       `json:"paths"`
		Target types.Selector `json:"target"`
	}
	var pointers []string
	for _, r := range decodeAll[rule](rules) {
		if selects(r.Target, it.Desired) {
			pointers = append(pointers, r.Paths...)
		}
	}
	if pointers == nil {
		return nil
	}
	return func(o *manifest.Object) []manifest.Path { return followPointers(o, pointers) }
}

// selects takes a target whose names are regular expressions. An empty one selects all.
func selects(target types.Selector, o *manifest.Object) bool {
	patterns, err := types.NewSelectorRegex(&target)
	byLabel, err1 := labels.Parse(target.LabelSelector)
	byAnnotation, err2 := labels.Parse(target.AnnotationSelector)
	gvk := o.GroupVersionKind()
	return errors.Join(err, err1, err2) == nil &&
		patterns.MatchGvk(resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}) &&
		patterns.MatchName(o.GetName()) && patterns.MatchNamespace(o.GetNamespace()) && o.Matches(byLabel) &&
		byAnnotation.Matches(labels.Set(o.GetAnnotations()))
}

func (a *application) planIgnores(ctx context.Context, it *item) {
	rules := decodeAll[api.Difference](a.spec("ignoreDifferences"))
	for _, suffix := range []string{"all", strings.TrimPrefix(it.ID.Group+"_"+it.ID.Kind, "_")} {
		rule := api.Difference{Group: "*", Kind: "*"}
		text := a.settings.text("resource.customizations.ignoreDifferences." + suffix)
		if text != "" && yaml.Unmarshal([]byte(text), &rule) == nil {
			rules = append(rules, rule)
		}
	}
	it.plan.ignores = argoIgnores(ctx, rules, it)
	if !a.hasOption(respectIgnores) {
		it.plan.stillSets = "a sync without " + respectIgnores
	} else if it.plan.ignores != nil && it.Live != nil {
		it.keepLive(it.plan.ignores(it.Desired))
	}
}

// Unsynced returns the fields of an object that an Application keeps as they are in the cluster, whatever the manifest
// says. It needs no cluster, and so knows nothing of field managers.
func Unsynced(ctx context.Context, definition, o *manifest.Object) (paths []manifest.Path) {
	if !slices.Contains(manifest.Get[[]any](definition.Object, "spec", "syncPolicy", "syncOptions"), any(respectIgnores)) {
		return nil
	}
	rules := decodeAll[api.Difference](manifest.Get[any](definition.Object, "spec", "ignoreDifferences"))
	for _, r := range rulesFor(o.ID(), rules) {
		paths = append(paths, followPointers(o, r.JSONPointers)...)
		for _, expression := range r.JQPathExpressions {
			found, _ := followJQ(ctx, o, expression) // Argo CD skips a bad one
			paths = append(paths, found...)
		}
	}
	return paths
}

const respectIgnores = "RespectIgnoreDifferences=true"

func rulesFor(id manifest.ID, rules []api.Difference) []api.Difference {
	matches := func(glob, text string) bool {
		is, _ := path.Match(glob, text) // a malformed one matches nothing
		return is
	}
	return slices.DeleteFunc(rules, func(r api.Difference) bool {
		return !matches(r.Group, id.Group) || !matches(r.Kind, id.Kind) || r.Name != "" && r.Name != id.Name ||
			r.Namespace != "" && r.Namespace != id.Namespace
	})
}

// argoIgnores returns nil if no rule is for the item.
func argoIgnores(ctx context.Context, rules []api.Difference, it *item) func(*manifest.Object) []manifest.Path {
	rules = rulesFor(it.ID, rules)
	if len(rules) == 0 || it.Live == nil {
		return nil
	}
	return func(o *manifest.Object) (paths []manifest.Path) {
		for _, r := range rules {
			paths = append(paths, followPointers(o, r.JSONPointers)...)
			for _, expression := range r.JQPathExpressions {
				found, err := followJQ(ctx, o, expression)
				paths = append(paths, found...)
				if err != nil {
					it.Note(diff.Warning, nil, "the expression %s in ignoreDifferences is passed over: %v", expression, err)
				}
			}
			for _, entry := range ownerEntries(it.Live) {
				if !slices.Contains(r.ManagedFieldsManagers, entry.manager) {
					continue
				}
				entry.walk(func(f ownedField) bool {
					if f.isLeaf || f.isItem {
						paths = append(paths, f.at)
					}
					return !f.isItem
				}, o.Object)
			}
		}
		return paths
	}
}

// followPointers returns the fields of an object that some JSON pointers lead to.
func followPointers(o *manifest.Object, pointers []string) (paths []manifest.Path) {
	for _, text := range pointers {
		if pointer, err := jsonpointer.New(text); err == nil {
			paths = appendPath(paths, o, pointer.DecodedTokens())
		}
	}
	return paths
}

// followJQ returns those that an expression selects. Its error is only for one that does not compile or end.
func followJQ(ctx context.Context, o *manifest.Object, expression string) (paths []manifest.Path, _ error) {
	query, err := gojq.Parse("path(" + expression + ")")
	if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // as in Argo CD
	defer cancel()
	input, err := recode[any](o.Object) // jq knows no int64
	if err != nil {
		return nil, err
	}
	for results := code.RunWithContext(ctx, *input); ; {
		result, hasMore := results.Next()
		steps, isPath := result.([]any)
		if !hasMore {
			return paths, nil
		} else if !isPath { // it does not fit this object, and Argo CD then ignores nothing
			return nil, ctx.Err()
		}
		var tokens []string
		for _, step := range steps {
			tokens = append(tokens, fmt.Sprint(step))
		}
		paths = appendPath(paths, o, tokens)
	}
}

// appendPath adds the field that some keys and indexes lead to, if the object has it.
func appendPath(paths []manifest.Path, o *manifest.Object, tokens []string) []manifest.Path {
	var at manifest.Path
	var value any = o.Object
	for _, token := range tokens {
		items := manifest.Get[[]any](value)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(items) {
			at, value = at.Item(i, items[i]), items[i]
		} else {
			at, value = at.Key(token), manifest.Get[any](value, token)
		}
	}
	if value == nil {
		return paths
	}
	return append(paths, at)
}

// keepLive gives some fields of the manifest their live values, and removes those that have none.
func (it *item) keepLive(paths []manifest.Path) {
	if len(paths) == 0 {
		return
	}
	it.Desired = it.Desired.Clone()
	live := withPlainData(it.Live.Clone())
	for _, at := range inRemovalOrder(paths) {
		if _, steps := at.Lookup(it.Desired.Object); steps < len(at) || len(at) == 0 {
			continue
		}
		it.kept = append(it.kept, at)
		if value := at.Counterpart(live); value != nil {
			at.Replace(it.Desired.Object, value)
		} else {
			at.Remove(it.Desired.Object)
		}
	}
}

// inRemovalOrder puts the later items of a list first, so that no removal moves another.
func inRemovalOrder(paths []manifest.Path) []manifest.Path {
	paths = slices.SortedFunc(slices.Values(paths), func(a, b manifest.Path) int {
		return slices.CompareFunc(b, a, func(x, y manifest.Step) int {
			return cmp.Or(x.Index-y.Index, strings.Compare(x.Key, y.Key))
		})
	})
	return slices.CompactFunc(paths, slices.Equal)
}

// ignores reports whether the app does not care about a field.
func (it *item) ignores(field manifest.Path) bool {
	paths := it.kept
	if it.plan.ignores != nil && it.Live != nil {
		paths = slices.Concat(paths, it.plan.ignores(it.Live))
	}
	return slices.ContainsFunc(paths, func(at manifest.Path) bool { return at.Covers(field) })
}

// hideIgnored takes out of both sides the ignored fields that differ, and says which they are.
func (p *predictor) hideIgnored(it *item) {
	if it.plan.ignores == nil || it.Live == nil || it.After == nil || it.After == it.Live {
		return
	}
	var hidden []manifest.Path
	without := func(o, other *manifest.Object) *manifest.Object {
		rest := o.Clone()
		for _, at := range inRemovalOrder(it.plan.ignores(o)) {
			if len(at) == 0 { // the whole object
				hidden, it.NotApplied = nil, "its app ignores all of it"
			} else if !reflect.DeepEqual(at.Counterpart(o.Object), at.Counterpart(other.Object)) {
				hidden = append(hidden, at)
				at.Remove(rest.Object)
			}
		}
		return rest
	}
	live, after := without(it.Live, it.After), without(it.After, it.Live)
	if it.NotApplied != "" {
		it.After = it.Live
		return
	}
	hidden = slices.DeleteFunc(hidden, isTheServers)
	if len(hidden) > 0 {
		it.Hidden = p.fieldNames(it, hidden)
	}
	if it.Hidden != "" && it.plan.stillSets != "" {
		it.Hidden += ", which " + it.plan.stillSets + " still sets"
	}
	if it.Match.Old == it.Live {
		it.Match.Old = live
	}
	it.Live, it.After = live, after
}
