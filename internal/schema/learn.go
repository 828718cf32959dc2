package schema

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"kmt/internal/kinds"
)

// A container outside a pod template is known by its name, its image and this many of a container's fields.
const containerFields = 8

// A learner works out a custom kind's rules from the shape of its schema.
type learner struct {
	*document
	base *Base
	kind kinds.Kind
	// pods are the parts already recognised, in which nothing more is looked for.
	pods []string
	// marked are the lists that the schema keys without giving them a patch strategy.
	marked lists
	// identified are the lists whose items have an identity, whatever the schema says of them.
	identified lists
	allLists   []string
}

// learn sets k's rules.
func (b *Base) learn(k *Kind, d *document, root *schemaNode) error {
	l := &learner{document: d, base: b, kind: kinds.Kind{Lists: lists{}}, marked: lists{}, identified: lists{}}
	if err := d.walk(root, l.visit); err != nil {
		return err
	}
	k.Kind = l.kind
	k.Lists = l.listsWith(l.marked)
	maps.Copy(l.identified, l.marked)
	k.byIdentity = l.listsWith(l.identified)
	return nil
}

// listsWith returns the lists that the schema gives a strategy, and those of keyed that a merge can reach.
func (l *learner) listsWith(keyed lists) lists {
	kind := l.kind
	kind.Lists = maps.Clone(kind.Lists)
	// A pod's lists merge as a Deployment's do, whatever the schema marks.
	builtin := l.base.listsOf(kind)
	for at, list := range keyed {
		if _, taken := builtin[at]; !taken {
			kind.Lists[at] = list
		}
	}
	merged, isList := l.base.listsOf(kind), map[string]bool{}
	maps.DeleteFunc(merged, isReplaced)
	for _, at := range l.allLists {
		isList[at] = true
	}
	own := kind.Lists
	kind.Lists = nil
	given := l.base.listsOf(kind)
	maps.DeleteFunc(own, func(at string, list kinds.List) bool {
		for outer := path.Dir(at); outer != "."; outer = path.Dir(outer) {
			if _, merges := merged[outer]; isList[outer] && !merges {
				return true
			}
		}
		// What the pods give anyway is not kept, so that a stored schema follows the base that reads it.
		same, found := given[at]
		return found && reflect.DeepEqual(list, same)
	})
	return own
}

func (l *learner) visit(at string, n *schemaNode) bool {
	if at == "" {
		l.learnNames(at, n)
		return !n.isList()
	}
	if at == "status" || at == "metadata" || !kinds.IsPath(at) {
		return false
	}
	object := n
	if n.isList() {
		object = l.resolve(n.Items)
		l.learnList(at, n, object)
	}
	if !within(at, l.pods...) {
		l.recognise(at, n, object)
	}
	if !within(at, l.pods...) {
		l.learnNames(at, object)
	}
	return true
}

func (l *learner) learnList(at string, list, item *schemaNode) {
	l.allLists = append(l.allLists, at)
	if stated := list.stated(); list.Strategy != "" && (len(stated.Keys) > 0 || stated.Replace || item.Type != "object") {
		l.kind.Lists[at] = stated
		return
	}
	if identified, found := l.identity(path.Base(at), item); found && !l.base.isInPod(l.kind, strings.Split(at, "/")) {
		l.identified[at] = identified
	}
	// Kubernetes keys resources.claims for server-side apply only: a patch to a Deployment replaces it.
	if len(list.MapKeys) == 0 || list.listType == "atomic" || strings.HasSuffix(at, "/resources/claims") {
		return
	}
	var certain, others []string
	for _, key := range list.MapKeys {
		if slices.Contains(item.required, key) || l.property(item, key).blank {
			certain = append(certain, key)
		} else {
			others = append(others, key)
		}
	}
	l.marked[at] = kinds.List{Keys: append(certain, others...), Optional: len(certain) == 0}
}

