package check

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// A site is the place of a text in an object. It says what the text may be the name of.
type site struct {
	kind schema.GroupKind
	path manifest.Path
	role role
	// key is the text's key, and holder the mapping that has it.
	key    string
	holder manifest.Fields
	// noun is what the field is called, in lower case and without its suffix: "secretstore" in secretStoreRef.name.
	noun   string
	suffix suffix
	// domain is the prefix of a label or an annotation.
	domain string
}

// A role is the part that a field plays in its object.
type role int

const (
	// typed fields are those of Kubernetes' own types, whose references are all known.
	typed role = iota
	custom
	// A setting is a variable, a flag, an annotation or an entry of a ConfigMap.
	setting
	label
	// A declaration is the name of the thing that it stands in, such as a container or a step.
	declaration
)

// declarations are the fields whose name is their own, however little else they hold.
var declarations = []string{"metadata", "containers", "initcontainers", "ports", "env"}

type suffix int

const (
	noSuffix suffix = iota
	nameSuffix
	refSuffix
)

func siteOf(by *lineage, at manifest.Path, text string) site {
	return newSite(by.id.GroupKind(), by.Fields(), at, text)
}

func newSite(kind schema.GroupKind, root manifest.Fields, at manifest.Path, text string) site {
	s := site{kind: kind, path: at, role: custom}
	if kinds.IsBuiltin(kind.Group) {
		s.role = typed
	}
	keys := append([]string{""}, at.Keys()...)
	s.key, s.holder = keys[len(keys)-1], at.Holder(root)
	called, parent := s.key, strings.ToLower(keys[len(keys)-2])
	flag, _ := cutFlag(text)
	switch {
	case s.key == "name" && !hasSuffix(parent, "labels", "annotations") && s.path[0].Key != "data":
		called = parent
		if s.role == custom && !hasSuffix(parent, "ref", "refs", "reference") && !isReferenceShaped(s.holder) ||
			s.role == typed && s.holder["kind"] == nil || slices.Contains(declarations, parent) {
			s.role = declaration
		}
	case hasSuffix(parent, "labels", "selector", "tags"):
		s.role = label
	case s.key == "args" || s.key == "command" || flag != "":
		s.role, called = setting, cmp.Or(flag, s.flagBefore(root))
	case s.key == "value" && s.holder["name"] != nil:
		s.role, called = setting, manifest.Get[string](s.holder, "name")
	case hasSuffix(parent, "annotations", "env") || s.role == typed && (parent == "data" || parent == "parameters"):
		s.role = setting
	}
	if domain, rest, hasDomain := strings.Cut(called, "/"); hasDomain {
		s.domain, called = domain, rest
	}
	s.noun, s.suffix = nounOf(called)
	if s.key == "name" {
		s.suffix = max(s.suffix, nameSuffix)
	}
	return s
}

// isReferenceShaped tells a reference from a thing that is described in place, which has parts of its own.
func isReferenceShaped(holder manifest.Fields) bool {
	for _, value := range holder {
		switch value.(type) {
		case manifest.Fields, []any:
			return holder["kind"] != nil || holder["namespace"] != nil || holder["port"] != nil && holder["image"] == nil ||
				hasSuffix(strings.ToLower(manifest.Get[string](holder, "type")), "configmap", "secret")
		}
	}
	return holder["create"] != true && holder["image"] == nil && holder["value"] == nil
}

// cutFlag splits --flag=value. Any other text is all value.
func cutFlag(text string) (flag, value string) {
	if flag, value, found := strings.Cut(text, "="); found && strings.HasPrefix(flag, "-") {
		return flag, value
	}
	return "", text
}

// flagBefore returns the argument before this one, if that is a flag which awaits a value.
func (s site) flagBefore(root manifest.Fields) string {
	last := s.path[len(s.path)-1]
	if !last.InList || last.Index == 0 {
		return ""
	}
	before, _ := s.path[:len(s.path)-1].Item(last.Index-1, nil).Lookup(root)
	if flag := manifest.Get[string](before); strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") {
		return flag
	}
	return ""
}

func nounOf(called string) (noun string, s suffix) {
	noun = strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, strings.ToLower(called))
	for _, ending := range []string{"names", "name", "references", "reference", "refs", "ref"} {
		if rest, found := strings.CutSuffix(noun, ending); found && ending[0] == 'n' {
			noun, s = rest, nameSuffix
		} else if found {
			noun, s = rest, refSuffix
		}
	}
	return noun, s
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// ends reports whether the noun ends in any of some words, or in its plural.
func (s site) ends(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return hasSuffix(s.noun, word, word+"s", word+"es", strings.TrimSuffix(word, "y")+"ies")
	})
}

// synonyms are the other words for the kinds that a program's settings may name.
var synonyms = map[schema.GroupKind][]string{
	kinds.ConfigMap:      {},
	kinds.Secret:         {"credential", "cred"},
	kinds.ServiceAccount: {},
	kinds.Claim:          {"claim", "pvc"},
}

// spells reports whether the field is called after a kind.
func (s site) spells(kind schema.GroupKind) bool {
	return s.ends(strings.ToLower(kind.Kind)) || s.ends(synonyms[kind]...)
}