func (l *learner) recognise(at string, n, object *schemaNode) {
	switch {
	case l.isPodTemplate(object):
		l.kind.PodTemplates, l.pods = append(l.kind.PodTemplates, at), append(l.pods, at)
		l.compare(at+"/spec", l.property(object, "spec"), l.base.definitions[podSpecName])
	case l.isPodSpec(object, containerFields):
		l.kind.PodSpecs = append(l.kind.PodSpecs, at)
		l.pods = append(l.pods, at+"/containers", at+"/initContainers", at+"/ephemeralContainers")
		l.compare(at, object, l.base.definitions[podSpecName])
	case l.isContainer(object, containerFields):
		l.kind.Containers, l.pods = append(l.kind.Containers, at), append(l.pods, at)
		l.compare(at, object, l.base.definitions[containerName])
		if _, keyed := l.marked[at]; n.isList() && !keyed && n.Strategy == "" && n.listType != "atomic" {
			l.marked[at] = kinds.List{Keys: []string{"name"}, Optional: !slices.Contains(object.required, "name")}
		}
	case l.isPodTemplate(l.property(object, "template")):
		l.learnWorkload(at, object)
	}
}

// learnWorkload reads the fields beside a pod template. A selector anywhere else picks other objects.
func (l *learner) learnWorkload(at string, n *schemaNode) {
	if at == "spec" {
		l.kind.OptionalTemplate = !slices.Contains(n.required, "template") && !slices.Contains(n.required, "selector")
		if l.property(n, "replicas").Type == "integer" {
			l.kind.Replicas = []string{"spec/replicas"}
		}
	}
	switch {
	case !l.property(n, "selector").has("matchLabels"):
	// A workload inside another kind is often a partial one, whose operator sets the selector unless it has one.
	case n.has("manualSelector") || n.has("backoffLimit") || n.has("completions"),
		at != "spec" && !slices.Contains(n.required, "selector"):
		l.kind.JobSelectors = append(l.kind.JobSelectors, at+"/selector")
	default:
		l.kind.Selectors = append(l.kind.Selectors, at+"/selector")
	}
}

func (l *learner) isPodTemplate(n *schemaNode) bool {
	for name := range n.Properties {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec"}, name) {
			return false
		}
	}
	return n.has("spec") && l.isPodSpec(l.property(n, "spec"), 0)
}

func (l *learner) isPodSpec(n *schemaNode, fields int) bool {
	return n.has("containers") && l.isContainer(l.resolve(l.property(n, "containers").Items), fields)
}

func (l *learner) isContainer(n *schemaNode, fields int) bool {
	for name := range n.Properties {
		if l.base.definitions[containerName].has(name) {
			fields--
		}
	}
	return n.has("name") && n.has("image") && fields <= 0
}

// compare notes where n departs from core, the part of a pod that it resembles.
func (l *learner) compare(at string, n, core *schemaNode) {
	if shape(n) != "" && shape(core) != "" && shape(n) != shape(core) {
		l.kind.Except = append(l.kind.Except, at)
		return
	}
	if core.isList() {
		item, keys := l.resolve(n.Items), core.stated().Keys
		if len(keys) > 0 && len(item.Properties) > 0 && !item.has(keys[0]) {
			l.kind.Except = append(l.kind.Except, at)
			return
		}
		mayOmitKey := slices.Contains([]string{"containers", "initContainers", "ports"}, path.Base(at))
		if mayOmitKey && len(keys) > 0 && item.has(keys[0]) && !slices.Contains(item.required, keys[0]) && n.MapKeys == nil {
			l.kind.Lists[at] = kinds.List{Keys: keys, Optional: true}
		}
		l.compare(at, item, l.base.resolve(core.Items))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		if core.has(name) && strings.Count(at, "/") < maxPodDepth {
			l.compare(join(at, name), l.property(n, name), l.base.property(core, name))
		}
	}
}

// maxPodDepth ends a comparison of two recursive types.
const maxPodDepth = 24

func shape(n *schemaNode) string {
	switch {
	case n.isList():
		return "list"
	case n.Type == "object" || len(n.Properties) > 0:
		return "mapping"
	case n.Type != "":
		return "scalar"
	}
	return ""
}