// kindsNamed returns a test of the kinds that the text seems to name, or nil if it seems to be no name.
// isOnlyData says that nothing but ConfigMaps and Secrets have had the name.
func (s site) kindsNamed(present []schema.GroupKind, isOnlyData bool) func(schema.GroupKind) bool {
	written := manifest.Get[string](s.holder, "kind")
	switch {
	case s.role == declaration:
		return nil
	case s.key == "name" && written != "" && len(s.path) > 1:
		version, _ := schema.ParseGroupVersion(manifest.Get[string](s.holder, "apiVersion"))
		group := cmp.Or(manifest.Get[string](s.holder, "group"), manifest.Get[string](s.holder, "apiGroup"), version.Group)
		group, _, _ = strings.Cut(group, "/")
		return func(kind schema.GroupKind) bool {
			return kind.Kind == written && (kind.Group == "" || cmp.Or(group, kind.Group) == kind.Group)
		}
	case s.role == typed && s.key == "resourceNames":
		var resources []string
		for _, resource := range manifest.Find[string](s.holder, nil, "resources") {
			resource, _, _ = strings.Cut(resource, "/")
			resources = append(resources, resource)
		}
		return isCalled(resources...)
	case s.role == typed:
		return nil
	case slices.ContainsFunc(present, s.suggests):
		return s.suggests
	case s.role != custom || slices.ContainsFunc(present, s.spells):
		return nil
	case s.suffix == refSuffix || s.key == "name" && s.holder["namespace"] != nil:
		return func(kind schema.GroupKind) bool {
			return kind == kinds.Secret || kind == kinds.ConfigMap || areRelated(kind.Group, s.kind.Group)
		}
	case s.key == "name" && (len(s.holder) == 1 && isOnlyData || s.holder["key"] != nil) && !s.isItemName():
		return only(kinds.Secret, kinds.ConfigMap)
	case isOnlyData && s.ends("config", "auth", "from"):
		return only(kinds.Secret, kinds.ConfigMap)
	}
	return nil
}

func (s site) isItemName() bool {
	return s.key == "name" && len(s.path) > 1 && s.path[len(s.path)-2].InList
}

// suggests reports whether the field's name is that of a reference to a kind.
func (s site) suggests(kind schema.GroupKind) bool {
	_, isForSettings := synonyms[kind]
	lower := strings.ToLower(kind.Kind)
	isPart := len(s.noun) > 2 && hasSuffix(lower, s.noun, strings.TrimSuffix(s.noun, "s"))
	switch {
	case s.domain != "" && !kinds.IsBuiltin(kind.Group):
		// An operator's own label or annotation ties an object to one of the operator's.
		return strings.HasSuffix("."+kind.Group, "."+s.domain) &&
			(s.role == setting || s.spells(kind) || s.noun == "cluster")
	case s.role == label || kind == kinds.Namespace:
		return false
	case s.role == setting:
		return isForSettings && (s.spells(kind) || strings.HasPrefix(s.domain, lower+"."))
	case s.key == "name" && strings.EqualFold(manifest.Get[string](s.holder, "type"), kind.Kind):
		return true
	case s.suffix == refSuffix:
		return s.spells(kind) || isPart
	case areRelated(kind.Group, s.kind.Group):
		return s.spells(kind) || isPart && s.noun != "template"
	case kind == kinds.Secret && s.suffix == nameSuffix && s.ends("cert", "certificate", "tls", "token", "password"):
		return true
	}
	// Outside Kubernetes, too, there are roles, jobs, clusters and applications.
	return s.spells(kind) && (isForSettings || kind == kinds.Service || strings.HasSuffix(lower, "class") ||
		s.suffix == nameSuffix && !slices.Contains([]string{"role", "job", "cluster", "application"}, lower))
}

// areRelated reports whether two API groups are of one project.
func areRelated(a, b string) bool {
	project := func(group string) string {
		labels := strings.Split(group, ".")
		return strings.Join(labels[max(0, len(labels)-2):], ".")
	}
	return !kinds.IsBuiltin(a) && !kinds.IsBuiltin(b) && project(a) == project(b)
}

// isValue reports whether the text is neither a label nor the name of its own holder.
func (s site) isValue() bool { return s.role != label && s.role != declaration }

func (s site) isAnnotation() bool { return slices.Contains(s.path.Keys(), "annotations") }

// mayBeName reports whether the text could name an object, for all that is known of its field.
func (s site) mayBeName() bool {
	return (s.role == custom || s.role == setting) && !s.isItemName() && s.holder["kind"] == nil &&
		!s.isAnnotation() && !s.ends("key", "path", "file", "dir")
}

// namespaceBeside returns the namespace that goes with the name, and its path.
func (s site) namespaceBeside() (string, manifest.Path) {
	last := len(s.path) - 1
	for _, key := range []string{s.key + "space", s.key + "Namespace", "namespace"} {
		namespace := manifest.Get[string](s.holder, key)
		if namespace != "" && !s.path[last].InList && (key != "namespace" || s.role == custom) {
			return namespace, s.path[:last].Key(key)
		}
	}
	return "", nil
}

var ofKubernetes = memo.Regexp(`^namespace|pod|kube|^ks|watch|target|elect|lock|lease|system|operator|controller|` +
	`release|secret|config|service`)

// isNamespace reports whether the text seems to be a namespace by itself, and not that of some named object.
// The namespaces that every cluster has are never left empty.
func (s site) isNamespace(text string) bool {
	if text == "" || text == "default" || strings.HasPrefix(text, "kube-") || strings.HasPrefix(text, "openshift") {
		return false
	}
	isOfName := s.role != setting && (s.holder["name"] != nil || s.holder[strings.TrimSuffix(s.key, "space")] != nil &&
		strings.HasSuffix(s.key, "space"))
	// Metrics, caches and vaults have namespaces too.
	isOfKubernetes := s.role == setting && ofKubernetes().MatchString(s.noun) ||
		s.role == custom && s.holder["server"] == nil && s.holder["url"] == nil && s.holder["address"] == nil
	return s.key == "kubernetes.io/metadata.name" || s.key == "matchNames" ||
		isOfKubernetes && s.ends("namespace") && !isOfName
}
